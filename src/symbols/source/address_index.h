/* Reads .debug_aranges, which lists the addresses of each unit. That is far quicker than asking every unit,
 * whose abbreviations would have to be read first. What is damaged yields fewer lists, never an error. It
 * borrows the section. */
#pragma once

#include "base/containers/map.h"
#include "base/cursor.h"

/* Pairs of an address and a length. */
struct unit_ranges {
    struct cursor pairs;
    u8 address_size;
};

struct address_index {
    MAP(struct unit_ranges) lists; /* by the offset of the unit in .debug_info */
};

void address_index_init(struct address_index *index, struct span section);
void address_index_deinit(struct address_index *index);

/* Says whether the unit has a list, which may be empty. */
bool address_index_find(const struct address_index *index, u64 unit, struct unit_ranges *list);

/* Gives the next range, and says whether there was one. */
bool unit_ranges_next(struct unit_ranges *list, u64 *start, u64 *end);
