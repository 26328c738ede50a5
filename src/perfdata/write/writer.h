/* Writes a perf.data, to a file or a pipe. Not for use by two threads at once.
 *
 * A file is private to its user and starts as a draft. It takes its name at writer_publish, and only then
 * does an earlier file of that name become NAME.old. From writer_begin on it can be read, however the writer
 * ends. */
#pragma once

#include "perfdata/features/description.h"

struct writer {
    char *path;
    struct draft *draft; /* NULL once it is published, and for what is not a regular file */
    char *old_path;      /* where the draft will move an earlier file */
    int fd;
    bool is_pipe;
    u64 carrier_id; /* of a pipe: the event id that its carried features name, or 0 if it has no ids */
    u64 size;       /* of all that has been written */
    struct file_header header;
    struct output records; /* whole records, waiting for writer_flush: append to it */

    int compression_level;
    struct ZSTD_CCtx_s *compressor;
    u64 plain_size;
};

/* The path "-" is standard output. Links are followed; a descriptor, device or FIFO gets the pipe form. A
 * level of 0 leaves the records as they are. */
MUST_CHECK struct error *writer_open(const char *path, int compression_level, struct writer **writer);

/* Where the recording that a new one at `path` has replaced is kept. The caller frees it. */
ALLOCATES char *writer_old_path(const char *path);

/* Removes a draft that was never published. */
void writer_destroy(struct writer *writer);
DEFINE_AUTO(writer)

MUST_CHECK struct error *writer_begin(struct writer *writer, const struct schema *schema,
                                      struct description *description);
MUST_CHECK struct error *writer_publish(struct writer *writer);

/* Writes the waiting records. With `ends_round`, no later record will be older than those of the round
 * before. */
MUST_CHECK struct error *writer_flush(struct writer *writer, bool ends_round);

/* Writes the description once more, as it may have grown, and marks the file as whole. */
MUST_CHECK struct error *writer_finish(struct writer *writer, struct description *description);
