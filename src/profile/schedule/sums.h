/* Adds spans of time to a schedule that is being built, as far as they lie in the chosen times. */
#pragma once

#include "profile/schedule/schedule.h"
#include "profile/stack_matcher.h"
#include "replay/stream.h"
#include "replay/time_ranges.h"

struct schedule_sums {
    struct schedule *schedule;             /* borrowed, like the next */
    const struct time_ranges *times;       /* with none, all is chosen */
    const struct stack_patterns *patterns; /* borrowed; they choose among the waits */
    struct time_steps lane_steps;
    bool keeps_spans;
    struct stack_index stack_index;
    struct id_map stack_of_chain; /* by the version of the process, and a hash of the call chain */
    struct id_map interrupts;     /* see schedule_sums_interrupt_in */
    struct id_map row_threads;    /* the pairs of a row and a thread that has waited there */
    struct id_map futex_threads;
    VECTOR(u8) function_marks;
    VECTOR(struct filtered_stack) filtered; /* by node */
};

void schedule_sums_deinit(struct schedule_sums *sums);

/* The node of a sample's stack, or NO_ID. */
u32 schedule_sums_intern_stack(struct schedule_sums *sums, const struct stream_sample *sample);

/* A stack without the frames of whatever an interrupt has interrupted. */
u32 schedule_sums_interrupt_in(struct schedule_sums *sums, u32 stack);

void schedule_sums_add_span(struct schedule_sums *sums, u32 index, enum thread_state state, u64 start,
                            u64 end);

/* A wait that is over. */
struct ended_wait {
    u32 thread;
    u32 stack;
    bool is_for_disk;
    u64 futex; /* its address, or 0 */
    u64 start;
    u64 end;
};

/* Who ended it. */
struct waker {
    u32 name; /* NO_ID for an interrupt */
    u32 tid;
    u32 stack;
    bool is_exit;
};

/* `waker` may be NULL. A wait that the patterns leave out only counts for its thread. */
void schedule_sums_add_wait(struct schedule_sums *sums, const struct ended_wait *wait,
                            const struct waker *waker);

/* Fills in what depends on the threads' whole lives. */
void schedule_sums_close(struct schedule_sums *sums);
