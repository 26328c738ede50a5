/* Joins what was added up from the successive parts of one recording, on every core.
 *
 * Contexts, locations and entries come out just as one accumulator would have made them of the whole, with
 * the same ids. That is why no output depends on the number of parts. Only the tree of stacks differs, in how
 * often it repeats a way that several stacks share. */
#pragma once

#include "profile/build/accumulator.h"

/* `joined` must be empty. The parts must have stopped, and they and their sums can then only be freed. */
void accumulators_join(struct sums *joined, struct accumulator *const *accumulators, size_t count);
