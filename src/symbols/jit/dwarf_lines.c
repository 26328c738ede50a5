#include "symbols/jit/dwarf_lines.h"

#include "base/io/packing.h"
#include "perfdata/write/encode.h"

#include <dwarf.h>

enum { DWARF_VERSION = 4, RANGES_VERSION = 2, ADDRESS_SIZE = sizeof(u64) };
enum { UNIT_ABBREVIATION = 1, FUNCTION_ABBREVIATION };

struct row {
    u64 distance; /* from the start of the code */
    u32 file;     /* DWARF counts them from 1 */
    u32 line;     /* 0 if it is not known */
};

/* One function, which is a unit of its own. */
struct unit {
    const char *name;
    u64 address;
    u64 size;
    struct string_table files;
    VECTOR(struct row) rows;
};

static void unit_deinit(struct unit *unit)
{
    string_table_deinit(&unit->files);
    vector_deinit(&unit->rows);
}

static void put_u8(struct output *output, u8 value)
{
    output_bytes(output, &value, sizeof value);
}

enum { LEB_BITS = 7, LEB_VALUE = 0x7f, LEB_SIGN = 0x40, LEB_GOES_ON = 0x80 };

static void put_sleb(struct output *output, i64 value)
{
    for (; value >= LEB_SIGN || value < -LEB_SIGN; value >>= LEB_BITS)
        put_u8(output, (u8)((value & LEB_VALUE) | LEB_GOES_ON));
    put_u8(output, (u8)(value & LEB_VALUE));
}

/* What is written between these two has its length before it. */
static size_t length_begin(struct output *output)
{
    put_u32(output, 0);
    return output->size;
}

static void length_end(struct output *output, size_t start)
{
    u32 length = (u32)(output->size - start);
    memcpy(output->bytes + start - sizeof length, &length, sizeof length);
}

static void write_abbreviations(struct output *output)
{
    /* clang-format off */
    static const u8 table[] = {
        UNIT_ABBREVIATION, DW_TAG_compile_unit, DW_CHILDREN_yes,
            DW_AT_name, DW_FORM_string,
            DW_AT_low_pc, DW_FORM_addr,
            DW_AT_high_pc, DW_FORM_data8,
            DW_AT_stmt_list, DW_FORM_sec_offset,
            0, 0,
        FUNCTION_ABBREVIATION, DW_TAG_subprogram, DW_CHILDREN_no,
            DW_AT_name, DW_FORM_string,
            DW_AT_low_pc, DW_FORM_addr,
            DW_AT_high_pc, DW_FORM_data8,
            0, 0,
        0,
    };
    /* clang-format on */
    output_bytes(output, table, sizeof table);
}

static void put_entry(struct output *output, u8 abbreviation, const char *name, const struct unit *unit)
{
    put_u8(output, abbreviation);
    put_text(output, name, 1);
    put_u64(output, unit->address);
    put_u64(output, unit->size);
}

static void write_info(struct output *output, const struct unit *unit)
{
    size_t start = length_begin(output);
    put_u16(output, DWARF_VERSION);
    put_u32(output, 0); /* where its abbreviations are */
    put_u8(output, ADDRESS_SIZE);
    put_entry(output, UNIT_ABBREVIATION, string_table_text(&unit->files, 0), unit);
    put_u32(output, 0); /* where its lines are */
    put_entry(output, FUNCTION_ABBREVIATION, unit->name, unit);
    put_u8(output, 0); /* no more children */
    length_end(output, start);
}

static void write_ranges(struct output *output, const struct unit *unit)
{
    enum { RANGE_SIZE = 2 * ADDRESS_SIZE };
    size_t start = length_begin(output);
    put_u16(output, RANGES_VERSION);
    put_u32(output, 0); /* where the unit is */
    put_u8(output, ADDRESS_SIZE);
    put_u8(output, 0); /* the size of a segment selector */
    output_repeat(output, '\0', padding_to(output->size, RANGE_SIZE));
    put_u64(output, unit->address);
    put_u64(output, unit->size);
    output_repeat(output, '\0', RANGE_SIZE);
    length_end(output, start);
}

static void put_line_header(struct output *output, const struct unit *unit)
{
    static const u8 operand_counts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1}; /* of the standard opcodes */
    put_u16(output, DWARF_VERSION);
    size_t start = length_begin(output);
    put_u8(output, 1); /* the size of the shortest instruction */
    put_u8(output, 1); /* operations in an instruction */
    put_u8(output, 1); /* each row is a statement */
    put_u8(output, 0); /* this and the next are for special opcodes, which are not used */
    put_u8(output, 1);
    put_u8(output, sizeof operand_counts + 1);
    output_bytes(output, operand_counts, sizeof operand_counts);
    put_u8(output, 0); /* no folders */
    FOR_EACH (file, &unit->files) {
        put_text(output, file->bytes, 1);
        output_repeat(output, '\0', 3); /* no folder, date or size */
    }
    put_u8(output, 0);
    length_end(output, start);
}

static void put_extended_opcode(struct output *output, u8 opcode, size_t operand_size)
{
    put_u8(output, 0);
    output_varint(output, sizeof opcode + operand_size);
    put_u8(output, opcode);
}

static void write_lines(struct output *output, const struct unit *unit)
{
    size_t start = length_begin(output);
    put_line_header(output, unit);
    put_extended_opcode(output, DW_LNE_set_address, ADDRESS_SIZE);
    put_u64(output, unit->address);
    struct row last = {.line = 1};
    FOR_EACH (row, &unit->rows) {
        put_u8(output, DW_LNS_set_file);
        output_varint(output, row->file);
        put_u8(output, DW_LNS_advance_line);
        put_sleb(output, (i64)row->line - last.line);
        put_u8(output, DW_LNS_advance_pc);
        output_varint(output, row->distance - last.distance);
        put_u8(output, DW_LNS_copy);
        last = *row;
    }
    put_u8(output, DW_LNS_advance_pc);
    output_varint(output, unit->size - last.distance);
    put_extended_opcode(output, DW_LNE_end_sequence, 0);
    length_end(output, start);
}

static void add_row(struct unit *unit, const struct jit_code *code, const struct jit_part *part, u64 offset)
{
    struct row row = {.distance = offset - part->offset, .file = 1};
    if (unit->rows.count && vector_last(&unit->rows)->distance == row.distance)
        return;
    u32 line = 0;
    const char *file = jit_line_at(code, offset, &line);
    /* An empty name would end the list of files. */
    if (file && *file) {
        row.file = string_table_intern(&unit->files, file) + 1;
        row.line = line;
    }
    vector_push(&unit->rows, row);
}

void jit_dwarf_write(struct jit_dwarf *dwarf, const struct jit_code *code, u64 offset, u64 address)
{
    const struct jit_part *part = jit_part_at(code, offset);
    SCOPED(unit) unit = {
        .name = jit_function_at(code, offset)->symbol.name, .address = address, .size = part->size};
    add_row(&unit, code, part, part->offset);
    for (size_t i = 0; i < part->line_count; i++)
        add_row(&unit, code, part, code->lines.items[part->first_line + i].offset);
    if (!unit.files.count)
        return;
    write_abbreviations(&dwarf->abbreviations);
    write_info(&dwarf->info, &unit);
    write_ranges(&dwarf->ranges, &unit);
    write_lines(&dwarf->lines, &unit);
}

void jit_dwarf_deinit(struct jit_dwarf *dwarf)
{
    output_deinit(&dwarf->abbreviations);
    output_deinit(&dwarf->info);
    output_deinit(&dwarf->ranges);
    output_deinit(&dwarf->lines);
}
