#include "symbols/jit/code.h"

#include "base/containers/sort.h"
#include "symbols/jit/map.h"
#include "symbols/jit/names.h"

#define FIRST_OFFSET BIT(62)
enum { FUNCTION_BITS = 32 };

void jit_code_destroy(struct jit_code *code)
{
    FOR_EACH (function, &code->functions) {
        vector_deinit(*function);
        free(*function);
    }
    vector_deinit(&code->functions);
    vector_deinit(&code->lines);
    jit_timeline_deinit(&code->dumped);
    jit_timeline_deinit(&code->mapped);
    string_table_deinit(&code->texts);
    id_map_deinit(&code->function_of_name);
    id_map_deinit(&code->part_at_address);
    id_map_deinit(&code->load_of_number);
    free(code);
}

/* Functions and their parts. */

static const char *keep_text(struct jit_code *code, const char *text)
{
    u32 id = string_table_intern(&code->texts, text);
    return string_table_text(&code->texts, id);
}

/* Gives the number of a function that has room for so many more bytes. */
static u32 intern_function(struct jit_code *code, const char *name, u64 address, u32 size)
{
    SCOPED(tidy_name) tidy = code->tidies_names ? tidy_name_of(name) : (struct tidy_name){0};
    u32 text = string_table_intern(&code->texts, tidy.name ? tidy.name : name);
    u64 key = code->tidies_names ? 0 : address;
    u32 known = id_map_find(&code->function_of_name, text, key);
    if (known != NO_ID && size <= UINT32_MAX - code->functions.items[known]->symbol.size)
        return known;
    u32 number = (u32)code->functions.count;
    struct jit_function *function = NEW(struct jit_function);
    function->symbol = (struct symbol){.start = FIRST_OFFSET + ((u64)number << FUNCTION_BITS),
                                       .name = string_table_text(&code->texts, text),
                                       .binding = BINDING_GLOBAL};
    function->file = tidy.file ? keep_text(code, tidy.file) : NULL;
    function->line = tidy.line;
    vector_push(&code->functions, function);
    id_map_set(&code->function_of_name, text, key, number);
    return number;
}

/* A map and a dump may both tell of one part, in either order. */
static struct jit_part *intern_part(struct jit_code *code, const char *name, u64 address, u32 size,
                                    bool brings_code)
{
    u32 number = intern_function(code, name, address, size);
    struct jit_function *function = code->functions.items[number];
    u32 known = id_map_find(&code->part_at_address, number, address);
    if (known != NO_ID) {
        struct jit_part *part = &function->items[known];
        if (part->size == size && !(brings_code && part->code.size))
            return part;
    }
    u64 offset = function->symbol.start + function->symbol.size;
    function->symbol.size += size;
    id_map_set(&code->part_at_address, number, address, (u32)function->count);
    return vector_push(function, (struct jit_part){.offset = offset, .address = address, .size = size});
}

/* Code runs as soon as it is made, and has long been idle when it is replaced. So what is not known to be the
 * piece's last write is best taken to be early. */
static struct jit_load load_within(const struct jit_piece *piece, bool is_last)
{
    if (piece->flags & PIECE_IS_UNTIMED)
        return (struct jit_load){.latest = UINT64_MAX};
    bool is_timed_by_write = is_last && !(piece->flags & PIECE_REPLACES_MAP);
    return (struct jit_load){.time =
                                 is_timed_by_write ? MAX(piece->earliest, piece->latest) : piece->earliest,
                             .latest = piece->latest};
}

/* Maps. */

static void add_map(struct jit_code *code, const struct jit_piece *piece)
{
    if (piece->flags & PIECE_REPLACES_MAP)
        jit_timeline_deinit(&code->mapped);
    if (!piece->bytes.size)
        return;
    AUTO_FREE char *text = memory_copy(piece->bytes.bytes, piece->bytes.size);
    AUTO_FREE struct map_lines lines = {0};
    jit_map_read_lines(text, &lines);
    FOR_EACH (line, &lines) {
        struct jit_load load = load_within(piece, line == vector_last(&lines));
        load.address = line->start;
        load.size = (u32)MIN(line->end - line->start, UINT32_MAX);
        load.offset = intern_part(code, line->name, load.address, load.size, false)->offset;
        jit_timeline_add(&code->mapped, load);
    }
}

/* Dumps. */

/* A stated time counts unless it is by another clock, as one after the record was written must be. */
static struct jit_load load_at_time(struct jit_code *code, const struct jit_piece *piece, u64 stated,
                                    bool is_last)
{
    enum { TOLERANCE = NS_PER_SECOND / 10 };
    u64 time = stated + piece->clock_shift;
    bool is_too_late = time > piece->latest && time - piece->latest > TOLERANCE;
    if (!code->dump_header.counts_cycles && !is_too_late && !(piece->flags & PIECE_IS_UNTIMED))
        return (struct jit_load){.time = time, .latest = time, .is_exact = true};
    return load_within(piece, is_last);
}

