#include "symbols/source/unit_reader.h"

#include <dwarf.h>

/* Passes over attributes of fixed size that are not wanted, and then takes one more. */
struct attribute_step {
    u64 skipped;
    u64 implicit_value;
    u16 form;
    u8 field; /* ENTRY_FIELDS if it is not wanted either */
};

/* What entries of one kind consist of. */
struct abbreviation {
    u64 tag;
    bool has_children;
    u32 first_step;
    u32 step_count;
    u64 skipped_at_end;
};

struct unit_sections unit_sections_in(const struct dwarf_image *image, Dwarf_Die *root)
{
    enum { NARROW_TABLE_HEADER = 12, WIDE_TABLE_HEADER = 20 };
    struct range_context ranges = {0};
    u8 offset_size = 0;
    dwarf_cu_info(root->cu, &ranges.version, NULL, NULL, NULL, NULL, &ranges.address_size, &offset_size);

    Dwarf_Attribute low_pc;
    Dwarf_Addr base = 0;
    dwarf_formaddr(dwarf_attr(root, DW_AT_low_pc, &low_pc), &base);
    ranges.base = base;

    bool is_standard = dwarf_hasattr(root, DW_AT_addr_base);
    ranges.addresses = dwarf_image_section_from(
        image, ".debug_addr", dwarf_offset_in(root, is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base));
    ranges.lists = dwarf_image_section(image, ranges.version >= 5 ? ".debug_rnglists" : ".debug_ranges");
    u64 table_start = dwarf_offset_in(root, DW_AT_rnglists_base);
    u64 header_size = offset_size == sizeof(u64) ? WIDE_TABLE_HEADER : NARROW_TABLE_HEADER;
    ranges.table = table_start - MIN(table_start, header_size);
    return (struct unit_sections){dwarf_image_section(image, ".debug_info"),
                                  dwarf_image_section(image, ".debug_abbrev"), ranges};
}

/* Forms. */

enum { SIZE_VARIES = -1 };

static inline int size_of_form(const struct unit_reader *reader, u64 form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return reader->ranges.address_size;
    case DW_FORM_ref_addr:
        return reader->ranges.version == 2 ? reader->ranges.address_size : reader->offset_size;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_line_strp:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return reader->offset_size;
    default:
        return SIZE_VARIES;
    }
}

static inline u64 take_number(struct cursor *cursor, size_t size)
{
    const u8 *bytes = cursor_take(cursor, size);
    u64 number = 0;
    for (size_t i = bytes ? size : 0; i--;)
        number = number << 8 | bytes[i];
    return number;
}

/* Texts and blocks give 0. Nothing can be read after a form that is not known. */
static u64 take_value(const struct unit_reader *reader, struct cursor *cursor, u64 form)
{
    int size = size_of_form(reader, form);
    if (size != SIZE_VARIES)
        return take_number(cursor, (size_t)size);
    switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return cursor_uleb(cursor);
    case DW_FORM_sdata:
        return (u64)cursor_sleb(cursor);
    case DW_FORM_string:
        cursor_text(cursor);
        break;
    case DW_FORM_block1:
        cursor_take(cursor, cursor_u8(cursor));
        break;
    case DW_FORM_block2:
        cursor_take(cursor, cursor_u16(cursor));
        break;
    case DW_FORM_block4:
        cursor_take(cursor, cursor_u32(cursor));
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_take(cursor, cursor_uleb(cursor));
        break;
    default:
        cursor_mark_overrun(cursor);
    }
    return 0;
}

/* One that is too large becomes one that is not known. */
static u16 take_form(struct cursor *cursor)
{
    u64 form = cursor_uleb(cursor);
    return (u16)MIN(form, UINT16_MAX);
}

