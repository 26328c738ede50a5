#include "perfdata/read/header.h"
#include "host/permissions.h"

#include <ctype.h>

static const struct foreign_format {
    const char *magic;
    const char *what;
    const char *cure;
} foreign_formats[] = {
    {"2ELIFREP", "a recording from a big-endian machine", "cohort reads only little-endian recordings."},
    {"PERFFILE", "a recording in version 1 of the format (PERFFILE), which perf wrote before Linux 3.4",
     "cohort reads version 2 (PERFILE2). Read this one with perf, or record again."},
    {"ELIFFREP", "a recording in version 1 of the format (PERFFILE), from a big-endian machine",
     "cohort reads version 2 (PERFILE2). Read this one with perf, or record again."},
    {"\x1f\x8b", "compressed with gzip", "Unpack it first, or pipe it in: zcat FILE | cohort report -i -"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd",
     "Unpack it first, or pipe it in: zstdcat FILE | cohort report -i -"},
    {"\xfd"
     "7zXZ",
     "compressed with xz", "Unpack it first, or pipe it in: xzcat FILE | cohort report -i -"},
    {"BZh", "compressed with bzip2", "Unpack it first, or pipe it in: bzcat FILE | cohort report -i -"},
    {"PK\x03\x04", "a zip archive", "Unpack it first."},
    {"\x7f"
     "ELF",
     "an ELF program or library, not a recording", "Record it with: cohort record -- PROGRAM"},
    {"SIMPLEPERF", "the output of simpleperf report-sample, not a recording",
     "Give the perf.data that it was made from."},
};

static bool starts_with(const struct span *file, const char *magic)
{
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

static bool looks_like_text(const u8 *bytes, size_t size)
{
    enum { ENOUGH_TO_TELL = 256 };
    for (size_t i = 0; i < MIN(size, ENOUGH_TO_TELL); i++)
        if (bytes[i] < ' ' && !isspace(bytes[i]))
            return false;
    return true;
}

static struct error *refuse_foreign(const struct span *file)
{
    if (!file->size)
        return error_hint(error_new(ERROR_NOT_A_RECORDING, "it is empty"),
                          "The recorder stopped before it wrote anything. Record again.");
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
        const struct foreign_format *format = &foreign_formats[i];
        if (starts_with(file, format->magic))
            return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT, "it is %s", format->what), "%s",
                              format->cure);
    }
    if (file->size < sizeof(u64) && !memcmp(file->bytes, "PERFILE2", file->size))
        return error_new(ERROR_DAMAGED, "its header is cut short at offset %#zx", file->size);
    if (looks_like_text(file->bytes, file->size))
        return error_hint(error_new(ERROR_NOT_A_RECORDING,
                                    "it is text, such as the output of perf script, and not a recording"),
                          "Give the perf.data that the text was made from.");
    return error_new(ERROR_NOT_A_RECORDING, "it is not a recording: the bytes at offset 0 are not PERFILE2");
}

struct error *schema_take_attr(struct schema *schema, struct cursor *cursor)
{
    u64 offset = cursor_offset(cursor);
    struct cursor peek = *cursor;
    cursor_take(&peek, offsetof(struct perf_event_attr, size));
    u32 size = cursor_u32(&peek);
    struct span stored = cursor_span(cursor, size ? size : PERF_ATTR_SIZE_VER0);
    if (stored.size < PERF_ATTR_SIZE_VER0)
        return error_new(ERROR_DAMAGED, "the event at offset %#llx is damaged: it gives its size as %u bytes",
                         offset, size);

    struct event event = {.scale = 1};
    memcpy(&event.attr, stored.bytes, MIN(stored.size, sizeof event.attr));
    if (stored.size >= ATTR_SIZE_WITH_CONFIG3)
        event.config3 = load_u64(stored.bytes + ATTR_CONFIG3_OFFSET);
    TRY(error_wrap(schema_add_event(schema, event), "the event at offset %#llx", offset));
    vector_last(&schema->formats)->stored_attr = stored;
    return NULL;
}

static struct file_section take_section(struct cursor *cursor)
{
    u64 offset = cursor_u64(cursor);
    u64 size = cursor_u64(cursor);
    return (struct file_section){offset, size};
}

/* Overrun if the section is not all in the file. */
static struct cursor section_cursor(const struct span *file, struct file_section section)
{
    struct cursor whole = cursor_over(file->bytes, file->size, 0);
    cursor_take(&whole, MIN(section.offset, file->size));
    return cursor_split(&whole, section.size);
}

