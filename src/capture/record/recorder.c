#include "capture/record/recorder.h"

#include "base/clock.h"
#include "base/io/destination.h"
#include "base/threads/parallel.h"
#include "capture/jit/watch.h"
#include "capture/open/synthesis.h"
#include "capture/record/command_lines.h"
#include "capture/record/flight_window.h"
#include "capture/record/open_waits.h"
#include "capture/record/own_samples.h"
#include "capture/record/preserver.h"
#include "capture/record/region_watch.h"
#include "capture/record/sample_encoder.h"
#include "capture/record/unwinders.h"
#include "host/time_namespace.h"
#include "perfdata/features/enclosures.h"
#include "perfdata/features/metrics.h"
#include "perfdata/rounds.h"
#include "perfdata/write/writer.h"
#include "replay/replay.h"

struct recorder {
    struct recorder_settings settings;
    const struct schema *live; /* borrowed */
    struct schema stored;      /* what the file says, which describes the samples as they are written */
    struct round_sorter sorter;
    struct binary_set *binaries;
    struct preserver preserver;
    struct jit_watch *jit_watch;
    struct replay *replay;
    struct unwinders *unwinders;   /* NULL where this thread reads all stacks */
    struct unwound_record at_hand; /* what they have made of the record that is being replayed; or zero */
    struct sample_encoder encoder;
    bool carries_waits; /* from one file to the next */
    struct open_waits open_waits;
    struct command_lines command_lines;
    struct region_watch regions;
    u64 samples;            /* in all files */
    u64 earlier_bytes;      /* of the files that are finished */
    struct text_list paths; /* of the files that are finished */
    size_t removed_files;   /* the first so many of those */
    u32 own_pid;
    atomic_bool is_full;
    bool is_finishing;

    /* In a flight recording, records reach the replay only as they leave the window. Those that overflow it
     * are forgotten, but for what they tell of tasks and mappings. So the replay always knows the tasks as
     * they were when the window begins, which is what a snapshot opens with. */
    struct flight_window window;
    bool is_forgetting;
    bool has_missed_snapshot;

    /* Of the file that is being written. */
    struct writer *writer;
    struct description description;
    VECTOR(bool) is_listed; /* by binary */
    u64 first_time;
    u64 last_time;
    u64 opened_at;
};

/* As perf names the files of --switch-output: with the date to a hundredth of a second. */
static char *dated_path(const char *path, u64 hundredths)
{
    time_t seconds = (time_t)(hundredths / 100);
    char date[32];
    strftime(date, sizeof date, "%Y%m%d%H%M%S", localtime_r(&seconds, &(struct tm){0}));
    return text_format("%s.%s%02llu", path, date, hundredths % 100);
}

static bool has_dated_paths(const struct recorder_settings *settings)
{
    return settings->dates_path || switch_is_wanted(settings->switching);
}

/* A file has this name from its start, unlike in perf: scripts wait for it before they send SIGUSR2. */
static char *next_dated_path(const struct recorder *recorder)
{
    for (u64 hundredths = clock_ns(CLOCK_REALTIME) / (10 * NS_PER_MS);; hundredths++) {
        AUTO_FREE char *path = dated_path(recorder->settings.path, hundredths);
        bool is_taken = access(path, F_OK) == 0 ||
                        (recorder->paths.count && text_equal(path, *vector_last(&recorder->paths)));
        if (!is_taken)
            return TAKE(path);
    }
}

static struct error *open_file(struct recorder *recorder, bool is_dated)
{
    AUTO_FREE char *path = is_dated ? next_dated_path(recorder) : text_copy(recorder->settings.path);
    recorder->opened_at = monotonic_ns();
    return writer_open(path, (int)recorder->settings.compression_level, &recorder->writer);
}

/* The files are named after the path, which for /dev/stdout or /dev/null would put them in /dev. */
static struct error *check_dated_path(const char *path, const char *option)
{
    SCOPED(destination) destination = {0};
    if (!succeeded(destination_init(&destination, path)))
        return NULL; /* opening the first file will tell */
    if (destination.kind == DESTINATION_FILE || S_ISDIR(destination.status.st_mode))
        return NULL;
    return error_new(ERROR_CONFLICTING_OPTIONS, "%s makes files, so it cannot go with -o %s", option, path);
}

