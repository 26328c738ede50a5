#include "perfdata/write/writer.h"

#include "base/io/destination.h"
#include "base/io/draft.h"
#include "base/io/file.h"
#include "perfdata/features/carried_features.h"

#include <errno.h>
#include <fcntl.h>
#include <zstd.h>
#include <zstd_errors.h>

/* So much always fits one COMPRESSED record, and the buffer that perf is told to inflate it into. */
enum { COMPRESSION_STEP = 60000, INFLATION_BUFFER = 1 << 20 };

char *writer_old_path(const char *path)
{
    SCOPED(destination) destination = {0};
    bool is_file = succeeded(destination_init(&destination, path)) && destination.kind == DESTINATION_FILE;
    return text_format("%s.old", is_file ? destination.path : path);
}

static struct error *open_destination(struct writer *writer, const struct destination *destination)
{
    if (destination->kind == DESTINATION_FILE) {
        writer->old_path = writer_old_path(destination->path);
        return draft_create(destination->path, S_IRUSR | S_IWUSR, &writer->draft, &writer->fd);
    }
    writer->is_pipe = true;
    TRY(destination_open(destination, O_TRUNC, &writer->fd));
    if (isatty(writer->fd))
        return error_hint(error_new(ERROR_IS_A_TERMINAL, "%s is a terminal", destination->name),
                          "Pipe the recording somewhere, or name a file with -o.");
    return NULL;
}

struct error *writer_open(const char *path, int compression_level, struct writer **writer)
{
    SCOPED(destination) destination = {0};
    TRY(destination_init(&destination, path));
    AUTO(writer) opened = NEW(struct writer);
    *opened = (struct writer){
        .path = text_copy(destination.name), .fd = -1, .compression_level = compression_level};
    TRY(open_destination(opened, &destination));
    if (compression_level) {
        opened->compressor = ZSTD_createCCtx();
        if (!opened->compressor)
            memory_exhausted();
        ZSTD_CCtx_setParameter(opened->compressor, ZSTD_c_compressionLevel, compression_level);
    }
    *writer = TAKE(opened);
    return NULL;
}

void writer_destroy(struct writer *writer)
{
    draft_cleanup(&writer->draft);
    scope_close(&writer->fd);
    ZSTD_freeCCtx(writer->compressor);
    output_deinit(&writer->records);
    free(writer->old_path);
    free(writer->path);
    free(writer);
}

/* After a failure a file ends with the last write that was whole. */
static struct error *write_out(struct writer *writer, struct output *bytes)
{
    int errnum = file_write_all(writer->fd, bytes->bytes, bytes->size);
    if (errnum && !writer->is_pipe && ftruncate(writer->fd, (off_t)writer->size) == 0)
        lseek(writer->fd, 0, SEEK_END);
    if (errnum)
        return error_from_errno(errnum, "cannot write %s", writer->path);
    writer->size += bytes->size;
    bytes->size = 0;
    return NULL;
}

static void put_event_update(struct output *output, u64 kind, u64 id, const void *bytes, size_t size)
{
    enum { LONGEST_VALUE = 4096 };
    size_t start = record_begin(output, RECORD_EVENT_UPDATE, 0);
    put_u64(output, kind);
    put_u64(output, id);
    output_bytes(output, bytes, MIN(size, LONGEST_VALUE));
    output_char(output, '\0');
    record_end(output, start);
}

static void put_event_updates(struct output *output, const struct schema *schema, bool with_names)
{
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        const struct event *event = &schema->list.events.items[i];
        if (!schema->formats.items[i].ids.count)
            continue;
        u64 id = schema->formats.items[i].ids.items[0];
        if (with_names)
            put_event_update(output, EVENT_UPDATE_NAME, id, event->name, strlen(event->name));
        if (event->unit)
            put_event_update(output, EVENT_UPDATE_UNIT, id, event->unit, strlen(event->unit));
        if (event->scale != 1)
            put_event_update(output, EVENT_UPDATE_SCALE, id, &event->scale, sizeof event->scale);
    }
}

/* The data follows outside its record. */
static void put_tracing_data(struct output *head, const struct output *data)
{
    size_t start = record_begin(head, RECORD_HEADER_TRACING_DATA, 0);
    put_u64(head, round_up(data->size, sizeof(u64)));
    record_end(head, start);
    output_bytes(head, data->bytes, data->size);
    output_repeat(head, '\0', padding_to(data->size, sizeof(u64)));
}

