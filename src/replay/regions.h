/* The regions that a program marked, as a recording keeps them: for each thread, the samples at which it was
 * in other regions than at its sample before. docs/formats.md has the layout. */
#pragma once

#include "base/containers/string_table.h"
#include "base/cursor.h"
#include "base/io/output.h"
#include "perfdata/recording.h"

/* A path names the regions that a thread is in, outermost first, as in "steady/parse". */
#define REGION_SEPARATOR "/"
#define OUTSIDE_REGIONS "[none]"

/* Whether a name, or a run of names, is a whole part of a path. */
bool region_path_has(const char *path, const char *name);

/* Zero has no changes. For one thread. */
struct region_writer {
    struct string_table paths;
    struct output changes;
};

/* `path` is "" outside all regions. */
void region_writer_add(struct region_writer *writer, u32 tid, u64 time, const char *path);

/* Appends the body of the enclosure. */
void region_writer_finish(const struct region_writer *writer, struct output *body);
void region_writer_deinit(struct region_writer *writer);

/* An empty span if the program marked none. */
static inline struct span recording_regions(const struct recording *recording)
{
    return enclosure_find(&recording->binaries.enclosures, ENCLOSED_REGIONS, "");
}

struct stored_change {
    u32 tid;
    u32 path;
    u64 time;
};

/* It copies what it needs from the recording. Any thread may ask. Zero is the empty one. */
struct region_index {
    struct text_list paths;
    VECTOR(struct stored_change) changes; /* by thread and time */
};

MUST_CHECK struct error *region_index_init(struct region_index *index, struct span stored);
void region_index_deinit(struct region_index *index);

/* The path of a sample, or NULL if that was outside all regions. */
const char *region_index_find(const struct region_index *index, u32 tid, u64 time);

/* Whether any sample is within a region of that name. */
bool region_index_has(const struct region_index *index, const char *name);