static struct error *read_events(struct schema *schema, const struct span *file, struct file_section section,
                                 u64 entry_size)
{
    struct cursor table = section_cursor(file, section);
    TRY(cursor_check(&table, "the table of events"));
    if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) || section.size % entry_size)
        return error_new(
            ERROR_DAMAGED,
            "its header is damaged at offset %#zx: %llu bytes of events cannot have %llu bytes each",
            offsetof(struct file_header, attr_size), section.size, entry_size);

    u64 id_bytes = 0;
    while (cursor_left(&table)) {
        struct cursor attr = cursor_split(&table, entry_size - sizeof(struct file_section));
        TRY(schema_take_attr(schema, &attr));
        u64 offset = cursor_offset(&table);
        struct cursor ids = section_cursor(file, take_section(&table));
        id_bytes += cursor_left(&ids);
        if (ids.overrun || id_bytes > file->size)
            return error_new(ERROR_DAMAGED, "the event ids named at offset %#llx lie outside the file",
                             offset);
        while (cursor_left(&ids) >= sizeof(u64))
            schema_add_id(schema, (u32)schema_event_count(schema) - 1, cursor_u64(&ids));
    }
    return NULL;
}

/* The bodies of the features whose bits are set are listed in a table of sections. */
static void find_features(struct recording *recording, struct notes *notes, const u64 *bits, u64 table_offset)
{
    const struct span *file = &recording->bytes;
    struct cursor table =
        section_cursor(file, (struct file_section){table_offset, file->size - table_offset});
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!(bits[feature / 64] & BIT(feature % 64)))
            continue;
        struct cursor body = section_cursor(file, take_section(&table));
        if (!table.overrun && !body.overrun)
            recording->features[feature] = body;
        else
            notes_add(
                notes, NOTE_TRUNCATED,
                "%s is truncated at offset %#zx, after its records. All samples are there, but event names, "
                "groups or build ids may be missing.",
                recording->name, file->size);
    }
}

/* See PROLOGUE_MAGIC. */
static void read_prologue(struct recording *recording, struct notes *notes, const struct file_header *header)
{
    u64 start = header->attrs.offset + header->attrs.size;
    struct cursor gap =
        section_cursor(&recording->bytes, (struct file_section){start, header->data.offset - start});
    u64 magic = cursor_u64(&gap);
    u64 bits[COUNT_OF(header->features)];
    for (size_t i = 0; i < COUNT_OF(bits); i++)
        bits[i] = cursor_u64(&gap);
    if (magic == PROLOGUE_MAGIC && !gap.overrun)
        find_features(recording, notes, bits, cursor_offset(&gap));
}

static struct error *read_file_header(struct recording *recording, struct notes *notes,
                                      struct file_header *header)
{
    struct segment *segment = &recording->segments.items[0];
    const struct span *file = &recording->bytes;
    if (header->size < offsetof(struct file_header, features))
        return error_new(ERROR_DAMAGED,
                         "its header is damaged at offset 0x8: it gives its size as %llu bytes",
                         header->size);
    if (file->size < MIN(header->size, sizeof *header))
        return error_new(ERROR_DAMAGED, "its header is cut short at offset %#zx", file->size);
    memcpy(header, file->bytes, MIN(header->size, sizeof *header));
    TRY(read_events(&recording->schema, file, header->attrs, header->attr_size));

    if (header->data.offset > file->size || header->data.offset < offsetof(struct file_header, features))
        return error_new(ERROR_DAMAGED,
                         "its records should start at offset %#llx, and the file has %#zx bytes",
                         header->data.offset, file->size);
    segment->start = header->data.offset;
    read_prologue(recording, notes, header);
    if (header->data.size && header->data.size <= file->size - segment->start) {
        segment->end = segment->start + header->data.size;
        find_features(recording, notes, header->features, segment->end);
        return NULL;
    }
    recording->is_cut_short = true;
    notes_add(notes, NOTE_TRUNCATED, "%s %s at offset %#zx. Every whole record before that is read.",
              recording->name,
              header->data.size ? "is truncated" : "is unfinished, as if its recorder was killed,",
              file->size);
    return NULL;
}

struct error *recording_read_header(struct recording *recording, struct notes *notes)
{
    struct segment *segment = &recording->segments.items[0];
    struct cursor cursor = cursor_over(recording->bytes.bytes, recording->bytes.size, 0);
    struct file_header header = {.magic = cursor_u64(&cursor)};
    if (header.magic != FILE_MAGIC)
        return refuse_foreign(&recording->bytes);
    header.size = cursor_u64(&cursor);
    TRY(cursor_check(&cursor, "its header"));
    if (header.size != PIPE_HEADER_SIZE)
        return read_file_header(recording, notes, &header);

    recording->is_pipe_form = true;
    segment->start = PIPE_HEADER_SIZE;
    return NULL;
}
