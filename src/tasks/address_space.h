/* What is mapped where, in one process or in the kernel, at one moment. Zero is the empty space.
 *
 * The mappings lie in small sorted leaves, so that a new one moves only its neighbours, and a copy shares the
 * leaves until either space changes them. A space is for one thread, but its copy may go to another. A
 * mapping that is found is valid until its space changes. */
#pragma once

#include "base/containers/sort.h"
#include "base/containers/vector.h"

#include <stdatomic.h>

struct mapping {
    u64 start;
    u64 end;
    u64 offset; /* of `start` in the binary */
    u32 binary;
    bool is_shared; /* with other processes, which see what is written there */
    bool is_code_of_file;
};

enum { LEAF_CAPACITY = 64 };

/* Never empty. Its mappings are sorted, and never overlap. */
struct mapping_leaf {
    atomic_uint owners;
    u32 count;
    struct mapping items[LEAF_CAPACITY];
};

struct indexed_leaf {
    u64 start; /* of its first mapping */
    struct mapping_leaf *leaf;
};

struct address_space {
    VECTOR(struct indexed_leaf) leaves;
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

/* The last mapping that starts at an address or below it; or NULL. */
static inline const struct mapping *address_space_last_up_to(const struct address_space *space, u64 address)
{
    /* A chain of frame pointers is full of small numbers. */
    if (!space->leaves.count || address < space->leaves.items[0].start)
        return NULL;
    size_t place = vector_count_up_to(&space->leaves, start, address) - 1;
    const struct mapping_leaf *leaf = space->leaves.items[place].leaf;
    return &leaf->items[vector_count_up_to(leaf, start, address) - 1];
}

/* The first mapping that starts at an address or above it; or NULL. */
const struct mapping *address_space_first_from(const struct address_space *space, u64 address);

/* The next below a mapping; or NULL. */
static inline const struct mapping *address_space_before(const struct address_space *space,
                                                         const struct mapping *mapping)
{
    return mapping->start ? address_space_last_up_to(space, mapping->start - 1) : NULL;
}

/* The mapping that holds an address; or NULL. */
static inline const struct mapping *address_space_find(const struct address_space *space, u64 address)
{
    const struct mapping *mapping = address_space_last_up_to(space, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

/* The same; but where there is none, `gap` may be given the range between the mappings on either side. */
static inline const struct mapping *address_space_find_or_gap(const struct address_space *space, u64 address,
                                                              struct mapping *gap)
{
    if (!space->leaves.count || address < space->leaves.items[0].start)
        return NULL;
    size_t next_place = vector_count_up_to(&space->leaves, start, address);
    const struct mapping_leaf *leaf = space->leaves.items[next_place - 1].leaf;
    size_t next = vector_count_up_to(leaf, start, address);
    ASSUME(next > 0);
    const struct mapping *below = &leaf->items[next - 1];
    if (address < below->end)
        return below;
    gap->start = below->end;
    if (next < leaf->count)
        gap->end = leaf->items[next].start;
    else
        gap->end = next_place < space->leaves.count ? space->leaves.items[next_place].start : UINT64_MAX;
    return NULL;
}

/* Declares `each` as each mapping in turn, from the lowest. */
#define FOR_EACH_MAPPING(each, space)                                           \
    for (const struct mapping *each = address_space_first_from(space, 0); each; \
         each = address_space_first_from(space, each->end))
