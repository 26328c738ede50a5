#include "runtimes/python/code.h"

#include "base/io/output.h"
#include "runtimes/python/lines.h"

enum {
    LONGEST_TEXT = 1024,
    LARGEST_LINE_TABLE = 1 << 20,
    MOST_CODE_UNITS = 1 << 24,
    MOST_KNOWN = 1 << 18,
    OBJECT_ALIGNMENT = 8,
};

/* What tells a code object from an earlier one at its address. */
struct code_identity {
    u64 units;
    u64 first_line;
    u64 file;
    u64 name;
    u64 line_table;
};

struct known_code {
    struct code_identity identity;
    struct python_code code;
};

void python_codes_deinit(struct python_codes *codes)
{
    map_deinit(&codes->known);
    string_table_deinit(&codes->names);
    string_table_deinit(&codes->line_tables);
}

/* An object that has been freed has a pointer, or 0, in place of its count of references. From 3.14 on, flags
 * lie in the top bits of that word. */
static bool is_alive(struct python_process const *process, u64 object)
{
    u64 count = process_memory_word(process->memory, object);
    return (u32)count && !bit_field(count, 32, 16);
}

static void put_utf8(struct output *text, u32 point)
{
    static const u8 first_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    static const u32 limits[] = {0x80, 0x800, 0x10000};
    unsigned more = 0;
    while (more < COUNT_OF(limits) && point >= limits[more])
        more++;
    output_char(text, (char)(first_bits[more] | point >> (6 * more)));
    while (more--)
        output_char(text, (char)(0x80 | bit_field(point, 6 * more, 6)));
}

/* Python keeps a byte of a file's name that is not UTF-8 as a surrogate. */
static bool put_character(struct output *text, u32 point)
{
    enum { FIRST_ESCAPED = 0xdc80, LAST_ESCAPED = 0xdcff, LAST_OF_UNICODE = 0x10ffff };
    if (!point || point > LAST_OF_UNICODE)
        return false;
    if (FIRST_ESCAPED <= point && point <= LAST_ESCAPED)
        output_char(text, (char)point);
    else
        put_utf8(text, point);
    return true;
}

