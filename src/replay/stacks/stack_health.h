/* Whether stacks are whole, and why not. An unwinder says so itself. A chain of frame pointers is judged by
 * its outermost frame that is in any binary: past the program's first function it often goes on into rubbish.
 */
#pragma once

#include "base/notes.h"
#include "replay/stacks/stack.h"
#include "replay/stacks/stack_judge.h"

/* How many samples' stacks ended in each way. */
struct stack_health {
    u64 samples[STACK_END_COUNT];
};

static inline void stack_health_add(struct stack_health *sum, struct stack_health more)
{
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        sum->samples[end] += more.samples[end];
}

/* Adds a note unless every stack is complete. It comes after binaries_explain, whose notes may replace its
 * advice. */
void stack_health_explain(const struct stack_health *health, struct notes *notes);

/* A few words on how a stack ended. */
const char *stack_end_name(enum stack_end end);

static inline bool stack_end_is_cut(enum stack_end end)
{
    return end != STACK_WHOLE && end != STACK_UNJUDGED;
}

/* The name of the frame that stands at the root of a cut stack, for the caller to free; or NULL. */
static inline char *stack_end_marker(enum stack_end end)
{
    if (end == STACK_APPROXIMATE || end == STACK_NOT_READ)
        return text_format("[%s]", stack_end_name(end));
    return stack_end_is_cut(end) ? text_format("[cut: %s]", stack_end_name(end)) : NULL;
}

/* How one sample's stack ended. It loads a binary if it has to. */
enum stack_end sample_stack_end(const struct stream_sample *sample);

enum { PENDING_ENDS = 32, CACHED_PROCESSES = 16 };

/* Counts how stacks end without waiting for any binary: the frames that they are judged by are kept until the
 * result is wanted. Zero has counted none. Not for use by two threads. */
struct stack_counter {
    struct stack_health judged;
    struct id_map outermost; /* the number of samples, by binary and offset */
    struct cached_process {
        struct mapping_cache cache;
        u32 version;
    } processes[CACHED_PROCESSES]; /* by the slot of a thread */
    struct location pending[PENDING_ENDS];
    size_t pending_count;
};

/* Counts the sample and says so, unless its stack is to be judged by `own`. That is left to a caller that
 * will look the location up anyway. */
bool stack_counter_add_unless_at(struct stack_counter *counter, const struct stream_sample *sample,
                                 struct location own);

static inline void stack_counter_add(struct stack_counter *counter, const struct stream_sample *sample)
{
    stack_counter_add_unless_at(counter, sample, (struct location){.binary = UNKNOWN_BINARY});
}

/* Judges the frames that have been kept, and so loads their binaries. */
struct stack_health stack_counter_judge(struct stack_counter *counter, struct binary_set *binaries);
void stack_counter_deinit(struct stack_counter *counter);
