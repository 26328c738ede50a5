/* .debug_cu_index, which says where each unit's share of every section lies in a package of split DWARF. It
 * reads GNU's version, for DWARF 4, and that of DWARF 5. Nothing here has state. */
#pragma once

#include "base/cursor.h"

/* Those sections of a split unit that lines and inlined calls need. The units of a package share the last. */
enum split_section {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STRING_OFFSETS,
    SPLIT_RANGE_LISTS,
    SPLIT_STRINGS,
    SPLIT_SECTIONS
};

struct split_sections {
    struct span of[SPLIT_SECTIONS];
};

/* Narrows a package's sections to one unit's, and says whether it has that unit. */
bool package_index_narrow(struct span index, u64 unit_id, struct split_sections *sections);