struct error *recorder_create(const struct recorder_settings *settings, struct recorder **recorder)
{
    AUTO(recorder) created = NEW(struct recorder);
    command_lines_init(&created->command_lines);
    created->settings = *settings;
    created->regions.channel = settings->regions;
    created->preserver.caches = settings->caches;
    created->encoder.unwinds = settings->unwinds;
    created->own_pid = (u32)getpid();
    if (has_dated_paths(settings))
        TRY(check_dated_path(settings->path,
                             settings->dates_path ? "--timestamp-filename" : "--switch-output"));
    TRY(open_file(created, has_dated_paths(settings)));
    created->is_forgetting = settings->overwrites;
    *recorder = TAKE(created);
    return NULL;
}

static void forget_file(struct recorder *recorder)
{
    writer_cleanup(&recorder->writer);
    recorder->writer = NULL;
    description_deinit(&recorder->description);
    vector_deinit(&recorder->is_listed);
    sample_encoder_restart(&recorder->encoder);
    recorder->first_time = 0;
}

void recorder_destroy(struct recorder *recorder)
{
    forget_file(recorder);
    sample_encoder_deinit(&recorder->encoder);
    open_waits_deinit(&recorder->open_waits);
    command_lines_deinit(&recorder->command_lines);
    region_watch_deinit(&recorder->regions);
    unwinders_cleanup(&recorder->unwinders);
    replay_cleanup(&recorder->replay);
    jit_watch_cleanup(&recorder->jit_watch);
    preserver_deinit(&recorder->preserver);
    binary_set_cleanup(&recorder->binaries);
    round_sorter_deinit(&recorder->sorter);
    flight_window_deinit(&recorder->window);
    schema_deinit(&recorder->stored);
    text_list_deinit(&recorder->paths);
    free(recorder);
}

/* Puts a binary into the file's table of build ids, and preserves it. */
static void list_binary(struct recorder *recorder, u32 id)
{
    vector_cover(&recorder->is_listed, id);
    if (recorder->is_listed.items[id])
        return;
    recorder->is_listed.items[id] = true;
    if (recorder->settings.omits_build_ids)
        return;
    struct binary *binary = recorder->binaries->items[id];
    bool is_in_mapping = binary->build_id.size && !binary_is_of_kernel(binary);
    struct build_id_record entry = {
        .pid = NO_ID, .build_id = preserver_keep(&recorder->preserver, binary), .path = binary->path};
    if (!entry.build_id.size)
        return;
    u16 mode = binary_is_of_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    encode_build_id(description_body(&recorder->description, FEATURE_BUILD_ID), 0, &entry, mode);
    /* A pipe has no table at its end. */
    if (!is_in_mapping && recorder->writer->is_pipe)
        encode_build_id(&recorder->writer->records, RECORD_HEADER_BUILD_ID, &entry, mode);
}

static void list_binaries_of_stack(struct recorder *recorder, const struct stream_sample *sample,
                                   const struct stack *stack)
{
    struct mapping_cache cache = {0};
    FOR_EACH (frame, stack) {
        u32 binary = location_near(&cache, sample->tasks, sample->thread, frame->mode, frame->address).binary;
        if (UNLIKELY(binary >= recorder->is_listed.count || !recorder->is_listed.items[binary]))
            list_binary(recorder, binary);
    }
}

static void list_binaries_of_branches(struct recorder *recorder, const struct stream_sample *sample)
{
    struct words branches = sample->data->tail.branches;
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        list_binary(recorder, sample_branch_end(sample, branch.from).binary);
        list_binary(recorder, sample_branch_end(sample, branch.to).binary);
    }
}

static bool has_reached_limit(const struct recorder *recorder)
{
    const struct writer *writer = recorder->writer;
    u64 waiting = writer->compressor ? 0 : writer->records.size;
    u64 limit = recorder->settings.size_limit;
    return limit && recorder->earlier_bytes + writer->size + waiting >= limit;
}

static struct error *write_sample(void *context, const struct stream_sample *sample)
{
    struct recorder *recorder = context;
    if (recorder->is_forgetting)
        return NULL;
    if (sample->data->pid == recorder->own_pid &&
        event_excludes_own_samples(&recorder->live->list.events.items[sample->event]))
        return NULL;
    if (has_reached_limit(recorder))
        recorder->is_full = true;
    if (recorder->is_full)
        return NULL;
    recorder->samples++;
    if (!recorder->first_time)
        recorder->first_time = sample->data->time;
    recorder->last_time = sample->data->time;
    region_watch_take_sample(&recorder->regions, sample->data->tid, sample->data->time);

