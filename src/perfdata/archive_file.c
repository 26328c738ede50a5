#include "perfdata/archive_file.h"

#include "perfdata/write/encode.h"

#define ARCHIVE_MAGIC 0x524154524f484f43ULL /* "COHORTAR" */

/* The last bytes of an archive. */
struct archive_trailer {
    u64 recording_size;
    u64 magic;
};

void archive_begin(struct output *output, const struct recording *recording)
{
    output_in_pieces(output, recording->bytes.bytes, recording->bytes.size);
    put_u32(output, ENCLOSURES_VERSION);
    u32 number = 0;
    FOR_EACH (segment, &recording->segments) {
        if (!segment->is_thread_file || !segment->file.size)
            continue;
        AUTO_FREE char *key = text_format("%u", number);
        enclosure_put(output, ENCLOSED_RECORDS, key, (struct span){segment->file.bytes, segment->file.size});
        number++;
    }
}

void archive_end(struct output *output, const struct recording *recording)
{
    struct archive_trailer trailer = {recording->bytes.size, ARCHIVE_MAGIC};
    output_bytes(output, &trailer, sizeof trailer);
}

static struct error *check_version(struct cursor enclosures)
{
    u32 version = cursor_u32(&enclosures);
    if (version == ENCLOSURES_VERSION)
        return NULL;
    return error_new(ERROR_UNSUPPORTED_FORMAT,
                     "it is an archive of version %u, and this cohort reads version %d", version,
                     ENCLOSURES_VERSION);
}

struct error *archive_split(struct recording *recording)
{
    struct segment *segment = &recording->segments.items[0];
    const struct mapped_file *file = &segment->file;
    recording->bytes = (struct span){file->bytes, file->size};

    struct archive_trailer trailer;
    if (file->size <= sizeof trailer)
        return NULL;
    size_t trailer_offset = file->size - sizeof trailer;
    memcpy(&trailer, file->bytes + trailer_offset, sizeof trailer);
    if (trailer.magic != ARCHIVE_MAGIC)
        return NULL;
    if (trailer.recording_size > trailer_offset)
        return error_new(ERROR_DAMAGED, "it is an archive whose end, at offset %#zx, is damaged",
                         trailer_offset);

    size_t size = trailer.recording_size;
    segment->end = size;
    recording->bytes.size = size;
    recording->archived = cursor_over(file->bytes + size, trailer_offset - size, size);
    return check_version(recording->archived);
}
