#include "store/stored_frames.h"

#include "replay/marker.h"

#include <xxhash.h>

static const char *const kind_names[] = {
    [BINARY_FILE] = "file",
    [BINARY_VDSO] = "vdso",
    [BINARY_KERNEL] = "kernel",
    [BINARY_MODULE] = "module",
    [BINARY_KERNEL_PROGRAM] = "kernel-program",
    [BINARY_JIT_DUMP] = "jit",
    [BINARY_JIT] = "jit",
    [BINARY_INTERPRETED] = "interpreted",
    [BINARY_MEMORY] = "memory",
};

void frame_writer_deinit(struct frame_writer *writer)
{
    id_map_deinit(&writer->written);
    output_deinit(&writer->identity);
}

static u64 start_of(const struct code_table *code, u32 id)
{
    struct location location = code_location(code, id);
    if (marker_at(location))
        return location.offset;
    return code_symbol_at(code, id)
               ? 0
               : binary_function_start_in_any_process(code_binary_at(code, id), location.offset);
}

static void put_identity(const struct code_table *code, u32 location, struct output *row)
{
    const struct binary *binary = code_binary_at(code, location);
    const struct function *function = code_function(code, code_function_at(code, location));
    put_string(row, binary_name_in_any_process(binary));
    put_string(row, kind_names[binary->kind]);
    put_u8(row, (u8)cpu_mode_of(code_location(code, location).mode));
    put_string(row, function->symbol ? function->name : "");
    put_u64(row, start_of(code, location));
    struct frame_list frames = code_frames_at(code, location);
    output_varint(row, frames.count - 1);
    for (u32 i = 0; i + 1 < frames.count; i++)
        put_string(row, code_function_in(code, frames.items[i])->name);
}

u64 frame_writer_add(struct frame_writer *writer, const struct code_table *code, u32 location, u32 time,
                     struct output *rows)
{
    writer->identity.size = 0;
    put_identity(code, location, &writer->identity);
    u64 id = XXH3_64bits(writer->identity.bytes, writer->identity.size);
    u32 fresh = (u32)writer->written.count;
    if (id_map_intern(&writer->written, 0, id, fresh) != fresh)
        return id;

    struct binary *binary = code_binary_at(code, location);
    const struct function *function = code_function(code, code_function_at(code, location));
    AUTO_FREE char *readable = function->symbol ? binary_demangle(binary, function->name) : NULL;
    put_day(rows, time);
    put_u64(rows, id);
    output_bytes(rows, writer->identity.bytes, writer->identity.size);
    put_string(rows, readable ?: code_function_title(code, function));
    put_string(rows, binary->path);
    put_string(rows, binary->problem && !function->symbol ? binary->problem->message : "");
    return id;
}

/* A kind that a later version adds is taken for a file. */
static enum binary_kind kind_named(const char *name)
{
    for (size_t kind = COUNT_OF(kind_names); kind--;)
        if (text_equal(name, kind_names[kind]))
            return (enum binary_kind)kind;
    return BINARY_FILE;
}

struct location stored_frame_take_row(struct binary_set *binaries, struct cursor *row, u64 *id)
{
    *id = cursor_u64(row);
    AUTO_FREE char *name = take_text(row);
    AUTO_FREE char *kind = take_text(row);
    u32 mode = cpu_mode_of(cursor_u8(row));
    AUTO_FREE char *symbol = take_text(row);
    u64 start = cursor_u64(row);
    SCOPED(text_list) inlined = {0};
    take_texts(row, &inlined);
    AUTO_FREE char *path = take_text(row);
    AUTO_FREE char *problem = take_text(row);

    struct named_binary named = {kind_named(kind), name, path, path, problem};
    /* Each interpreted function is a binary of its own. */
    if (named.kind == BINARY_INTERPRETED)
        named.recorded_path = symbol;
    struct binary *binary = binary_set_add_named(binaries, &named);
    bool has_symbol = *symbol && binary->named_code;
    u64 offset = has_symbol ? named_code_add(binary->named_code, &binary->symbols, symbol, &inlined) : start;
    return (struct location){offset, binary->id, mode};
}
