/* Pairs the entries of functions with their ends, and tells a listener of each call. A call is known by the
 * place of its frame on the stack, so recursion, coroutines and calls that never return cannot confuse it.
 * Its memory follows the number of calls that are open. Everything must come in time order. Not for use by
 * two threads. */
#pragma once

#include "replay/calls/meters.h"
#include "symbols/probing/borders.h"

/* What the matcher must know of a function's code. */
struct function_shape {
    u32 function;     /* among those of the setup */
    const void *file; /* the same for all functions of one binary */
    u64 start;        /* these are the addresses that the linker gave */
    struct borders borders;
    struct address_list return_sites; /* those that have probes */
    bool ends_at_return_sites;        /* and has no probes on its returns, which are too many */
    bool has_return_probe;            /* the kernel's, and none on its returns */
    bool has_loop_probes;             /* on the jumps to its entry, and on what follows them */
};

/* One instruction can have several roles. */
struct call_site {
    const struct function_shape *entered; /* or NULL */
    const struct function_shape
        *returned; /* for the kernel's return probe, which has no other role; or NULL */
    bool is_return;
    bool is_escape;
    bool is_return_site;
    bool is_jump_to_entry;
    bool is_loop_exit;
    bool is_stack_check; /* Go's, which is an entry only if the stack need not grow */
    bool is_of_go;
    enum step_cost cost;
};

/* A thread has reached a probe. */
struct probe_hit {
    const struct call_site *site;
    u64 time;
    u32 pid;
    u32 tid;
    u64 address;
    u64 stack_pointer;
    u64 return_address; /* the word on top of the stack, or the link register */
    u64 goroutine;
    bool grows_stack; /* at a stack check */

    /* A hash of them all, where the same hit can come twice; or 0. Go preempts a goroutine by a signal. If
     * that comes between a breakpoint and its instruction, the goroutine resumes there with the same
     * registers. */
    u64 registers;
    struct group_reading reading;
};

struct matcher_settings {
    struct meter_settings meters;
    u64 costs[STEP_COST_COUNT][QUANTITY_LIMIT]; /* from a hit until the program goes on */
    u64 call_pushes; /* the bytes of the return address, if that goes on the stack */
};

struct call_matcher;

struct call_matcher *call_matcher_create(const struct matcher_settings *settings,
                                         struct call_listener listener);
void call_matcher_destroy(struct call_matcher *matcher);
DEFINE_AUTO(call_matcher)

void call_matcher_take_hit(struct call_matcher *matcher, const struct probe_hit *hit);
void call_matcher_take_occurrences(struct call_matcher *matcher, u32 tid, u32 quantity, u64 count);
void call_matcher_take_reading(struct call_matcher *matcher, u32 tid, u64 time,
                               const struct group_reading *reading);
void call_matcher_take_cpu(struct call_matcher *matcher, u32 tid, u32 cpu);

/* The thread has started another program, or with `exits` has ended. */
void call_matcher_take_end(struct call_matcher *matcher, u32 tid, u64 time, bool exits);

/* Records may be missing between these times. It is to be told before those that follow `start`. */
void call_matcher_expect_gap(struct call_matcher *matcher, u64 start, u64 end);

/* Tells of the calls that are still open. */
void call_matcher_finish(struct call_matcher *matcher, u64 time);
