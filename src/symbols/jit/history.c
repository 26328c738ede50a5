#include "symbols/jit/history.h"

#include "perfdata/features/description.h"

enum { HISTORY_VERSION = 1 };

void jit_history_write(const struct jit_history *history, struct output *output)
{
    put_u32(output, HISTORY_VERSION);
    put_u32(output, history->flags);
    put_u64(output, history->end_date);
    FOR_EACH (piece, history) {
        put_u32(output, piece->flags);
        put_u64(output, piece->earliest);
        put_u64(output, piece->latest);
        put_u64(output, piece->clock_shift);
        put_u64(output, piece->bytes.size);
        output_bytes(output, piece->bytes.bytes, piece->bytes.size);
    }
}

struct error *jit_history_read(struct span bytes, struct jit_history *history)
{
    struct cursor cursor = cursor_over(bytes.bytes, bytes.size, 0);
    u32 version = cursor_u32(&cursor);
    if (version != HISTORY_VERSION)
        return error_new(ERROR_UNSUPPORTED_FORMAT, "the recording has them in version %u of their format",
                         version);
    history->flags = cursor_u32(&cursor);
    history->end_date = cursor_u64(&cursor);
    while (cursor_left(&cursor)) {
        struct jit_piece piece = {.flags = cursor_u32(&cursor)};
        piece.earliest = cursor_u64(&cursor);
        piece.latest = cursor_u64(&cursor);
        piece.clock_shift = cursor_u64(&cursor);
        piece.bytes = cursor_span(&cursor, cursor_u64(&cursor));
        vector_push(history, piece);
    }
    return cursor_check(&cursor, "the recording's copy of them");
}
