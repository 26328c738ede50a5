/* A reader: a replay that goes on, a few records at a time, whenever the caller wants another sample. */
#include "library/reading/module.h"
#include "library/reading/samples.h"
#include "perfdata/stat/stat_file.h"
#include "replay/replay.h"

/* Enough for the cost of entering and leaving the library not to show. */
enum { SAMPLES_AT_ONCE = 256 };

/* No release will have options of this size, so a larger one was never set. */
enum { LARGEST_OPTIONS = 1024 };

struct cohort_reader {
    struct recording *recording;
    char *symfs;
    struct binary_set *binaries;
    struct replay *replay;
    struct record_stream *stream;
    struct record_span span;
    struct sample_queue queue;
    bool maps_files;
    struct error *failure; /* which comes after the samples that wait */
    bool has_ended;
    bool is_abandoned; /* memory ran out in the middle of a change */

    struct notes notes;
    struct arena public_texts;
    const struct cohort_note *const *public_notes;
};

static void cohort_reader_destroy(struct cohort_reader *reader)
{
    if (reader->replay)
        sample_queue_deinit(&reader->queue);
    record_stream_cleanup(&reader->stream);
    replay_cleanup(&reader->replay);
    binary_set_cleanup(&reader->binaries);
    recording_cleanup(&reader->recording);
    error_cleanup(&reader->failure);
    notes_deinit(&reader->notes);
    arena_deinit(&reader->public_texts);
    free(reader->symfs);
    free(reader);
}

DEFINE_AUTO(cohort_reader)

/* A caller of a later release may pass a larger struct, as long as it asks for nothing by the new members. */
static struct error *take_options(const struct cohort_reader_options *given,
                                  struct cohort_reader_options *options)
{
    *options = (struct cohort_reader_options){0};
    if (!given)
        return NULL;
    if (given->size < sizeof *options || given->size > LARGEST_OPTIONS)
        return error_new(ERROR_BAD_VALUE, "the options' size is %zu, and should be their sizeof",
                         given->size);
    *options = *given;
    bool asks_for_more = options->flags & ~(u64)(COHORT_WITH_LINES | COHORT_MANGLED_NAMES | COHORT_MAP_FILES);
    for (size_t i = sizeof *options; i < given->size; i++)
        asks_for_more |= ((const u8 *)given)[i] != 0;
    if (asks_for_more)
        return error_new(ERROR_UNKNOWN_OPTION,
                         "libcohort " COHORT_VERSION " does not have one of these options");
    if (options->symfs && access(options->symfs, R_OK) != 0)
        return error_from_errno(errno, "symfs: cannot read %s", options->symfs);
    return NULL;
}

static void start_replay(struct cohort_reader *reader, u64 flags)
{
    const struct recording *recording = reader->recording;
    reader->binaries =
        binary_set_create(&(struct symbol_settings){.symfs = reader->symfs}, &recording->binaries);
    reader->replay = replay_create_for(recording, reader->binaries, (struct replay_settings){0});
    struct naming naming = {.demangles = !(flags & COHORT_MANGLED_NAMES),
                            .with_inlines = fields_have_stack(schema_sample_fields(&recording->schema)),
                            .with_lines = flags & COHORT_WITH_LINES};
    sample_queue_init(&reader->queue, &replay_events(reader->replay)->list, reader->binaries, naming);
    replay_add_consumer(reader->replay,
                        (struct consumer){.context = &reader->queue, .take_sample = sample_queue_add});
    reader->stream = recording_stream(recording);
}

struct opening {
    const char *path;
    const struct cohort_reader_options *options;
    struct cohort_reader **reader;
};

static struct error *open_recording(void *argument)
{
    struct opening *opening = argument;
    struct cohort_reader_options options;
    TRY(take_options(opening->options, &options));
    if (!opening->path)
        return error_new(ERROR_BAD_VALUE, "the recording's path is NULL");
    AUTO(cohort_reader) reader = NEW(struct cohort_reader);
    reader->symfs = text_copy(options.symfs);
    reader->maps_files = options.flags & COHORT_MAP_FILES;
    mapped_files_set_copying(!reader->maps_files);
    TRY(recording_open(opening->path, (struct watcher){0}, &reader->notes, &reader->recording));
    if (recording_is_of_counts(reader->recording))
        return error_hint(error_new(ERROR_WRONG_KIND, "%s holds counts, not samples", opening->path),
                          "Read it with 'cohort stat report'.");
    start_replay(reader, options.flags);
    reader->public_notes = public_notes(&reader->public_texts, &reader->notes);
    *opening->reader = TAKE(reader);
    return NULL;
}

static struct cohort_error *open_reader(const char *path, const struct cohort_reader_options *options,
                                        struct cohort_reader **reader)
{
    return guard_run(open_recording, &(struct opening){path, options, reader});
}

static void explain(struct cohort_reader *reader)
{
    const struct stream_summary *summary = replay_summary(reader->replay);
    sample_counts_explain(&summary->counts, &reader->notes);
    stream_summary_explain(summary, reader->queue.events, &reader->notes);
    sample_queue_explain(&reader->queue, &reader->notes);
    reader->public_notes = public_notes(&reader->public_texts, &reader->notes);
}

static struct error *replay_some_records(struct cohort_reader *reader)
{
    struct record record;
    while (reader->queue.waiting.count < SAMPLES_AT_ONCE) {
        if (!record_stream_next(reader->stream, &reader->span, &record)) {
            reader->has_ended = true;
            return replay_finish(reader->replay, reader->recording);
        }
        TRY(replay_record(reader->replay, &record));
    }
    return NULL;
}

static struct error *fill_queue(void *argument)
{
    struct cohort_reader *reader = argument;
    mapped_files_set_copying(!reader->maps_files);
    if (!reader->has_ended) {
        struct error *error = segments_check(&reader->recording->segments, replay_some_records(reader));
        reader->failure = error_wrap(error, "cannot read %s", reader->recording->name);
        reader->has_ended |= error != NULL;
        if (reader->has_ended)
            explain(reader);
    }
    return reader->queue.waiting.count ? NULL : TAKE(reader->failure);
}

static struct cohort_error *next_sample(struct cohort_reader *reader, const struct cohort_sample **sample)
{
    if (reader->is_abandoned)
        return public_error_of_memory();
    *sample = sample_queue_take(&reader->queue);
    if (*sample)
        return NULL;
    struct cohort_error *error = guard_run(fill_queue, reader);
    reader->is_abandoned = public_error_is_of_memory(error);
    if (!error)
        *sample = sample_queue_take(&reader->queue);
    return error;
}

static const struct cohort_note *const *notes_of(const struct cohort_reader *reader)
{
    return reader->public_notes;
}

static struct error *destroy_reader(void *argument)
{
    struct cohort_reader *reader = argument;
    /* The recording never changes, and is most of the memory. The rest cannot be trusted to come apart. */
    if (reader->is_abandoned)
        recording_destroy(reader->recording);
    else
        cohort_reader_destroy(reader);
    return NULL;
}

/* Only the error that needs no freeing can come of it. */
static void close_reader(struct cohort_reader *reader)
{
    struct cohort_error *error = guard_run(destroy_reader, reader);
    (void)error;
}

const struct reader_module cohort_reader_module = {open_reader, next_sample, notes_of, close_reader};
