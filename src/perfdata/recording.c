#include "perfdata/features/enclosures.h"
#include "perfdata/read/reader.h"

static void reader_deinit(struct reader *reader)
{
    survey_deinit(&reader->survey);
    vector_deinit(&reader->updates);
    output_deinit(&reader->pieces);
}

static struct error *read_contents(struct reader *reader, const char *path)
{
    TRY(archive_split(reader->recording));
    TRY(reader_read_header(reader));
    if (recording_has_feature(reader->recording, FEATURE_DIR_FORMAT))
        TRY(reader_add_thread_files(reader, path));
    TRY(reader_scan(reader));
    return reader_apply_features(reader);
}

struct error *recording_open(const char *path, struct watcher watcher, struct notes *notes,
                             struct recording **recording)
{
    AUTO(recording) opened = NEW(struct recording);
    opened->name = text_copy(text_equal(path, "-") ? "standard input" : path);
    SCOPED(reader) reader = {.recording = opened, .notes = notes, .watcher = watcher};

    TRY(reader_open_input(&reader, path));
    struct error *error = read_contents(&reader, path);
    TRY(error_wrap(segments_check(&opened->segments, error), "cannot read %s", opened->name));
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