static void put_feature_record(struct output *head, unsigned feature, const struct output *body)
{
    size_t start = record_begin(head, RECORD_HEADER_FEATURE, 0);
    put_u64(head, feature);
    output_bytes(head, body->bytes, body->size);
    record_end(head, start);
}

/* perf stops at a feature that it does not know in a pipe, and tracing data has a record of its own. */
static bool fits_feature_record(const struct description *description, unsigned feature)
{
    enum { ROOM = RECORD_SIZE_LIMIT - RECORD_HEADER_SIZE - 2 * sizeof(u64) };
    return feature >= FEATURE_HOSTNAME && feature <= FEATURE_PMU_CAPS &&
           description->bodies[feature].size <= ROOM;
}

static u64 any_event_id(const struct schema *schema)
{
    FOR_EACH (format, &schema->formats)
        if (format->ids.count)
            return format->ids.items[0];
    return 0;
}

/* As in a file, the description comes twice: for the case that the recorder is killed, and as it has grown.
 */
static void put_carried_features(const struct writer *writer, struct output *output,
                                 const struct description *description, bool is_end)
{
    if (!writer->carrier_id)
        return;
    for (unsigned feature = FEATURE_TRACING_DATA + 1; feature < FEATURE_LIMIT; feature++) {
        const struct output *body = &description->bodies[feature];
        /* An empty FEATURE record is perf's mark for the last of them. */
        bool is_in_head = !is_end && body->size && fits_feature_record(description, feature);
        if (description_has(description, feature) && !is_in_head)
            carried_feature_put(output, writer->carrier_id, feature, body);
    }
    if (is_end)
        carried_features_put_end(output, writer->carrier_id);
}

static struct error *put_pipe_head(struct output *head, const struct schema *schema,
                                   const struct description *description)
{
    /* Old versions of perf look for the ids after an attr of their own size, whatever it says. */
    enum { ATTR_SIZE = PERF_ATTR_SIZE_VER7, ROOM = RECORD_SIZE_LIMIT - RECORD_HEADER_SIZE - ATTR_SIZE };
    put_u64(head, FILE_MAGIC);
    put_u64(head, PIPE_HEADER_SIZE);
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        const struct event_format *format = &schema->formats.items[i];
        if (format->ids.count > ROOM / sizeof(u64))
            return error_hint(
                error_new(ERROR_PAST_LIMIT,
                          "a pipe has room for %zu threads and CPUs of each event, and there are %zu",
                          ROOM / sizeof(u64), format->ids.count),
                "Record to a file.");
        size_t start = record_begin(head, RECORD_HEADER_ATTR, 0);
        put_attr(head, &schema->list.events.items[i], ATTR_SIZE);
        output_bytes(head, format->ids.items, format->ids.count * sizeof(u64));
        record_end(head, start);
    }
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
        if (description_has(description, feature) && fits_feature_record(description, feature))
            put_feature_record(head, feature, &description->bodies[feature]);
    put_feature_record(head, FEATURE_PMU_CAPS + 1, &(struct output){0});
    if (description_has(description, FEATURE_TRACING_DATA))
        put_tracing_data(head, &description->bodies[FEATURE_TRACING_DATA]);
    return NULL;
}

/* The table of sections and then their bodies, for a table that starts at `offset` in the file. */
static void put_features(struct output *output, const struct description *description, u64 offset)
{
    for (size_t i = 0; i < COUNT_OF(description->present); i++)
        offset += (u64)__builtin_popcountll(description->present[i]) * sizeof(struct file_section);
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!description_has(description, feature))
            continue;
        output_bytes(output, &(struct file_section){offset, description->bodies[feature].size},
                     sizeof(struct file_section));
        offset += description->bodies[feature].size;
    }
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
        output_bytes(output, description->bodies[feature].bytes, description->bodies[feature].size);
}

static void put_file_head(struct writer *writer, struct output *head, const struct schema *schema,
                          const struct description *description)
{
    struct file_header *header = &writer->header;
    u32 attr_size = schema_attr_size(schema);
    output_repeat(head, '\0', sizeof *header);
    FOR_EACH (format, &schema->formats)
        output_bytes(head, format->ids.items, format->ids.count * sizeof(u64));

    *header = (struct file_header){.magic = FILE_MAGIC,
                                   .size = sizeof *header,
                                   .attr_size = attr_size + sizeof(struct file_section),
                                   .attrs.offset = head->size};
    struct file_section ids = {.offset = sizeof *header};
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        ids.offset += ids.size;
        ids.size = schema->formats.items[i].ids.count * sizeof(u64);
        put_attr(head, &schema->list.events.items[i], attr_size);
        output_bytes(head, &ids, sizeof ids);
    }
    header->attrs.size = head->size - header->attrs.offset;

    put_u64(head, PROLOGUE_MAGIC);
    output_bytes(head, description->present, sizeof description->present);
    put_features(head, description, head->size);
    output_repeat(head, '\0', padding_to(head->size, sizeof(u64)));
    header->data.offset = head->size;
    memcpy(head->bytes, header, sizeof *header);
}

