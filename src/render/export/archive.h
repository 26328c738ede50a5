/* A recording with all that it takes to report and annotate it on another machine. These add to an output
 * between archive_begin and archive_end. */
#pragma once

#include "views/annotation.h"

struct archive {
    struct output *output;
    struct id_map binaries;        /* that have been looked at */
    struct string_table part_keys; /* of the parts of DWARF that are in it */
    u32 binary_count;
    u32 source_count;
    const struct binary *changed; /* one whose file changed while it was copied, or NULL */
};

static inline void archive_deinit(struct archive *archive)
{
    id_map_deinit(&archive->binaries);
    string_table_deinit(&archive->part_keys);
}

/* An error if a binary changed while it was being copied. */
MUST_CHECK struct error *archive_check(const struct archive *archive);

/* Encloses the files of each binary that a profile has a place in, unless that has been done. */
void archive_add_binaries(struct archive *archive, const struct profile *profile);

/* Encloses the sources of each function that has samples of its own. */
void archive_add_sources(struct archive *archive, const struct profile *profile,
                         const struct annotation_settings *annotating, struct notes *notes);
