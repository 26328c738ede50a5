/* Walks the entries of one unit of DWARF, for the few attributes that place functions and inlined calls.
 * libdw takes several times as long, as it goes through an entry again for each attribute. What is damaged
 * yields fewer entries, never an error. It borrows the sections, and does not change once it is initialised.
 */
#pragma once

#include "base/containers/map.h"
#include "symbols/source/dwarf_image.h"
#include "symbols/source/range_lists.h"

struct unit_sections {
    struct span info;
    struct span abbreviations;
    struct range_context ranges;
};

/* Those of a unit that lies in the image. */
struct unit_sections unit_sections_in(const struct dwarf_image *image, Dwarf_Die *root);

enum entry_field {
    ENTRY_SIBLING,
    ENTRY_LOW_PC,
    ENTRY_HIGH_PC,
    ENTRY_RANGES,
    ENTRY_CALL_FILE,
    ENTRY_CALL_LINE,
    ENTRY_FIELDS
};

struct dwarf_entry {
    u64 offset; /* in .debug_info */
    u64 tag;
    bool has_children;
    u16 forms[ENTRY_FIELDS]; /* 0 for a field that it lacks */
    u64 values[ENTRY_FIELDS];
};

/* Zero has no entries. */
struct unit_reader {
    struct range_context ranges;
    u64 offset; /* of the unit */
    u8 offset_size;
    struct cursor top_entries; /* the children of its root */
    MAP(struct abbreviation) abbreviations;
    VECTOR(struct attribute_step) steps;
};

void unit_reader_init(struct unit_reader *reader, Dwarf_Die *root, const struct unit_sections *sections);
void unit_reader_deinit(struct unit_reader *reader);

/* Takes the next entry, after which come its children; or else the mark that ends a list of children. */
bool unit_reader_take(const struct unit_reader *reader, struct cursor *entries, struct dwarf_entry *entry);

/* For the entry that has just been taken. */
void unit_reader_skip_children(const struct unit_reader *reader, struct cursor *entries,
                               const struct dwarf_entry *entry);

/* The addresses of an entry's code are one range or a list. Each of these says whether it has that. */
bool unit_reader_find_range(const struct unit_reader *reader, const struct dwarf_entry *entry, u64 *start,
                            u64 *end);
bool unit_reader_find_list(const struct unit_reader *reader, const struct dwarf_entry *entry,
                           struct range_reader *list);