    list_binary(recorder, sample_location(sample).binary);
    const struct unwound_record *unwound = &recorder->at_hand;
    const struct stack *stack = unwound->stack ? unwound->stack : sample_stack(sample);
    list_binaries_of_stack(recorder, sample, unwound->stack ? unwound->digest : stack);
    list_binaries_of_branches(recorder, sample);
    struct output *records = &recorder->writer->records;
    size_t start = records->size;
    sample_encoder_put(&recorder->encoder, sample, stack, records);
    if (recorder->carries_waits)
        open_waits_take_sample(&recorder->open_waits, &recorder->stored, sample->event, sample->data,
                               (struct span){(const u8 *)records->bytes + start, records->size - start});
    return NULL;
}

static void notice_end_of_thread(struct recorder *recorder, const struct record *record)
{
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    if (!is_exec && record->type != PERF_RECORD_EXIT)
        return;
    struct sample identity;
    sample_decode_trailer(schema_layout_of(recorder->live, record), record, &identity);
    region_watch_end_thread(&recorder->regions, identity.tid, identity.time);
}

static bool is_of_totals(const struct record *record)
{
    return record->type == PERF_RECORD_READ && load_u64(record->bytes + RECORD_HEADER_SIZE) == TASK_OF_TOTALS;
}

static struct error *write_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct recorder *recorder = context;
    if (recorder->is_forgetting)
        return NULL;
    struct output *records = &recorder->writer->records;
    size_t start = records->size;
    output_bytes(records, record->bytes, record->size);
    notice_end_of_thread(recorder, record);
    if (recorder->carries_waits)
        open_waits_take_record(&recorder->open_waits, recorder->live, record);

    bool has_parts = switch_is_wanted(recorder->settings.switching) || recorder->settings.overwrites;
    /* The kernel may tell of a loss in another file than the one that has it from the events' counts. */
    bool counts_losses = recorder->live->formats.items[0].layout.read_format & PERF_FORMAT_LOST;
    if (record->type == PERF_RECORD_LOST && counts_losses && has_parts) {
        size_t place_of_count = start + RECORD_HEADER_SIZE + sizeof(u64);
        memset(records->bytes + place_of_count, 0, sizeof(u64));
    }
    /* Totals along the way fit the samples of no one file. Without their task they still end the waits. */
    if (is_of_totals(record) && !recorder->is_finishing && has_parts)
        memset(records->bytes + start + RECORD_HEADER_SIZE, 0, sizeof TASK_OF_TOTALS);
    return NULL;
}

static struct error *plan_stored_schema(struct recorder *recorder)
{
    TRY(schema_init_from(&recorder->stored, &recorder->live->list));
    for (u32 i = 0; i < schema_event_count(recorder->live); i++) {
        struct perf_event_attr *attr = &recorder->stored.list.events.items[i].attr;
        /* The encoder adds up the values of all threads. */
        if (attr->sample_type & PERF_SAMPLE_READ)
            attr->inherit = 0;
        if (recorder->settings.unwinds && (attr->sample_type & PERF_SAMPLE_STACK_USER)) {
            attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
            attr->sample_regs_user = attr->sample_stack_user = attr->exclude_callchain_user = 0;
        }
        FOR_EACH (id, &recorder->live->formats.items[i].ids)
            schema_add_id(&recorder->stored, i, *id);
    }
    return NULL;
}

