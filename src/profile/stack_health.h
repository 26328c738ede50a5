/* Whether stacks are whole, and why not. An unwinder says so itself. A chain of frame pointers is judged by
 * its outermost frame that is in any binary: past the program's first function it often goes on into rubbish.
 */
#pragma once

#include "profile/stack.h"

/* How many samples' stacks ended in each way. */
struct stack_health {
    u64 samples[STACK_END_COUNT];
};

static inline void stack_health_add(struct stack_health *sum, struct stack_health more)
{
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        sum->samples[end] += more.samples[end];
}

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
    return stack_end_is_cut(end) ? text_format("[cut: %s]", stack_end_name(end)) : NULL;
}

/* Judges a chain of frame pointers by that frame. */
enum stack_end stack_judge(struct binary_set *binaries, struct location outermost);

/* How one stack ended. It loads a binary if it has to. */
enum stack_end stack_end_of(const struct stack *stack, const struct tasks *tasks,
                            const struct thread *thread);

enum { PENDING_ENDS = 32 };

/* Counts stacks without waiting for any binary: the frames that they are judged by are kept until the end.
 * Zero is the empty census. */
struct stack_census {
    struct stack_health judged;
    struct id_map outermost; /* the number of samples, by location */
    struct mapping_memo memo;
    u32 memo_version; /* that of the process whose mapping the memo holds */
    struct location pending[PENDING_ENDS];
    size_t pending_count;
};

void stack_census_add(struct stack_census *census, const struct stack *stack, const struct tasks *tasks,
                      const struct thread *thread);

/* The same for a stack that nobody else wants, and that is read into `scratch` only if it has to be. */
void stack_census_add_hit(struct stack_census *census, struct stack *scratch, const struct tasks *tasks,
                          const struct hit *hit);

/* Judges what has been kept, and so loads its binaries. */
struct stack_health stack_census_health(struct stack_census *census, struct binary_set *binaries);
void stack_census_deinit(struct stack_census *census);
