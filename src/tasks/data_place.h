/* What a data address means to a thread now: the mapping and the variable that it lies in. Results borrow
 * from the tasks and their binaries. For the thread that owns the tasks. */
#pragma once

#include "tasks/tasks.h"

static inline bool address_is_of_kernel(u64 address)
{
    return address >> 63;
}

/* NULL if the recording has none. The kernel also touches its users' memory, so the sample's mode does not
 * matter. */
const struct mapping *data_mapping_at(const struct tasks *tasks, const struct thread *thread, u64 address);

struct data_place {
    struct binary *binary;       /* the one for [unknown] where nothing is mapped */
    const struct symbol *symbol; /* or NULL */
    u64 offset;                  /* in the symbol */
};

/* Loads the binary that the address may belong to. Its zeroed variables count as its own, although they lie
 * in anonymous memory. */
struct data_place data_place_at(const struct tasks *tasks, const struct thread *thread, u64 address);