static void describe_compression(const struct writer *writer, struct description *description)
{
    enum { VERSION = 0, METHOD_ZSTD = 1 };
    if (!writer->compressor)
        return;
    u64 ratio = writer->plain_size / MAX(writer->header.data.size, 1);
    struct output *body = description_body(description, FEATURE_COMPRESSED);
    body->size = 0;
    put_u32(body, VERSION);
    put_u32(body, METHOD_ZSTD);
    put_u32(body, (u32)writer->compression_level);
    put_u32(body, (u32)ratio);
    put_u32(body, INFLATION_BUFFER);
}

struct error *writer_begin(struct writer *writer, const struct schema *schema,
                           struct description *description)
{
    SCOPED(output) head = {0};
    describe_compression(writer, description);
    if (writer->is_pipe) {
        /* Even with no other key, its version tells a reader to expect the mark at the end. */
        description_own_feature(description);
        writer->carrier_id = any_event_id(schema);
        TRY(put_pipe_head(&head, schema, description));
        put_carried_features(writer, &head, description, false);
    } else {
        put_file_head(writer, &head, schema, description);
    }
    if (writer->is_pipe || description_has(description, FEATURE_STAT))
        put_event_updates(&head, schema, writer->is_pipe);
    return write_out(writer, &head);
}

struct error *writer_publish(struct writer *writer)
{
    if (!writer->draft)
        return NULL;
    TRY(draft_publish_keeping(writer->draft, writer->old_path));
    draft_destroy(TAKE(writer->draft));
    return NULL;
}

static struct error *put_compressed_record(struct writer *writer, const char *plain, size_t size)
{
    enum { ROOM = RECORD_SIZE_LIMIT - RECORD_HEADER_SIZE };
    struct output *records = &writer->records;
    size_t start = record_begin(records, RECORD_COMPRESSED, 0);
    ZSTD_inBuffer in = {.src = plain, .size = size};
    ZSTD_outBuffer out = {.dst = output_reserve(records, ROOM), .size = ROOM};
    size_t left = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
    if (ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation)
        memory_exhausted();
    if (left)
        return error_new(ERROR_SYSTEM, "cannot compress for %s: %s", writer->path, ZSTD_getErrorName(left));
    records->size += out.pos;
    /* Padding would become part of the stream. */
    record_end_unpadded(records, start);
    return NULL;
}

static struct error *compress_records(struct writer *writer)
{
    SCOPED(output) plain = TAKE(writer->records);
    for (size_t done = 0; done < plain.size; done += COMPRESSION_STEP)
        TRY(put_compressed_record(writer, plain.bytes + done, MIN(plain.size - done, COMPRESSION_STEP)));
    writer->plain_size += plain.size;
    return NULL;
}

struct error *writer_flush(struct writer *writer, bool ends_round)
{
    if (!writer->records.size)
        return NULL;
    if (writer->compressor)
        TRY(compress_records(writer));
    if (ends_round) {
        size_t start = record_begin(&writer->records, RECORD_FINISHED_ROUND, 0);
        record_end(&writer->records, start);
    }
    return write_out(writer, &writer->records);
}

struct error *writer_finish(struct writer *writer, struct description *description)
{
    TRY(writer_flush(writer, false));
    struct file_header *header = &writer->header;
    header->data.size = writer->size - header->data.offset;
    describe_compression(writer, description);

    SCOPED(output) tail = {0};
    if (writer->is_pipe) {
        put_carried_features(writer, &tail, description, true);
        return write_out(writer, &tail);
    }
    memcpy(header->features, description->present, sizeof header->features);
    put_features(&tail, description, writer->size);
    TRY(write_out(writer, &tail));
    if (pwrite(writer->fd, header, sizeof *header, 0) != sizeof *header)
        return error_from_errno(errno, "cannot write %s", writer->path);
    TRY(writer_publish(writer));
    return close(take_fd(&writer->fd)) == 0 ? NULL : error_from_errno(errno, "cannot write %s", writer->path);
}
