#include "perfdata/read/inflater.h"

#include "base/io/file.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { BUFFER_SIZE = 1 << 18, FREE_ALLOWANCE = 64 << 20 };

static struct error *start(struct inflater *inflater)
{
    TRY(file_open_temporary(&inflater->fd));
    inflater->buffer = NEW_ARRAY(u8, BUFFER_SIZE);
    inflater->stream = ZSTD_createDCtx();
    if (!inflater->stream)
        memory_exhausted();
    return NULL;
}

/* Inflates one buffer's worth into the file. Says in `is_full` whether more may be waiting. */
static struct error *inflate_some(struct inflater *inflater, ZSTD_inBuffer *in, u64 offset, bool *is_full)
{
    ZSTD_outBuffer out = {.dst = inflater->buffer, .size = BUFFER_SIZE};
    size_t result = ZSTD_decompressStream(inflater->stream, &out, in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_exhausted();
    if (ZSTD_isError(result))
        return error_new(ERROR_DAMAGED, "the compressed record at offset %#llx is damaged: %s", offset,
                         ZSTD_getErrorName(result));
    inflater->bytes_out += out.pos;
    if (inflater->bytes_out > FREE_ALLOWANCE + inflater->bytes_in * INFLATION_LIMIT)
        return error_new(ERROR_PAST_LIMIT,
                         "the compressed record at offset %#llx grows past the limit of %d times its size",
                         offset, INFLATION_LIMIT);
    int errnum = file_write_all(inflater->fd, inflater->buffer, out.pos);
    if (errnum)
        return error_hint(error_from_errno(errnum, "cannot decompress it into a temporary file"),
                          "Set TMPDIR to a folder with more room.");
    *is_full = out.pos == out.size;
    return NULL;
}

struct error *inflater_add(struct inflater *inflater, const struct record *record)
{
    struct cursor body = record_body(record);
    u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
    struct span payload = cursor_span(&body, size);
    TRY(record_check(record, &body));
    if (!inflater->buffer)
        TRY(start(inflater));

    inflater->bytes_in += payload.size;
    ZSTD_inBuffer in = {.src = payload.bytes, .size = payload.size};
    bool is_full = false;
    while (is_full || in.pos < in.size)
        TRY(inflate_some(inflater, &in, record->offset, &is_full));
    return NULL;
}

void inflater_deinit(struct inflater *inflater)
{
    if (inflater->buffer)
        close(inflater->fd);
    ZSTD_freeDCtx(inflater->stream);
    free(inflater->buffer);
    *inflater = (struct inflater){0};
}