static bool is_numbered_address(u16 form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

/* Abbreviations. */

static enum entry_field field_of(u64 attribute)
{
    static const u16 attributes[ENTRY_FIELDS] = {
        [ENTRY_SIBLING] = DW_AT_sibling,     [ENTRY_LOW_PC] = DW_AT_low_pc,
        [ENTRY_HIGH_PC] = DW_AT_high_pc,     [ENTRY_RANGES] = DW_AT_ranges,
        [ENTRY_CALL_FILE] = DW_AT_call_file, [ENTRY_CALL_LINE] = DW_AT_call_line};
    enum entry_field field = 0;
    while (field < ENTRY_FIELDS && attributes[field] != attribute)
        field++;
    return field;
}

static struct abbreviation take_abbreviation(struct unit_reader *reader, struct cursor *table)
{
    struct abbreviation abbreviation = {.first_step = (u32)reader->steps.count};
    abbreviation.tag = cursor_uleb(table);
    abbreviation.has_children = cursor_u8(table) != DW_CHILDREN_no;
    for (;;) {
        u64 attribute = cursor_uleb(table);
        struct attribute_step step = {.field = (u8)field_of(attribute), .form = take_form(table)};
        if (!attribute && !step.form)
            return abbreviation;
        if (step.form == DW_FORM_implicit_const)
            step.implicit_value = (u64)cursor_sleb(table);
        int size = size_of_form(reader, step.form);
        if (step.field == ENTRY_FIELDS && size != SIZE_VARIES) {
            abbreviation.skipped_at_end += (u64)size;
            continue;
        }
        step.skipped = TAKE(abbreviation.skipped_at_end);
        vector_push(&reader->steps, step);
        abbreviation.step_count++;
    }
}

static void read_abbreviations(struct unit_reader *reader, struct span section, u64 offset)
{
    struct cursor table = cursor_over(section.bytes, section.size, 0);
    cursor_take(&table, offset);
    for (u64 code = cursor_uleb(&table); code; code = cursor_uleb(&table)) {
        struct abbreviation abbreviation = take_abbreviation(reader, &table);
        map_intern(&reader->abbreviations, 0, code, abbreviation);
    }
}

void unit_reader_init(struct unit_reader *reader, Dwarf_Die *root, const struct unit_sections *sections)
{
    u64 root_offset = dwarf_dieoffset(root);
    *reader = (struct unit_reader){.ranges = sections->ranges, .offset = root_offset - dwarf_cuoffset(root)};
    Dwarf_Off end;
    Dwarf_Off table;
    if (dwarf_next_unit(dwarf_cu_getdwarf(root->cu), reader->offset, &end, NULL, &reader->ranges.version,
                        &table, &reader->ranges.address_size, &reader->offset_size, NULL, NULL) != 0)
        return;
    read_abbreviations(reader, sections->abbreviations, table);
    struct cursor entries = cursor_over(sections->info.bytes, MIN(end, sections->info.size), 0);
    cursor_take(&entries, root_offset);
    struct dwarf_entry entry;
    if (unit_reader_take(reader, &entries, &entry) && entry.has_children)
        reader->top_entries = entries;
}

void unit_reader_deinit(struct unit_reader *reader)
{
    map_deinit(&reader->abbreviations);
    vector_deinit(&reader->steps);
}

/* Entries. */

static inline void take_step(const struct unit_reader *reader, struct cursor *entries,
                             const struct attribute_step *step, struct dwarf_entry *entry)
{
    cursor_take(entries, step->skipped);
    u16 form = UNLIKELY(step->form == DW_FORM_indirect) ? take_form(entries) : step->form;
    u64 value = form == DW_FORM_implicit_const ? step->implicit_value : take_value(reader, entries, form);
    if (step->field != ENTRY_FIELDS) {
        entry->forms[step->field] = form;
        entry->values[step->field] = value;
    }
}

bool unit_reader_take(const struct unit_reader *reader, struct cursor *entries, struct dwarf_entry *entry)
{
    u64 offset = cursor_offset(entries);
    u64 code = cursor_left(entries) ? cursor_uleb(entries) : 0;
    if (!code)
        return false;
    const struct abbreviation *abbreviation = map_find(&reader->abbreviations, 0, code);
    if (!abbreviation) {
        cursor_mark_overrun(entries);
        return false;
    }
    *entry = (struct dwarf_entry){offset, abbreviation->tag, .has_children = abbreviation->has_children};
    for (u32 i = 0; i < abbreviation->step_count; i++)
        take_step(reader, entries, &reader->steps.items[abbreviation->first_step + i], entry);
    cursor_take(entries, abbreviation->skipped_at_end);
    return !entries->overrun;
}

/* Says whether the entry tells where its sibling is. */
static bool jump_to_sibling(const struct unit_reader *reader, struct cursor *entries,
                            const struct dwarf_entry *entry)
{
    u16 form = entry->forms[ENTRY_SIBLING];
    bool is_within_unit = form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
    if (is_within_unit)
        cursor_take(entries, reader->offset + entry->values[ENTRY_SIBLING] - cursor_offset(entries));
    return is_within_unit;
}

void unit_reader_skip_children(const struct unit_reader *reader, struct cursor *entries,
                               const struct dwarf_entry *entry)
{
    if (!entry->has_children || jump_to_sibling(reader, entries, entry))
        return;
    for (size_t depth = 1; depth && cursor_left(entries);) {
        struct dwarf_entry inner;
        if (!unit_reader_take(reader, entries, &inner))
            depth--;
        else if (inner.has_children && !jump_to_sibling(reader, entries, &inner))
            depth++;
    }
}

/* Says whether the field is an address. */
static bool find_address(const struct unit_reader *reader, const struct dwarf_entry *entry,
                         enum entry_field field, u64 *address)
{
    u16 form = entry->forms[field];
    u64 value = entry->values[field];
    *address = is_numbered_address(form) ? range_context_address(&reader->ranges, value) : value;
    return is_numbered_address(form) || form == DW_FORM_addr;
}

bool unit_reader_find_range(const struct unit_reader *reader, const struct dwarf_entry *entry, u64 *start,
                            u64 *end)
{
    if (!entry->forms[ENTRY_HIGH_PC] || !find_address(reader, entry, ENTRY_LOW_PC, start))
        return false;
    bool is_length = !find_address(reader, entry, ENTRY_HIGH_PC, end);
    if (is_length)
        *end += *start;
    return true;
}

bool unit_reader_find_list(const struct unit_reader *reader, const struct dwarf_entry *entry,
                           struct range_reader *list)
{
    u16 form = entry->forms[ENTRY_RANGES];
    if (form)
        *list = range_reader_at(&reader->ranges, entry->values[ENTRY_RANGES], form == DW_FORM_rnglistx);
    return form != 0;
}