static void add_load(struct jit_code *code, const struct dump_record *record, struct jit_load load)
{
    struct dump_record lines = TAKE(code->next_lines);
    struct dump_record unwinding = TAKE(code->next_unwinding);
    if (!record->bytes.size)
        return;
    load.address = record->address;
    load.size = (u32)record->bytes.size;
    struct jit_part *part = intern_part(code, record->name, load.address, load.size, true);
    part->code = record->bytes;
    part->eh_frame = unwinding.bytes;
    part->eh_frame_hdr = unwinding.index;
    part->has_room_for_tables = unwinding.is_mapped;
    part->first_line = code->lines.count;
    if (lines.address == record->address)
        jit_lines_add(&code->lines, &lines, record, part->offset, &code->texts);
    part->line_count = code->lines.count - part->first_line;
    load.offset = part->offset;
    size_t place = code->dumped.count;
    jit_timeline_add(&code->dumped, load);
    if (code->dumped.count > place)
        id_map_set(&code->load_of_number, 0, record->number, (u32)place);
}

static void add_move(struct jit_code *code, const struct dump_record *record, struct jit_load load)
{
    u32 original = id_map_find(&code->load_of_number, 0, record->number);
    if (original == NO_ID)
        return;
    load.address = record->address;
    load.size = code->dumped.items[original].size;
    load.offset = code->dumped.items[original].offset;
    jit_timeline_add(&code->dumped, load);
}

static struct error *add_dump(struct jit_code *code, const struct jit_piece *piece)
{
    struct cursor cursor = cursor_over(piece->bytes.bytes, piece->bytes.size, 0);
    if (piece->flags & PIECE_STARTS_FILE)
        TRY(dump_take_header(&cursor, &code->dump_header));
    if (piece->flags & PIECE_IS_UNTIMED)
        code->has_untimed_dump = true;
    for (struct dump_record record; dump_take_record(&cursor, &record);) {
        struct jit_load load = load_at_time(code, piece, record.time, !cursor_left(&cursor));
        if (record.kind == DUMP_LOAD)
            add_load(code, &record, load);
        else if (record.kind == DUMP_MOVE)
            add_move(code, &record, load);
        else if (record.kind == DUMP_LINES)
            code->next_lines = record;
        else if (record.kind == DUMP_UNWINDING)
            code->next_unwinding = record;
    }
    return NULL;
}

struct error *jit_code_add(struct jit_code *code, const struct jit_piece *piece)
{
    if (piece->flags & PIECE_IS_OF_DUMP)
        return add_dump(code, piece);
    add_map(code, piece);
    return NULL;
}

/* Finding. */

static u64 time_of_next(const struct jit_timeline *timeline, size_t moment)
{
    return moment < timeline->count ? timeline->items[moment].time : UINT64_MAX;
}

struct jit_moment jit_code_moment(const struct jit_code *code, u64 time)
{
    size_t dumped = jit_timeline_moment(&code->dumped, time);
    size_t mapped = jit_timeline_moment(&code->mapped, time);
    u64 next_dumped = time_of_next(&code->dumped, dumped);
    u64 next_mapped = time_of_next(&code->mapped, mapped);
    return (struct jit_moment){dumped, mapped, MIN(next_dumped, next_mapped)};
}

/* A dump knows more, but its end may never have left the compiler's buffer. */
const struct jit_load *jit_code_before(const struct jit_code *code, struct jit_moment moment, u64 address)
{
    const struct jit_load *dumped = jit_timeline_before(&code->dumped, moment.dumped, address);
    const struct jit_load *mapped = jit_timeline_before(&code->mapped, moment.mapped, address);
    if (!dumped || !mapped)
        return dumped ? dumped : mapped;
    bool is_other_function = dumped->offset >> FUNCTION_BITS != mapped->offset >> FUNCTION_BITS;
    return is_other_function && mapped->time > dumped->time ? mapped : dumped;
}

const struct jit_load *jit_code_after(const struct jit_code *code, struct jit_moment moment, u64 address)
{
    const struct jit_load *dumped = jit_timeline_after(&code->dumped, moment.dumped, address);
    return dumped && !dumped->is_exact ? dumped : jit_timeline_after(&code->mapped, moment.mapped, address);
}

const struct jit_function *jit_function_at(const struct jit_code *code, u64 offset)
{
    u64 number = (offset - FIRST_OFFSET) >> FUNCTION_BITS;
    if (!code || number >= code->functions.count)
        return NULL;
    const struct jit_function *function = code->functions.items[number];
    return offset - function->symbol.start < function->symbol.size ? function : NULL;
}

const struct jit_part *jit_part_at(const struct jit_code *code, u64 offset)
{
    const struct jit_function *function = jit_function_at(code, offset);
    return function ? &function->items[vector_count_up_to(function, offset, offset) - 1] : NULL;
}

const char *jit_line_at(const struct jit_code *code, u64 offset, u32 *line)
{
    const struct jit_part *part = jit_part_at(code, offset);
    if (!part)
        return NULL;
    const struct jit_line *lines = part->line_count ? code->lines.items + part->first_line : NULL;
    size_t up_to_offset = lines ? count_up_to(lines, part->line_count, offset, offset) : 0;
    if (up_to_offset && lines[up_to_offset - 1].file) {
        *line = lines[up_to_offset - 1].line;
        return lines[up_to_offset - 1].file;
    }
    const struct jit_function *function = jit_function_at(code, offset);
    *line = function->line;
    return function->file;
}
