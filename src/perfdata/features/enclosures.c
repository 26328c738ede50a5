#include "perfdata/features/enclosures.h"

#include "base/text.h"

enum { ENCLOSURES_VERSION = 1 };

#define ARCHIVE_MAGIC 0x524154524f484f43ULL /* "COHORTAR" */

/* The last bytes of an archive. */
struct archive_trailer {
    u64 recording_size, magic;
};

/* In pieces, so that an output to a file never holds all of a large one. */
static void put_bytes(struct output *output, struct span bytes)
{
    enum { PIECE = 1 << 20 };
    for (size_t done = 0; done < bytes.size && !output->errnum; done += PIECE)
        output_bytes(output, bytes.bytes + done, MIN(bytes.size - done, PIECE));
}

void enclosure_put(struct output *output, enum enclosure_kind kind, const char *key, struct span bytes)
{
    put_u32(output, kind);
    output_bytes(output, key, strlen(key) + 1);
    put_u64(output, bytes.size);
    put_bytes(output, bytes);
}

struct output *description_enclosures(struct description *description)
{
    struct output *body = description_body(description, FEATURE_COHORT_FILES);
    if (!body->size)
        put_u32(body, ENCLOSURES_VERSION);
    return body;
}

static struct span find_in(struct cursor list, enum enclosure_kind kind, const char *key)
{
    for (bool is_known = cursor_left(&list) && cursor_u32(&list) == ENCLOSURES_VERSION;
         is_known && cursor_left(&list);) {
        bool found = cursor_u32(&list) == kind;
        found &= text_equal(cursor_text(&list), key);
        struct span bytes = cursor_span(&list, cursor_u64(&list));
        if (found)
            return bytes;
    }
    return (struct span){0};
}

struct span enclosure_find(const struct recording *recording, enum enclosure_kind kind, const char *key)
{
    struct span found = recording ? find_in(recording->archived, kind, key) : (struct span){0};
    return found.size || !recording ? found : find_in(recording->features[FEATURE_COHORT_FILES], kind, key);
}

void archive_begin(struct output *output, const struct recording *recording)
{
    put_bytes(output, recording->bytes);
    put_u32(output, ENCLOSURES_VERSION);
    u32 number = 0;
    FOR_EACH (segment, &recording->segments) {
        AUTO_FREE char *key = text_format("%u", number);
        if (!segment->is_thread_file || !segment->file.size)
            continue;
        enclosure_put(output, ENCLOSED_RECORDS, key, (struct span){segment->file.bytes, segment->file.size});
        number++;
    }
}

void archive_end(struct output *output, const struct recording *recording)
{
    output_bytes(output, &(struct archive_trailer){recording->bytes.size, ARCHIVE_MAGIC},
                 sizeof(struct archive_trailer));
}

struct error *archive_split(struct recording *recording)
{
    struct segment *whole = recording->segments.items;
    struct archive_trailer trailer = {0};
    recording->bytes = (struct span){whole->file.bytes, whole->file.size};
    size_t end = whole->file.size - sizeof trailer;
    if (whole->file.size > sizeof trailer)
        memcpy(&trailer, whole->file.bytes + end, sizeof trailer);
    if (trailer.magic != ARCHIVE_MAGIC)
        return NULL;
    if (trailer.recording_size > end)
        return error_new(ERROR_DAMAGED, "it is an archive whose end, at offset %#zx, is damaged", end);
    whole->end = recording->bytes.size = trailer.recording_size;
    recording->archived = cursor_over(whole->file.bytes + whole->end, end - whole->end, whole->end);
    struct cursor peek = recording->archived;
    u32 version = cursor_u32(&peek);
    return version == ENCLOSURES_VERSION
               ? NULL
               : error_new(ERROR_UNSUPPORTED_FORMAT,
                           "it is an archive of version %u, and this cohort reads version %d", version,
                           ENCLOSURES_VERSION);
}