/* The feature that says so makes perf report count branches, which is not what LBR call stacks are for. */
static bool has_plain_branches(const struct event_list *list)
{
    FOR_EACH (event, &list->events)
        if ((event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
            !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
            return true;
    return false;
}

static struct error *begin_file(struct recorder *recorder)
{
    describe_machine(&recorder->description, recorder->settings.command_line);
    TRY(describe_events(&recorder->description, &recorder->stored));
    describe_metrics(&recorder->description, recorder->settings.metrics);
    describe_labels(&recorder->description, recorder->settings.labels);
    if (recorder->settings.switching.on_part)
        description_set(&recorder->description, "part", "1");
    const struct perf_event_attr *first = &recorder->live->list.events.items[0].attr;
    if (first->use_clockid)
        describe_clock(&recorder->description, first->clockid);
    if (recorder->settings.reads_interpreters)
        enclosure_put(description_enclosures(&recorder->description), ENCLOSED_OPTION, "runtimes",
                      (struct span){&(u8){1}, sizeof(u8)});
    if (has_plain_branches(&recorder->live->list))
        description_body(&recorder->description, FEATURE_BRANCH_STACK);
    return writer_begin(recorder->writer, &recorder->stored, &recorder->description);
}

/* An interpreter's frames are read as each stack is, and a flight recording reads few stacks. */
static bool can_share_unwinding(const struct recorder *recorder)
{
    const struct recorder_settings *settings = &recorder->settings;
    bool copies_stacks = schema_sample_fields(recorder->live) & PERF_SAMPLE_STACK_USER;
    size_t most_threads = settings->unwinding_threads ? settings->unwinding_threads : parallel_width();
    return copies_stacks && most_threads > 1 && !settings->reads_interpreters && !settings->overwrites;
}

struct error *recorder_begin(struct recorder *recorder, const struct schema *live, bool follows_tasks)
{
    recorder->live = recorder->sorter.schema = live;
    recorder->carries_waits =
        switch_is_wanted(recorder->settings.switching) && event_list_find_off_cpu(&live->list) != NO_ID;
    bool reads_only_build_ids = !recorder->settings.caches && !recorder->settings.unwinds;
    struct symbol_settings symbols = {.reads_only_build_ids = reads_only_build_ids,
                                      .for_runtimes = recorder->settings.reads_interpreters};
    recorder->binaries = binary_set_create(&symbols, NULL);
    struct jit_watch_settings watching = {&live->list.events.items[0].attr,
                                          recorder->settings.removes_litter};
    recorder->jit_watch = jit_watch_create(recorder->binaries, watching);
    struct replay_settings settings = {.holds_nothing = true,
                                       .takes_rough_stacks = true,
                                       .follows_tasks = follows_tasks,
                                       .reads_interpreters = recorder->settings.reads_interpreters};
    recorder->replay = replay_create(live, recorder->binaries, settings);
    replay_add_consumer(recorder->replay, (struct consumer){recorder, write_sample, write_record});
    struct unwinders_settings unwinding = {.replay = settings,
                                           .count = recorder->settings.unwinding_threads,
                                           .keeps_copies = !recorder->settings.unwinds};
    if (can_share_unwinding(recorder))
        recorder->unwinders = unwinders_create(live, recorder->binaries, unwinding);
    TRY(plan_stored_schema(recorder));
    return recorder->settings.overwrites ? NULL : begin_file(recorder);
}

void recorder_limit_window(struct recorder *recorder, size_t bytes)
{
    recorder->window = (struct flight_window){.limit = bytes, .exit = replay_sink(recorder->replay)};
}

struct error *recorder_publish(struct recorder *recorder)
{
    return recorder->settings.overwrites ? NULL : writer_publish(recorder->writer);
}

bool recorder_writes_to_pipe(const struct recorder *recorder)
{
    return recorder->writer->is_pipe;
}

bool recorder_is_full(const struct recorder *recorder)
{
    return recorder->is_full;
}

/* One that the user has taken away meanwhile is no loss. */
static void remove_oldest_files(struct recorder *recorder)
{
    u32 most = recorder->settings.switching.most_files;
    while (most && recorder->paths.count - recorder->removed_files > most)
        unlink(recorder->paths.items[recorder->removed_files++]);
}

static struct error *finish_file(struct recorder *recorder)
{
    for (u32 i = 0; recorder->settings.all_build_ids && i < recorder->binaries->count; i++)
        list_binary(recorder, i);
    preserver_mark_overwritten(&recorder->preserver, &recorder->description);
    jit_watch_enclose(recorder->jit_watch, &recorder->description);
    command_lines_enclose(&recorder->command_lines, &recorder->description);
    region_watch_enclose(&recorder->regions, &recorder->description);
    struct output *times = description_body(&recorder->description, FEATURE_SAMPLE_TIME);
    put_u64(times, recorder->first_time);
    put_u64(times, recorder->last_time);
    TRY(writer_finish(recorder->writer, &recorder->description));
    if (recorder->settings.take_file) {
        /* There may be no end to them. */
        text_list_deinit(&recorder->paths);
        recorder->settings.take_file(recorder->settings.file_taker, recorder->writer->path);
    }
    text_list_add(&recorder->paths, recorder->writer->path);
    recorder->earlier_bytes += recorder->writer->size;
    remove_oldest_files(recorder);
    forget_file(recorder);
    return NULL;
}

static struct error *begin_file_midway(struct recorder *recorder)
{
    TRY(begin_file(recorder));
    const struct tasks *tasks = replay_tasks(recorder->replay);
    synthesize_tasks(&recorder->writer->records, &recorder->live->formats.items[0].layout, tasks);
    synthesize_containers(&recorder->writer->records, recorder->live, tasks);
    return NULL;
}

static struct error *write_window(struct recorder *recorder)
{
    TRY(begin_file_midway(recorder));
    recorder->is_forgetting = false;
    return flight_window_empty(&recorder->window);
}

/* It gets its name only when it is whole. The file that was opened at the start waits for the end. */
static struct error *write_snapshot(struct recorder *recorder)
{
    if (!succeeded(check_dated_path(recorder->settings.path, "--overwrite"))) {
        recorder->has_missed_snapshot = true;
        return NULL;
    }
    AUTO(writer) last_file = TAKE(recorder->writer);
    TRY(open_file(recorder, true));
    TRY(write_window(recorder));
    TRY(finish_file(recorder));
    recorder->is_forgetting = true;
    recorder->writer = TAKE(last_file);
    return NULL;
}

/* A dated file has the date at which it is written. */
static struct error *write_last_window(struct recorder *recorder)
{
    if (has_dated_paths(&recorder->settings)) {
        forget_file(recorder);
        TRY(open_file(recorder, true));
    }
    return write_window(recorder);
}

static struct error *switch_file(struct recorder *recorder)
{
    /* The stacks of the waits that go on lie in these. */
    SCOPED(id_list) listed = {0};
    for (u32 i = 0; recorder->carries_waits && i < recorder->is_listed.count; i++)
        if (recorder->is_listed.items[i])
            vector_push(&listed, i);
    TRY(finish_file(recorder));
    TRY(open_file(recorder, true));
    TRY(begin_file_midway(recorder));
    FOR_EACH (binary, &listed)
        list_binary(recorder, *binary);
    open_waits_put(&recorder->open_waits, &recorder->stored, &recorder->writer->records);
    TRY(writer_flush(recorder->writer, true));
    return writer_publish(recorder->writer);
}

/* In nanoseconds since 1970. It is now for a record with no time, or one by a clock that cannot be read. */
static u64 date_of(const struct recorder *recorder, const struct record *record)
{
    const struct perf_event_attr *attr = &recorder->live->list.events.items[0].attr;
    u64 time = schema_time_of(recorder->live, record, 0);
    u64 now = time && attr->use_clockid ? sample_clock_ns(attr->clockid) : 0;
    u64 age = now - MIN(now, time);
    return clock_ns(CLOCK_REALTIME) - age;
}

/* Ahead of the ordering, which would delay it by a round. */
static struct error *hold_binary(void *context, const struct record *record)
{
    struct recorder *recorder = context;
    struct mmap_record mmap;
    if (record->type != PERF_RECORD_MMAP2 || (record->misc & PERF_RECORD_MISC_MMAP_DATA))
        return NULL;
    TRY(record_decode_mmap(record, &mmap));
    size_t known = recorder->binaries->count;
    u64 offset;
    struct binary *binary = binary_set_add(recorder->binaries, &mmap, MAPPED_BY_PROCESS, &offset);
    if (binary->id == known)
        preserver_hold(&recorder->preserver, binary, date_of(recorder, record));
    return NULL;
}

static struct error *replay_batch(struct recorder *recorder, struct record_batch batch)
{
    if (recorder->settings.overwrites)
        return record_batch_visit(batch, flight_window_sink(&recorder->window));
    if (!recorder->unwinders)
        return record_batch_visit(batch, replay_sink(recorder->replay));
    TRY(unwinders_run(recorder->unwinders, batch));
    for (size_t i = 0; i < batch.count; i++) {
        recorder->at_hand = unwinders_record_at(recorder->unwinders, i);
        struct error *error = replay_record(recorder->replay, &recorder->at_hand.record);
        recorder->at_hand = (struct unwound_record){0};
        TRY(error);
    }
    return NULL;
}

/* The side-band records are those of the newest round, and the batch is what that round has let go. */
static struct error *take_records(struct recorder *recorder, const struct output *side_band,
                                  struct record_batch batch)
{
    TRY(records_visit(side_band, (struct record_sink){recorder, hold_binary}));
    TRY(jit_watch_take_round(recorder->jit_watch, side_band));
    region_watch_look(&recorder->regions);
    return replay_batch(recorder, batch);
}

static struct error *write_round(struct recorder *recorder, struct round *round)
{
    SCOPED(output) side_band = {0};
    struct record_batch batch = round_sorter_begin_round(&recorder->sorter, round, &side_band);
    struct error *error = take_records(recorder, &side_band, batch);
    round_sorter_end_round(&recorder->sorter, round);
    TRY(error);
    if (recorder->settings.overwrites || recorder->writer->records.size < recorder->settings.least_write)
        return NULL;
    return writer_flush(recorder->writer, true);
}

struct error *recorder_read_command_lines(struct recorder *recorder, struct round *round)
{
    return recorder->settings.keeps_command_lines ? command_lines_take_round(&recorder->command_lines, round)
                                                  : NULL;
}

struct error *recorder_add_round(struct recorder *recorder, struct round *round, bool switches)
{
    struct switch_request when = recorder->settings.switching;
    u64 start = monotonic_ns();
    TRY(write_round(recorder, round));
    if (recorder->unwinders)
        unwinders_note_work(recorder->unwinders, start);
    switches |= when.bytes && recorder->first_time && recorder->writer->size >= when.bytes;
    switches |= when.nanoseconds && monotonic_ns() - recorder->opened_at >= when.nanoseconds;
    if (!switches || recorder->is_full)
        return NULL;
    return recorder->settings.overwrites ? write_snapshot(recorder) : switch_file(recorder);
}

/* The totals pass by the replay, for which they would end the waits that go on. */
struct error *recorder_end_part(struct recorder *recorder, const struct output *totals)
{
    output_bytes(&recorder->writer->records, totals->bytes, totals->size);
    return switch_file(recorder);
}

void recorder_enclose(struct recorder *recorder, enum enclosure_kind kind, struct span bytes)
{
    enclosure_put(description_enclosures(&recorder->description), kind, "", bytes);
}

struct error *recorder_finish(struct recorder *recorder, const struct output *totals, struct ending ending)
{
    if (recorder->is_full)
        ending = (struct ending){ENDING_FULL, 0};
    SCOPED(round) nothing = {0};
    TRY(write_round(recorder, &nothing));
    if (recorder->settings.overwrites)
        TRY(write_last_window(recorder));
    describe_ending(&recorder->description, ending);
    size_t size = recorder->writer->records.size;
    recorder->is_finishing = true;
    TRY(records_visit(totals, replay_sink(recorder->replay)));
    /* They are of the whole run, and so not of a file that has only the last part of it. */
    bool is_last_of_several = recorder->paths.count && !recorder->settings.switching.on_part;
    if (is_last_of_several || recorder->window.has_overflowed)
        recorder->writer->records.size = size;
    return finish_file(recorder);
}

static char *describe_files(const struct recorder *recorder)
{
    const struct text_list *paths = &recorder->paths;
    if (recorder->removed_files)
        return text_format("%zu files, and kept those from %s on", paths->count,
                           paths->items[recorder->removed_files]);
    if (paths->count > 1)
        return text_format("%zu files from %s on", paths->count, paths->items[0]);
    return text_copy(text_equal(recorder->settings.path, "-") ? "to standard output" : paths->items[0]);
}

struct recorder_summary recorder_summarise(const struct recorder *recorder, struct notes *notes)
{
    const struct stream_summary *stream = replay_summary(recorder->replay);
    if (recorder->is_full)
        notes_add(notes, NOTE_MAX_SIZE, "The recording stopped when it reached --max-size.");
    if (recorder->has_missed_snapshot)
        notes_add(notes, NOTE_CONTROL,
                  "SIGUSR2 made no snapshot. Snapshots are named after the file of -o, and -o is not a "
                  "regular file.");
    notes_add_all(notes, &recorder->preserver.notes);
    notes_add_all(notes, jit_watch_notes(recorder->jit_watch));
    region_watch_explain(&recorder->regions, notes);
    stream_summary_explain(stream, &recorder->live->list, notes);

    struct recorder_summary summary = {.counts = stream->counts,
                                       .health = recorder->encoder.health,
                                       .bytes = recorder->earlier_bytes,
                                       .files = describe_files(recorder)};
    summary.counts.samples = recorder->samples;
    return summary;
}
