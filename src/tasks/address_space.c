#include "tasks/address_space.h"

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    /* It overlaps the mappings from `first` up to `end`. */
    size_t first = vector_count_up_to(space, start, mapping.start);
    size_t end = vector_count_up_to(space, start, mapping.end - 1);
    if (first && space->items[first - 1].end > mapping.start)
        first--;

    /* Of those that it overlaps, the first may keep its head and the last its tail. */
    struct mapping pieces[3];
    size_t count = 0;
    if (first < end && space->items[first].start < mapping.start) {
        pieces[count] = space->items[first];
        pieces[count].end = mapping.start;
        count++;
    }
    pieces[count++] = mapping;
    if (first < end && space->items[end - 1].end > mapping.end) {
        const struct mapping *last = &space->items[end - 1];
        pieces[count] = *last;
        pieces[count].start = mapping.end;
        pieces[count].offset = mapping_offset_of(last, mapping.end);
        count++;
    }
    memcpy(vector_splice(space, first, end - first, count), pieces, count * sizeof *pieces);
}

void address_space_copy(struct address_space *space, const struct address_space *from)
{
    vector_assign(space, from);
}

void address_space_deinit(struct address_space *space)
{
    vector_deinit(space);
}
