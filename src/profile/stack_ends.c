#include "profile/stack_ends.h"

#include "base/threads/parallel.h"
#include "replay/marker.h"

static enum stack_end judge_location(const struct code_table *code, u32 location)
{
    return stack_judge_in(code_binary_at(code, location), code_location(code, location).offset,
                          code_own_symbol_at(code, location));
}

struct judging {
    const struct sums *sums;
    const struct code_table *code;
    u8 *ends;
};

/* An unwinder has said how its stacks ended. Any other is judged by its outermost frame that is in a binary,
 * and until there is one it has met code without frame pointers. */
static void judge_tree(void *context, size_t tree)
{
    enum { NOT_YET_JUDGED = 0x80 };
    const struct judging *job = context;
    const struct id_list *tree_ends = &job->sums->tree_ends;
    const struct stack_node *nodes = job->sums->stacks.items;
    size_t start = tree ? tree_ends->items[tree - 1] : 0;
    size_t end = tree_ends->count ? tree_ends->items[tree] : job->sums->stacks.count;
    u8 *ends = job->ends;
    for (size_t i = start; i < end; i++) {
        struct stack_node node = nodes[i];
        if (is_stack_node(node.caller))
            ends[i] = ends[node.caller];
        else if (node.caller == STACK_ROOT + STACK_UNJUDGED)
            ends[i] = NOT_YET_JUDGED | STACK_NO_FRAME_POINTER;
        else
            ends[i] = (u8)(node.caller - STACK_ROOT);
        if ((ends[i] & NOT_YET_JUDGED) && code_location(job->code, node.item).binary != UNKNOWN_BINARY)
            ends[i] = (u8)judge_location(job->code, node.item);
    }
    for (size_t i = start; i < end; i++)
        ends[i] &= (u8)~NOT_YET_JUDGED;
}

u8 *stack_ends_judge(const struct sums *sums, const struct code_table *code)
{
    struct judging job = {sums, code, NEW_ARRAY(u8, sums->stacks.count)};
    parallel_for_items(sums->stacks.count, MAX(sums->tree_ends.count, 1), judge_tree, &job);
    return job.ends;
}

enum { BATCH_SIZE = 8192 };

struct counting {
    const struct sums *sums;
    const struct code_table *code;
    const struct event_list *events;
    const u8 *ends;
    struct stack_health *counts; /* by batch */
};

/* The other members of a leader's group, derived events and markers only borrow a stack, or have none. */
static bool has_own_stack(const struct counting *job, const struct entry *entry)
{
    const struct perf_event_attr *attr = &job->events->events.items[entry->event].attr;
    return attr->sample_period && fields_have_stack(attr->sample_type) &&
           code_location(job->code, entry->location).mode != CPU_MODE_MARKER;
}

static void count_batch(void *context, size_t batch)
{
    const struct counting *job = context;
    const struct entry_list *entries = &job->sums->entries;
    size_t end = MIN((batch + 1) * BATCH_SIZE, entries->count);
    struct stack_health health = {0};
    for (size_t i = batch * BATCH_SIZE; i < end; i++) {
        const struct entry *entry = &entries->items[i];
        if (entry->outermost_samples)
            health.samples[judge_location(job->code, entry->location)] += entry->outermost_samples;
        else if (entry->stack != NO_ID && has_own_stack(job, entry))
            health.samples[job->ends[entry->stack]] += entry->weight.samples;
    }
    job->counts[batch] = health;
}

struct stack_health stack_ends_count(const struct sums *sums, const struct code_table *code,
                                     const struct event_list *events, const u8 *ends)
{
    size_t batches = round_up(sums->entries.count, BATCH_SIZE) / BATCH_SIZE;
    AUTO_FREE struct stack_health *counts = NEW_ARRAY(struct stack_health, batches);
    struct counting job = {sums, code, events, ends, counts};
    parallel_for_items(sums->entries.count, batches, count_batch, &job);
    struct stack_health health = sums->judged;
    for (size_t i = 0; i < batches; i++)
        stack_health_add(&health, counts[i]);
    return health;
}
