/* Adds spans of time to a schedule that is being built, as far as they lie in the chosen times. */
#pragma once

#include "profile/schedule/schedule.h"
#include "replay/stream.h"
#include "replay/time_ranges.h"

struct ledger {
    struct schedule *schedule;       /* borrowed, like the next */
    const struct time_ranges *times; /* with none, all is chosen */
    struct time_steps lane_steps;
    bool keeps_spans;
    struct stack_index stack_index;
    struct id_map stack_of_chain; /* by the version of the process, and a hash of the call chain */
    struct id_map interrupts;     /* see ledger_interrupt_in */
    struct id_map site_threads;   /* the pairs of a site and a thread that has waited there */
    struct id_map futex_threads;
};

void ledger_deinit(struct ledger *ledger);

/* The node of a sample's stack, or NO_ID. */
u32 ledger_intern_stack(struct ledger *ledger, const struct stream_sample *sample);

/* A stack without the frames of whatever an interrupt has interrupted. */
u32 ledger_interrupt_in(struct ledger *ledger, u32 stack);

void ledger_add_span(struct ledger *ledger, u32 index, enum thread_state state, u64 start, u64 end);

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

/* `waker` may be NULL. */
void ledger_add_wait(struct ledger *ledger, const struct ended_wait *wait, const struct waker *waker);

/* Fills in what depends on the threads' whole lives. */
void ledger_close(struct ledger *ledger);
