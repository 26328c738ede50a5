/* On AArch64 a call leaves its return address in the link register. A chain of frame pointers has that
 * address only once the function has made a frame record, which a leaf never does. So the chain skips the
 * caller of a leaf, and of any function in its prologue or epilogue. This finds that caller.
 *
 * Not for use by two threads. */
#pragma once

#include "perfdata/sample.h"
#include "tasks/tasks.h"

/* The inner end of a chain's user part. */
struct chain_start {
    u64 pc;
    u64 first_return; /* 0 if the chain ends at the pc */
};

/* The register without its signature; 0 if it was not sampled, or the thread runs 32-bit code. */
u64 link_register_of(const struct registers *registers, const struct thread *thread);

struct leaf_finder;

/* It borrows the tasks. */
struct leaf_finder *leaf_finder_create(const struct tasks *tasks);
void leaf_finder_destroy(struct leaf_finder *finder);
DEFINE_AUTO(leaf_finder)

/* Whether the link register holds a return address that the chain has skipped. It loads the pc's binary. */
bool leaf_finder_chain_skips(struct leaf_finder *finder, const struct thread *thread,
                             struct chain_start chain, u64 link_register);
