/* Turns a stream's samples of raw_syscalls:sys_enter and sys_exit into system calls, and tells a listener of
 * each. It keeps one call for each living thread. It borrows all that it is given. Not for use by two
 * threads.
 */
#pragma once

#include "host/tracing/syscall_signatures.h"
#include "replay/stream.h"

enum syscall_state {
    SYSCALL_RETURNED,
    SYSCALL_OVERTAKEN,  /* another thread has entered a call, and this one will be told of again */
    SYSCALL_EXITS,      /* it ends its thread */
    SYSCALL_UNFINISHED, /* no return was seen before its thread or the trace ended, or records were lost */
};

/* Valid only during the listener's call. */
struct syscall {
    enum syscall_state state;
    u32 thread; /* counts from 0 in order of appearance, and tells apart threads that had the same tid */
    u32 pid;
    u32 tid;
    const char *comm;
    i32 number;
    bool is_32_bit;
    bool was_overtaken;

    /* False where the call began before the trace or in the thread's parent, or its entry was lost. */
    bool has_entry;
    u64 start;
    u64 arguments[SYSCALL_ARGUMENTS];
    const char *strings[SYSCALL_ARGUMENTS]; /* what the kernel copied at the entry; or NULL */

    u64 end; /* this and the result are for SYSCALL_RETURNED */
    i64 result;
};

static inline bool syscall_is_timed(const struct syscall *call)
{
    return call->has_entry && call->state == SYSCALL_RETURNED;
}

/* 0 if it has not failed. */
static inline int syscall_errno(const struct syscall *call)
{
    enum { LARGEST_ERRNO = 4095 };
    bool has_failed = call->state == SYSCALL_RETURNED && call->result < 0 && call->result >= -LARGEST_ERRNO;
    return has_failed ? (int)-call->result : 0;
}

/* Whether it is only a new thread's first step, out of its parent's call. */
static inline bool syscall_is_birth(const struct syscall *call)
{
    return !call->has_entry && !call->result && syscall_forks(call->number, call->is_32_bit);
}

struct syscall_listener {
    void *context;
    void (*take_call)(void *context, const struct syscall *call);
    void (*take_loss)(void *context, u64 records);
};

struct syscall_matcher;

/* Only calls in the set are told of, and none that `own_pid` makes. */
struct syscall_matcher *syscall_matcher_create(const struct schema *schema, const struct syscall_set *set,
                                               const struct syscall_signatures *signatures, u32 own_pid,
                                               struct syscall_listener listener);
void syscall_matcher_destroy(struct syscall_matcher *matcher);
DEFINE_AUTO(syscall_matcher)

struct consumer syscall_matcher_consumer(struct syscall_matcher *matcher);

/* Tells of the calls that have not returned, and notes what could not be named or was left out. */
void syscall_matcher_finish(struct syscall_matcher *matcher, struct notes *notes);
