/* Waits by the place in the program. One call, such as fdatasync, blocks at several stacks in the kernel, and
 * each of those is a row of the schedule. A place adds up the rows of one thread name, reason and user stack.
 */
#pragma once

#include "views/waits/summary.h"

struct wait_place {
    u32 row; /* the one with the most time, which gives the name, the reason and the stack */
    struct spread lengths;
    u32 thread_count;           /* the most that any of its rows has */
    bool may_have_more_threads; /* as its rows may be of different threads */
    struct ranking wakings;     /* one of schedule.wakings stands for all of that waker and user stack */
};

/* The longest total first. */
struct wait_places {
    VECTOR_OF(struct wait_place);
};

/* `rows` is the summary's busy_rows or idle_rows. */
void wait_places_init(struct wait_places *places, const struct wait_summary *summary,
                      const struct ranking *rows);
void wait_places_deinit(struct wait_places *places);

/* The user part of a stack, or all of it if it has no such part. */
u32 stack_in_program(const struct schedule *schedule, u32 stack);
