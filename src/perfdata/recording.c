#include "perfdata/recording.h"

#include "perfdata/archive_file.h"
#include "perfdata/read/apply_features.h"
#include "perfdata/read/files.h"
#include "perfdata/read/header.h"
#include "perfdata/read/scan.h"

static struct error *read_contents(struct recording *recording, const char *path, struct watcher watcher,
                                   struct notes *notes)
{
    TRY(archive_split(recording));
    TRY(recording_read_header(recording, notes));
    if (recording_has_feature(recording, FEATURE_DIR_FORMAT))
        TRY(recording_map_thread_files(recording, path));
    SCOPED(postponed_records) postponed = {0};
    TRY(recording_scan(recording, watcher, notes, &postponed));
    return recording_apply_features(recording, &postponed, notes);
}

static struct recorded_binaries binaries_of(const struct recording *recording)
{
    const struct perf_event_attr *attr = &recording->schema.list.events.items[0].attr;
    return (struct recorded_binaries){
        .origin = recording->origin,
        .build_ids = &recording->build_ids,
        .embedded = &recording->embedded,
        .enclosures = {.archived = recording->archived,
                       .recorded = recording->features[FEATURE_COHORT_FILES],
                       .file = recording->segments.items[0].file,
                       .file_name = recording->name},
        .mapping_count = recording->mapping_count,
        .is_simpleperf = recording->is_simpleperf,
        .has_monotonic_times = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC,
    };
}

/* A wait begins before its thread's first sample, or goes on after the last. */
static void take_in_waits(struct recording *recording)
{
    u64 first = recording->first_switch_time;
    if (first && (!recording->first_time || first < recording->first_time))
        recording->first_time = first;
    recording->last_time = MAX(recording->last_time, recording->last_switch_time);
}

struct error *recording_open(const char *path, struct watcher watcher, struct notes *notes,
                             struct recording **recording)
{
    AUTO(recording) opened = NEW(struct recording);
    opened->name = text_copy(text_equal(path, "-") ? "standard input" : path);
    TRY(recording_map_main_file(opened, path));
    struct error *error = read_contents(opened, path, watcher, notes);
    TRY(error_wrap(segments_check(&opened->segments, error), "cannot read %s", opened->name));
    if (event_list_find_off_cpu(&opened->schema.list) != NO_ID)
        take_in_waits(opened);
    opened->binaries = binaries_of(opened);
    *recording = TAKE(opened);
    return NULL;
}

void recording_destroy(struct recording *recording)
{
    FOR_EACH (segment, &recording->segments)
        mapped_file_deinit(&segment->file);
    vector_deinit(&recording->segments);
    time_index_deinit(&recording->index);
    vector_deinit(&recording->build_ids);
    embedded_deinit(&recording->embedded);
    string_table_deinit(&recording->texts);
    schema_deinit(&recording->schema);
    free(recording->name);
    free(recording);
}
