/* Where the wall time of a recording's threads went: how long each was in which state, where it waited, and
 * who ended the waits. Its size follows the threads and the stacks, and not the switches. It never changes
 * once it is built, and it borrows the binaries. Times are nanoseconds. */
#pragma once

#include "base/spread.h"
#include "profile/code/code_finder.h"
#include "profile/stack_tree.h"
#include "replay/losses.h"

enum thread_state {
    STATE_RUNNING,
    STATE_RUNNABLE, /* it wanted a CPU and had none */
    STATE_SLEEPING,
    STATE_DISK,    /* in uninterruptible sleep */
    STATE_UNKNOWN, /* its records were lost */
    STATE_COUNT,
};

/* As JSON has it. */
const char *thread_state_name(enum thread_state state);

/* The recording is cut into so many equal steps, for a picture of each thread over time. */
enum { LANE_STEPS = 120 };

struct lane_step {
    float shares[STATE_COUNT];
};

struct state_span {
    u64 start;
    u64 end;
    enum thread_state state;
};

struct scheduled_thread {
    u32 pid;
    u32 tid;
    u32 process; /* among the schedule's */
    u32 name;    /* its last, in schedule.texts */
    u64 start;
    u64 end;
    u64 times[STATE_COUNT];
    u64 waits;
    u64 preemptions;
    size_t first_step;
    VECTOR(struct lane_step) lane;
    VECTOR(struct state_span) spans; /* only on request, as they grow with the switches */
};

struct scheduled_process {
    u32 pid;
    u32 parent;       /* among the schedule's, or NO_ID */
    u32 name;         /* in schedule.texts */
    u32 command_line; /* the same, or NO_ID */
    u64 start;
    u64 end;
    u64 times[STATE_COUNT]; /* of all its threads */
    bool has_exited;
    bool was_awaited; /* its parent's wait ended when it did */
};

/* The waits of the threads of one name at one stack. */
struct wait_row {
    u32 name;
    u32 stack;       /* in schedule.stacks, or NO_ID */
    u32 whole_stack; /* the same with its hidden frames, which may tell the reason */
    struct spread lengths;
    u64 disk_time;
    u32 thread_count;
    u64 lifetimes; /* of those threads together */
    bool has_main_thread;
};

/* The name of a waker that was not measured. */
#define OTHER_THREAD "[another process]"

/* How often threads of one name, at one stack, have ended the waits of a row. */
struct waking {
    u32 row;
    u32 name; /* NO_ID for an interrupt */
    u32 tid;  /* of the last */
    u32 stack;
    u32 whole_stack;
    u32 futex; /* in schedule.futexes; or NO_ID in the entry that counts all the waits, for any or none */
    u64 count;
    u64 time;     /* that the waits had lasted */
    bool is_exit; /* of a child process, which has no stack */
};

struct futex {
    u32 pid;
    u64 address;
    u64 waits;
    u64 time;
    u32 waiter_count;
};

/* The time that one row has waited for one futex. */
struct futex_wait {
    u32 futex;
    u32 row;
    u64 count;
    u64 time;
};

struct schedule {
    u64 start;
    u64 end;
    u64 wall_time;     /* between those, as far as it was measured and chosen */
    bool knows_disk;   /* or else that counts as sleeping */
    bool knows_wakers; /* or else a thread sleeps until it has a CPU again */
    bool knows_futexes;
    struct sample_counts counts;
    u64 switches;

    VECTOR(struct scheduled_thread) threads;
    VECTOR(struct scheduled_process) processes; /* a parent before its children */
    VECTOR(u64) time_by_running;                /* for how long so many threads ran at once */
    VECTOR(u64) work_by_demand; /* the CPU time spent while so many were running or runnable */
    MAP(struct wait_row) rows;
    MAP(struct waking) wakings;
    MAP(struct futex) futexes;
    MAP(struct futex_wait) futex_waits;

    struct string_table texts;
    struct stack_tree stacks; /* of functions in the finder's table */
    struct code_finder finder;
};

void schedule_destroy(struct schedule *schedule);
DEFINE_AUTO(schedule)

static inline u64 lifetime_in(const u64 *times)
{
    u64 total = 0;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        total += times[state];
    return total;
}

static inline const char *schedule_text(const struct schedule *schedule, u32 text)
{
    return text == NO_ID ? NULL : string_table_text(&schedule->texts, text);
}

static inline const struct function *schedule_function(const struct schedule *schedule, u32 stack)
{
    return code_function(code_finder_table(&schedule->finder), schedule->stacks.items[stack].item);
}

/* Declares `node` as each node of a stack in turn, from the innermost. */
#define FOR_EACH_NODE(node, schedule, stack) \
    for (u32 node = (stack); is_stack_node(node); node = (schedule)->stacks.items[node].caller)