static bool put_string(struct output *text, const struct python_process *process, u64 string)
{
    enum { IS_COMPACT = 0x20, IS_ASCII = 0x40 };
    u64 length = MIN(process_memory_word(process->memory, string + OBJECT_LENGTH), LONGEST_TEXT);
    u64 state = process_memory_word(process->memory, string + STRING_STATE);
    size_t width = bit_field(state, 2, 3);
    if (!is_alive(process, string) || !(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    u64 start = string + (state & IS_ASCII ? process->layout->ascii_text : process->layout->other_text);
    for (size_t i = 0; i < length; i++) {
        u32 point = 0;
        if (!process_memory_read(process->memory, start + i * width, &point, width) ||
            !put_character(text, point))
            return false;
    }
    return true;
}

static bool read_name(struct python_codes *codes, const struct python_process *process,
                      const struct code_identity *identity, u32 *name)
{
    SCOPED(output) text = {0};
    output_text(&text, "py::");
    if (!put_string(&text, process, identity->name))
        return false;
    output_char(&text, ':');
    if (!put_string(&text, process, identity->file))
        return false;
    *name = string_table_intern(&codes->names, output_peek(&text));
    return true;
}

static bool read_line_table(struct python_codes *codes, const struct python_process *process, u64 object,
                            u32 *table)
{
    u64 size = MIN(process_memory_word(process->memory, object + OBJECT_LENGTH), LARGEST_LINE_TABLE);
    AUTO_FREE u8 *bytes = NEW_ARRAY(u8, size + 1);
    if (!process_memory_read(process->memory, object + BYTES_DATA, bytes, size))
        return false;
    *table = string_table_intern_bytes(&codes->line_tables, bytes, size);
    return true;
}

static u64 frame_size_in(const struct python_layout *layout, const u8 *header)
{
    if (layout->code.frame_slots)
        return load_u32(header + layout->code.frame_slots) * sizeof(u64);
    u64 slots = (u64)load_u32(header + layout->code.local_count) + load_u32(header + layout->code.stack_size);
    return layout->frame.locals + slots * sizeof(u64);
}

static bool read_code(struct python_codes *codes, const struct python_process *process, const u8 *header,
                      struct known_code *known)
{
    const struct python_layout *layout = process->layout;
    struct python_code *code = &known->code;
    code->frame_size = frame_size_in(layout, header);
    code->bytecode.start = code->address + layout->code.bytecode;
    code->bytecode.end = code->bytecode.start + known->identity.units * CODE_UNIT;
    code->first_line = (u32)known->identity.first_line;
    return known->identity.units <= MOST_CODE_UNITS && is_alive(process, code->address) &&
           read_name(codes, process, &known->identity, &code->function) &&
           read_line_table(codes, process, known->identity.line_table, &code->line_table);
}

bool python_code_at(struct python_codes *codes, const struct python_process *process, u64 address,
                    struct python_code *code)
{
    const struct python_layout *layout = process->layout;
    u8 header[LARGEST_CODE_HEADER];
    if (!is_plausible_pointer(address, OBJECT_ALIGNMENT) ||
        !process_memory_read(process->memory, address, header, layout->code.bytecode) ||
        load_u64(header + OBJECT_TYPE) != process->code_type)
        return false;
    struct known_code found = {.identity = {.units = load_u64(header + OBJECT_LENGTH),
                                            .first_line = load_u32(header + layout->code.first_line),
                                            .file = load_u64(header + CODE_FILE),
                                            .name = load_u64(header + CODE_QUALIFIED_NAME),
                                            .line_table = load_u64(header + CODE_LINE_TABLE)},
                               .code = {.address = address}};
    const struct known_code *known = map_find(&codes->known, process->memory->pid, address);
    if (known && memcmp(&known->identity, &found.identity, sizeof found.identity) == 0) {
        *code = known->code;
        return true;
    }
    if (!read_code(codes, process, header, &found))
        return false;
    if (codes->known.count == MOST_KNOWN)
        map_deinit(&codes->known);
    *map_entry(&codes->known, process->memory->pid, address) = found;
    *code = found.code;
    return true;
}

bool python_code_around(struct python_codes *codes, const struct python_process *process, u64 address,
                        struct python_code *code)
{
    enum { FARTHEST = 8192 };
    if (!is_plausible_pointer(address, CODE_UNIT))
        return false;
    u64 nearest = (address - process->layout->code.bytecode) / OBJECT_ALIGNMENT * OBJECT_ALIGNMENT;
    for (u64 object = nearest; nearest - object < FARTHEST; object -= OBJECT_ALIGNMENT)
        if (process_memory_word(process->memory, object + OBJECT_TYPE) == process->code_type)
            return python_code_at(codes, process, object, code) && python_code_holds(code, address);
    return false;
}

/* The last field of the header points at a count and a list of what extensions have attached. */
bool python_code_has_trampoline(const struct python_process *process, const struct python_code *code,
                                u64 address)
{
    enum { MOST_EXTRAS = 16, LARGEST_TRAMPOLINE = 16 };
    u64 extras = process_memory_word(process->memory, code->bytecode.start - sizeof(u64));
    u64 count = extras ? MIN(process_memory_word(process->memory, extras), MOST_EXTRAS) : 0;
    for (u64 i = 1; i <= count; i++)
        if (address - process_memory_word(process->memory, extras + i * sizeof(u64)) < LARGEST_TRAMPOLINE)
            return true;
    return false;
}

u32 python_code_line(const struct python_codes *codes, const struct python_code *code, u64 instruction)
{
    struct interned table = codes->line_tables.items[code->line_table];
    u64 unit = instruction > code->bytecode.start ? (instruction - code->bytecode.start) / CODE_UNIT : 0;
    u32 line =
        python_line_of_unit((struct span){(const u8 *)table.bytes, table.size}, code->first_line, unit);
    return line ? line : code->first_line;
}
