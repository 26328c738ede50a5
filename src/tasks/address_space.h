/* What is mapped where, in one process or in the kernel, at one moment. Zero is the empty space. */
#pragma once

#include "base/containers/sort.h"
#include "base/containers/vector.h"

struct mapping {
    u64 start;
    u64 end;
    u64 offset; /* of `start` in the binary */
    u32 binary;
    bool is_shared; /* with other processes, which see what is written there */
    bool is_code_of_file;
};

/* Sorted, and never overlapping. */
struct address_space {
    VECTOR_OF(struct mapping);
};

/* A new mapping replaces whatever it covers: the kernel reports no unmapping. */
void address_space_map(struct address_space *space, struct mapping mapping);
void address_space_copy(struct address_space *space, const struct address_space *from);
void address_space_deinit(struct address_space *space);

static inline bool mapping_holds(const struct mapping *mapping, u64 address)
{
    return address - mapping->start < mapping->end - mapping->start;
}

static inline u64 mapping_offset_of(const struct mapping *mapping, u64 address)
{
    return address - mapping->start + mapping->offset;
}

/* The mapping that holds an address, valid until the space changes; or NULL. */
static inline const struct mapping *address_space_find(const struct address_space *space, u64 address)
{
    /* A chain of frame pointers is full of small numbers. */
    if (!space->count || address < space->items[0].start)
        return NULL;
    size_t count = vector_count_up_to(space, start, address);
    return address < space->items[count - 1].end ? &space->items[count - 1] : NULL;
}
