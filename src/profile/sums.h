/* Samples added up, before their code has been looked up: what a builder fills, and a finished profile keeps.
 * Any thread may read it while none adds to it. */
#pragma once

#include "profile/contexts.h"
#include "profile/entry.h"
#include "profile/squares.h"
#include "profile/stack_tree.h"
#include "replay/stacks/stack_health.h"

struct sums {
    struct context_table contexts;
    struct location_table locations;
    struct stack_tree stacks; /* of locations; the caller of an outermost one is STACK_ROOT + its stack_end */
    struct id_list tree_ends; /* of runs of nodes that are whole trees; or none, for one run */
    struct entry_list entries;
    struct large_squares large_squares; /* none in a finished profile */
    MAP(struct far_end) far_ends;
    struct timed_sample_list samples;
    VECTOR(struct weight) set_aside; /* of each event, by the filter */
    struct stack_health judged;      /* of stacks that are not kept */
};

_Static_assert((int)STACK_END_COUNT <= STACK_ROOT_KINDS, "a root can say how its stack ended");

void sums_init(struct sums *sums, const struct dimension_list *dimensions, size_t event_count);
void sums_deinit(struct sums *sums);

/* Of sums whose large squares have been settled. Everything keeps its id, and the copy is sealed. */
void sums_copy(struct sums *copy, const struct sums *sums);

u32 sums_intern_far_end(struct sums *sums, struct far_end end);

/* What an id of other sums is in these, given all their ids here. NO_ID stays. */
static inline u32 renumber(const u32 *ids, u32 id)
{
    return id == NO_ID ? NO_ID : ids[id];
}

/* Takes in the far ends of other sums, given what their contexts and locations are here. Returns the id that
 * each has here, for the caller to free. */
ALLOCATES u32 *sums_merge_far_ends(struct sums *sums, const struct sums *other, const u32 *contexts,
                                   const u32 *locations);

/* Frees what only adding and merging into them would need. */
void sums_seal(struct sums *sums);
