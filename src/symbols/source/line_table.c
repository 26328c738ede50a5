#include "symbols/source/line_table.h"

#include "base/containers/sort.h"
#include "base/text.h"

#include <dwarf.h>

/* Rows of rising addresses, with no hole between them. */
struct line_sequence {
    u64 start;
    u64 end;
    u32 first_row;
    u32 row_count;
};

struct line_file {
    const char *name;   /* or NULL */
    const char *folder; /* or NULL */
    char *path;         /* NULL until it is asked for */
};

struct line_header {
    const struct line_sections *sections;
    bool has_wide_offsets;
    u16 version;
    u8 instruction_size;
    u8 line_range;
    u8 first_special;
    int line_base;
    struct span operand_counts; /* of the standard opcodes, from 1 */
};

struct folder_list {
    VECTOR_OF(const char *);
};

static const char *text_at(struct span section, u64 offset)
{
    struct cursor cursor = cursor_over(section.bytes, section.size, 0);
    cursor_take(&cursor, offset);
    const char *text = cursor_text(&cursor);
    return cursor.overrun ? NULL : text;
}

static u64 take_offset(struct cursor *cursor, const struct line_header *header)
{
    return header->has_wide_offsets ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct field {
    const char *text;
    u64 number;
};

static struct field take_field(struct cursor *cursor, const struct line_header *header, u64 form)
{
    switch (form) {
    case DW_FORM_string:
        return (struct field){.text = cursor_text(cursor)};
    case DW_FORM_line_strp:
        return (struct field){.text = text_at(header->sections->line_strings, take_offset(cursor, header))};
    case DW_FORM_strp:
        return (struct field){.text = text_at(header->sections->strings, take_offset(cursor, header))};
    case DW_FORM_udata:
        return (struct field){.number = cursor_uleb(cursor)};
    case DW_FORM_data1:
        return (struct field){.number = cursor_u8(cursor)};
    case DW_FORM_data2:
        return (struct field){.number = cursor_u16(cursor)};
    case DW_FORM_data4:
        return (struct field){.number = cursor_u32(cursor)};
    case DW_FORM_data8:
        return (struct field){.number = cursor_u64(cursor)};
    case DW_FORM_data16:
        cursor_take(cursor, 2 * sizeof(u64));
        return (struct field){0};
    case DW_FORM_block:
        cursor_take(cursor, cursor_uleb(cursor));
        return (struct field){0};
    default:
        cursor_mark_overrun(cursor);
        return (struct field){0};
    }
}

static void add_file(struct line_table *table, const struct folder_list *folders, const char *name,
                     u64 folder)
{
    vector_push(&table->files,
                (struct line_file){name, folder < folders->count ? folders->items[folder] : NULL, NULL});
}

/* From DWARF 5 on, each of the two lists starts by saying which fields its items have. */
struct described_list {
    u8 field_count;
    struct cursor fields; /* the meaning and the form of each */
    u64 item_count;
};

static struct described_list take_list_description(struct cursor *cursor)
{
    struct described_list list = {.field_count = cursor_u8(cursor)};
    list.fields = *cursor;
    for (size_t i = 0; i < list.field_count; i++) {
        cursor_uleb(cursor);
        cursor_uleb(cursor);
    }
    u64 item_count = cursor_uleb(cursor);
    /* Items of no fields take no bytes, so nothing would bound their number. */
    list.item_count = list.field_count ? item_count : 0;
    return list;
}

struct list_item {
    const char *path;
    u64 folder;
};

static struct list_item take_item(struct cursor *cursor, const struct line_header *header,
                                  const struct described_list *list)
{
    struct list_item item = {0};
    struct cursor fields = list->fields;
    for (size_t i = 0; i < list->field_count; i++) {
        u64 meaning = cursor_uleb(&fields);
        u64 form = cursor_uleb(&fields);
        struct field field = take_field(cursor, header, form);
        if (meaning == DW_LNCT_path)
            item.path = field.text;
        else if (meaning == DW_LNCT_directory_index)
            item.folder = field.number;
    }
    return item;
}

static void read_described_lists(struct line_table *table, struct folder_list *folders, struct cursor *cursor,
                                 const struct line_header *header)
{
    struct described_list of_folders = take_list_description(cursor);
    for (u64 i = 0; i < of_folders.item_count && !cursor->overrun; i++)
        vector_push(folders, take_item(cursor, header, &of_folders).path);

    struct described_list of_files = take_list_description(cursor);
    for (u64 i = 0; i < of_files.item_count && !cursor->overrun; i++) {
        struct list_item file = take_item(cursor, header, &of_files);
        add_file(table, folders, file.path, file.folder);
    }
}

/* Before DWARF 5, both lists count from 1, and end with an empty name. */
static void read_plain_lists(struct line_table *table, struct folder_list *folders, struct cursor *cursor)
{
    vector_push(folders, table->unit_folder);
    for (const char *folder = cursor_text(cursor); *folder; folder = cursor_text(cursor))
        vector_push(folders, folder);
    add_file(table, folders, NULL, 0);
    for (const char *name = cursor_text(cursor); *name; name = cursor_text(cursor)) {
        u64 folder = cursor_uleb(cursor);
        cursor_uleb(cursor); /* its time */
        cursor_uleb(cursor); /* its size */
        add_file(table, folders, name, folder);
    }
}

/* Leaves the cursor over the program, and says whether that can be run. */
static bool read_header(struct line_table *table, struct cursor *unit, struct line_header *header)
{
    u64 size = cursor_u32(unit);
    header->has_wide_offsets = size == UINT32_MAX;
    if (header->has_wide_offsets)
        size = cursor_u64(unit);
    *unit = cursor_split(unit, size);
    header->version = cursor_u16(unit);
    if (header->version < 2 || header->version > 5)
        return false;
    if (header->version >= 5)
        cursor_take(unit, 2); /* the sizes of an address and a segment */
    struct cursor cursor = cursor_split(unit, take_offset(unit, header));
    header->instruction_size = cursor_u8(&cursor);
    if (header->version >= 4)
        cursor_u8(&cursor); /* the operations in an instruction, for VLIW machines */
    cursor_u8(&cursor);     /* whether rows start as statements, for debuggers */
    header->line_base = (int)(i64)sign_extend(cursor_u8(&cursor), 8);
    header->line_range = cursor_u8(&cursor);
    header->first_special = cursor_u8(&cursor);
    header->operand_counts = cursor_span(&cursor, (u64)header->first_special - 1);
    if (cursor.overrun || !header->line_range)
        return false;
    AUTO_FREE struct folder_list folders = {0};
    if (header->version >= 5)
        read_described_lists(table, &folders, &cursor, header);
    else
        read_plain_lists(table, &folders, &cursor);
    return true;
}

struct line_machine {
    struct line_row row;
    u32 first_row; /* of the sequence that it is in */
};

static struct line_machine start_sequence(const struct line_table *table)
{
    return (struct line_machine){{.file = 1, .line = 1}, (u32)table->rows.count};
}

/* Of several rows for one address the last holds, and one that repeats the line before says nothing. */
static inline void add_row(struct line_table *table, const struct line_machine *machine)
{
    struct line_row row = machine->row;
    if (table->rows.count > machine->first_row && vector_last(&table->rows)->address == row.address)
        table->rows.count--;
    bool repeats_line = table->rows.count > machine->first_row &&
                        vector_last(&table->rows)->line == row.line &&
                        vector_last(&table->rows)->file == row.file;
    if (!repeats_line)
        vector_push(&table->rows, row);
}

/* The linker leaves what it has dropped at address 0. */
static void end_sequence(struct line_table *table, struct line_machine *machine)
{
    u32 first = machine->first_row;
    u32 count = (u32)table->rows.count - first;
    u64 start = count ? table->rows.items[first].address : 0;
    if (start && start < machine->row.address)
        vector_push(&table->sequences, (struct line_sequence){start, machine->row.address, first, count});
    else
        table->rows.count = first;
    *machine = start_sequence(table);
}

static void run_extended(struct line_table *table, struct line_machine *machine, struct cursor operation)
{
    u8 opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(table, machine);
    else if (opcode == DW_LNE_set_address)
        machine->row.address = cursor_left(&operation) == 4 ? cursor_u32(&operation) : cursor_u64(&operation);
}

static void run_program(struct line_table *table, struct cursor program, const struct line_header *header)
{
    struct line_machine machine = start_sequence(table);
    struct line_row *row = &machine.row;
    while (cursor_left(&program)) {
        u8 opcode = cursor_u8(&program);
        if (opcode >= header->first_special) {
            int step = opcode - header->first_special;
            row->address += (u64)(step / header->line_range) * header->instruction_size;
            row->line += (u32)(header->line_base + step % header->line_range);
            add_row(table, &machine);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(table, &machine, cursor_split(&program, cursor_uleb(&program)));
            break;
        case DW_LNS_copy:
            add_row(table, &machine);
            break;
        case DW_LNS_advance_pc:
            row->address += cursor_uleb(&program) * header->instruction_size;
            break;
        case DW_LNS_advance_line:
            row->line += (u32)cursor_sleb(&program);
            break;
        case DW_LNS_set_file:
            row->file = (u32)cursor_uleb(&program);
            break;
        case DW_LNS_const_add_pc:
            row->address +=
                (u64)((UINT8_MAX - header->first_special) / header->line_range) * header->instruction_size;
            break;
        case DW_LNS_fixed_advance_pc:
            row->address += cursor_u16(&program);
            break;
        default:
            for (u8 left = header->operand_counts.bytes[opcode - 1]; left; left--)
                cursor_uleb(&program);
        }
    }
}

void line_table_init(struct line_table *table, const struct line_sections *sections, u64 offset,
                     const char *unit_folder)
{
    *table = (struct line_table){.unit_folder = unit_folder};
    struct cursor unit = cursor_over(sections->lines.bytes, sections->lines.size, 0);
    struct line_header header = {.sections = sections};
    if (cursor_take(&unit, offset) && read_header(table, &unit, &header))
        run_program(table, unit, &header);
    vector_sort_by(&table->sequences, start);
}

void line_table_deinit(struct line_table *table)
{
    FOR_EACH (file, &table->files)
        free(file->path);
    vector_deinit(&table->files);
    vector_deinit(&table->sequences);
    vector_deinit(&table->rows);
}

const struct line_row *line_table_find(const struct line_table *table, u64 address)
{
    size_t before = vector_count_up_to(&table->sequences, start, address);
    if (!before || address >= table->sequences.items[before - 1].end)
        return NULL;
    const struct line_sequence *sequence = &table->sequences.items[before - 1];
    const struct line_row *rows = table->rows.items + sequence->first_row;
    size_t rows_before = count_up_to(rows, sequence->row_count, address, address);
    return rows_before ? &rows[rows_before - 1] : rows;
}

static char *path_under(const char *folder, const char *path)
{
    return folder && *path != '/' ? text_format("%s/%s", folder, path) : text_copy(path);
}

const char *line_table_path(struct line_table *table, u64 number)
{
    if (number >= table->files.count)
        return NULL;
    struct line_file *file = &table->files.items[number];
    if (file->name && !file->path) {
        /* Reproducible builds make the unit's folder relative, and then some paths have it already. */
        AUTO_FREE char *own = path_under(file->folder, file->name);
        bool has_unit_folder = table->unit_folder && text_after(own, table->unit_folder);
        file->path = has_unit_folder ? TAKE(own) : path_under(table->unit_folder, own);
    }
    return file->path;
}
