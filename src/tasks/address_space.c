#include "tasks/address_space.h"

/* One mapping can cut another in two, so a leaf must have room for two more. */
enum { FULLEST_LEAF = LEAF_CAPACITY - 2 };

static struct mapping_leaf *leaf_create(const struct mapping *mappings, size_t count)
{
    struct mapping_leaf *leaf = NEW(struct mapping_leaf);
    atomic_init(&leaf->owners, 1);
    leaf->count = (u32)count;
    memcpy(leaf->items, mappings, count * sizeof *mappings);
    return leaf;
}

static void leaf_release(struct mapping_leaf *leaf)
{
    if (atomic_fetch_sub(&leaf->owners, 1) == 1)
        free(leaf);
}

/* The leaf at a place, for changing: a copy, if another space has it too. */
static struct mapping_leaf *own_leaf(struct address_space *space, size_t place)
{
    struct mapping_leaf *leaf = space->leaves.items[place].leaf;
    if (atomic_load(&leaf->owners) == 1)
        return leaf;
    space->leaves.items[place].leaf = leaf_create(leaf->items, leaf->count);
    leaf_release(leaf);
    return space->leaves.items[place].leaf;
}

static void insert_leaf(struct address_space *space, size_t place, const struct mapping *mappings,
                        size_t count)
{
    struct indexed_leaf indexed = {mappings[0].start, leaf_create(mappings, count)};
    *vector_splice(&space->leaves, place, 0, 1) = indexed;
}

/* The place of the leaf in which a mapping that starts at the address belongs. */
static size_t place_of(const struct address_space *space, u64 address)
{
    size_t count = vector_count_up_to(&space->leaves, start, address);
    return count ? count - 1 : 0;
}

/* Up to three neighbours, which take the place of all that starts within them. */
struct pieces {
    struct mapping items[3];
    size_t count;
    u64 last_address;
};

/* Of those that a mapping overlaps, the first may keep its head and the last its tail. */
static struct pieces pieces_around(const struct address_space *space, struct mapping mapping)
{
    struct pieces pieces = {.last_address = mapping.end - 1};
    const struct mapping *first = address_space_find(space, mapping.start);
    if (first && first->start < mapping.start) {
        struct mapping head = *first;
        head.end = mapping.start;
        pieces.items[pieces.count++] = head;
    }
    pieces.items[pieces.count++] = mapping;
    const struct mapping *last = address_space_find(space, mapping.end - 1);
    if (last && last->end > mapping.end) {
        struct mapping tail = *last;
        tail.start = mapping.end;
        tail.offset = mapping_offset_of(last, mapping.end);
        pieces.items[pieces.count++] = tail;
    }
    return pieces;
}

/* Removes from the leaves after a place all that starts at `last_address` or below. */
static void clear_later_leaves(struct address_space *space, size_t place, u64 last_address)
{
    size_t last = place_of(space, last_address);
    if (last == place)
        return;
    const struct mapping_leaf *cut = space->leaves.items[last].leaf;
    size_t covered = vector_count_up_to(cut, start, last_address);
    if (covered < cut->count)
        insert_leaf(space, last + 1, cut->items + covered, cut->count - covered);
    for (size_t i = place + 1; i <= last; i++)
        leaf_release(space->leaves.items[i].leaf);
    vector_splice(&space->leaves, place + 1, last - place, 0);
}

static void put_in_leaf(struct mapping_leaf *leaf, const struct pieces *pieces)
{
    u64 start = pieces->items[0].start;
    size_t first = start ? vector_count_up_to(leaf, start, start - 1) : 0;
    size_t end = vector_count_up_to(leaf, start, pieces->last_address);
    size_t later = leaf->count - end;
    memmove(leaf->items + first + pieces->count, leaf->items + end, later * sizeof *leaf->items);
    memcpy(leaf->items + first, pieces->items, pieces->count * sizeof *leaf->items);
    leaf->count = (u32)(first + pieces->count + later);
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    if (!space->leaves.count) {
        insert_leaf(space, 0, &mapping, 1);
        return;
    }
    struct pieces pieces = pieces_around(space, mapping);
    size_t place = place_of(space, pieces.items[0].start);
    clear_later_leaves(space, place, pieces.last_address);
    struct mapping_leaf *leaf = own_leaf(space, place);
    put_in_leaf(leaf, &pieces);
    space->leaves.items[place].start = leaf->items[0].start;
    if (leaf->count > FULLEST_LEAF) {
        u32 half = leaf->count / 2;
        insert_leaf(space, place + 1, leaf->items + half, leaf->count - half);
        leaf->count = half;
    }
}

const struct mapping *address_space_first_from(const struct address_space *space, u64 address)
{
    for (size_t place = place_of(space, address); place < space->leaves.count; place++) {
        const struct mapping_leaf *leaf = space->leaves.items[place].leaf;
        size_t earlier = address ? vector_count_up_to(leaf, start, address - 1) : 0;
        if (earlier < leaf->count)
            return &leaf->items[earlier];
    }
    return NULL;
}

void address_space_copy(struct address_space *space, const struct address_space *from)
{
    address_space_deinit(space);
    vector_assign(&space->leaves, &from->leaves);
    FOR_EACH (indexed, &space->leaves)
        atomic_fetch_add(&indexed->leaf->owners, 1);
}

void address_space_deinit(struct address_space *space)
{
    FOR_EACH (indexed, &space->leaves)
        leaf_release(indexed->leaf);
    vector_deinit(&space->leaves);
}
