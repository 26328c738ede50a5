/* Threads that take turns at one output. Each goes through the same steps, and writes the text of those that
 * fall in its own turns. The turns reach the output in order, so it is the same for any number of threads. */
#pragma once

#include "base/io/output.h"

/* So many steps make text that still fits a core's cache. */
enum { STEPS_IN_TURN = 128 };

struct runner {
    struct relay *relay;
    size_t index; /* 0 for the thread that called relay_run */
    u64 steps;
    bool has_turn;
    bool is_stopped;    /* the output has failed, so the work may as well end */
    struct output text; /* of this turn; it starts empty */
};

/* Runs `work` on up to `most` threads, and returns the first one's error. If one fails, all must, at the same
 * step. */
MUST_CHECK struct error *relay_run(size_t most, struct output *output,
                                   struct error *(*work)(void *context, struct runner *runner),
                                   void *context);

void runner_end_turn(struct runner *runner);

static inline void runner_end_step(struct runner *runner)
{
    if (UNLIKELY(++runner->steps % STEPS_IN_TURN == 0))
        runner_end_turn(runner);
}
