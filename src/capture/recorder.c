#include "capture/recorder.h"

#include "base/clock.h"
#include "base/io/destination.h"
#include "capture/synthesis.h"

/* As perf names the files of --switch-output: with the time to a hundredth of a second. */
static char *next_path(const struct recorder *recorder)
{
    if (!switch_is_wanted(recorder->settings.switching))
        return text_copy(recorder->settings.path);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (long hundredths = now.tv_nsec / 10000000;; hundredths++) {
        char stamp[32];
        strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S",
                 localtime_r(&(time_t){now.tv_sec + hundredths / 100}, &(struct tm){0}));
        AUTO_FREE char *path = text_format("%s.%s%02ld", recorder->settings.path, stamp, hundredths % 100);
        if (access(path, F_OK) != 0)
            return TAKE(path);
    }
}

static struct error *open_file(struct recorder *recorder)
{
    recorder->opened_at = monotonic_ns();
    return writer_open(*vector_push(&recorder->paths, next_path(recorder)),
                       (int)recorder->settings.compression_level, &recorder->writer);
}

/* The files are named after the path, which for /dev/stdout or /dev/null would put them in /dev. */
static struct error *check_switching_path(const char *path)
{
    SCOPED(destination) destination = {0};
    if (!succeeded(destination_init(&destination, path)))
        return NULL; /* opening the first file will tell */
    if (destination.kind == DESTINATION_FILE || S_ISDIR(destination.status.st_mode))
        return NULL;
    return error_new(ERROR_CONFLICTING_OPTIONS, "--switch-output makes files, so it cannot go with -o %s",
                     path);
}

struct error *recorder_create(const struct recorder_settings *settings, struct recorder **recorder)
{
    AUTO(recorder) created = NEW(struct recorder);
    created->settings = *settings;
    created->keeper.caches = settings->caches;
    if (switch_is_wanted(settings->switching))
        TRY(check_switching_path(settings->path));
    TRY(open_file(created));
    *recorder = TAKE(created);
    return NULL;
}

static void forget_file(struct recorder *recorder)
{
    writer_cleanup(&recorder->writer);
    recorder->writer = NULL;
    description_deinit(&recorder->description);
    vector_deinit(&recorder->was_hit);
    map_deinit(&recorder->totals);
    recorder->first_time = 0;
}

void recorder_destroy(struct recorder *recorder)
{
    forget_file(recorder);
    replay_cleanup(&recorder->replay);
    keeper_deinit(&recorder->keeper);
    binary_set_cleanup(&recorder->binaries);
    round_sorter_deinit(&recorder->sorter);
    schema_deinit(&recorder->stored);
    text_list_deinit(&recorder->paths);
    free(recorder);
}

static struct error *write_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct recorder *recorder = context;
    struct output *records = &recorder->writer->records;
    size_t lost_at = records->size + RECORD_HEADER_SIZE + sizeof(u64);
    output_bytes(records, record->bytes, record->size);
    /* The kernel may tell of a loss in another file than the one that has it from the events' counts. */
    if (record->type == PERF_RECORD_LOST && switch_is_wanted(recorder->settings.switching) &&
        (recorder->live->formats.items[0].layout.read_format & PERF_FORMAT_LOST))
        memset(records->bytes + lost_at, 0, sizeof(u64));
    return NULL;
}

static struct error *plan_stored_schema(struct recorder *recorder)
{
    TRY(schema_init_from(&recorder->stored, &recorder->live->list));
    for (u32 i = 0; i < schema_event_count(recorder->live); i++) {
        struct perf_event_attr *attr = &recorder->stored.list.events.items[i].attr;
        attr->inherit &= !(attr->sample_type & PERF_SAMPLE_READ);
        if (recorder->settings.unwinds) {
            attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
            attr->sample_regs_user = attr->sample_stack_user = attr->exclude_callchain_user = 0;
        }
        FOR_EACH (id, &recorder->live->formats.items[i].ids)
            schema_add_id(&recorder->stored, i, *id);
    }
    return NULL;
}

static struct error *begin_file(struct recorder *recorder)
{
    describe_machine(&recorder->description, recorder->settings.command_line);
    TRY(describe_events(&recorder->description, &recorder->stored));
    describe_metrics(&recorder->description, recorder->settings.metrics);
    if (schema_sample_fields(recorder->live) & PERF_SAMPLE_BRANCH_STACK)
        description_body(&recorder->description, FEATURE_BRANCH_STACK);
    return writer_begin(recorder->writer, &recorder->stored, &recorder->description);
}

struct error *recorder_begin(struct recorder *recorder, const struct schema *live, bool follows_tasks)
{
    recorder->live = recorder->sorter.schema = live;
    bool reads_only_build_ids = !recorder->settings.caches && !recorder->settings.unwinds;
    recorder->binaries =
        binary_set_create(&(struct symbol_settings){.reads_only_build_ids = reads_only_build_ids}, NULL);
    struct replay_settings settings = {.holds_nothing = true, .follows_tasks = follows_tasks};
    recorder->replay = replay_create(live, recorder->binaries, settings);
    replay_add_consumer(recorder->replay, (struct consumer){recorder, recorder_write_sample, write_record});
    TRY(plan_stored_schema(recorder));
    return begin_file(recorder);
}

static struct error *finish_file(struct recorder *recorder)
{
    for (u32 i = 0; recorder->settings.all_build_ids && i < recorder->binaries->count; i++)
        recorder_mark_binary(recorder, i);
    keeper_enclose(&recorder->keeper, &recorder->description);
    struct output *times = description_body(&recorder->description, FEATURE_SAMPLE_TIME);
    put_u64(times, recorder->first_time);
    put_u64(times, recorder->last_time);
    TRY(writer_finish(recorder->writer, &recorder->description));
    recorder->earlier_bytes += recorder->writer->size;
    forget_file(recorder);
    return NULL;
}

static struct error *switch_file(struct recorder *recorder)
{
    TRY(finish_file(recorder));
    TRY(open_file(recorder));
    TRY(begin_file(recorder));
    synthesize_tasks(&recorder->writer->records, &recorder->live->formats.items[0].layout,
                     replay_tasks(recorder->replay));
    TRY(writer_flush(recorder->writer, true));
    return writer_publish(recorder->writer);
}

static u64 time_by(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (u64)now.tv_sec * NS_PER_SECOND + (u64)now.tv_nsec;
}

/* In nanoseconds since 1970. It is now for a record with no time, or one by a clock that cannot be read. */
static u64 date_of(const struct recorder *recorder, const struct record *record)
{
    const struct perf_event_attr *attr = &recorder->live->list.events.items[0].attr;
    u64 time = schema_time_of(recorder->live, record, 0);
    u64 now = time && attr->use_clockid ? time_by(attr->clockid) : 0;
    u64 age = now - MIN(now, time);
    return time_by(CLOCK_REALTIME) - age;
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
        keeper_hold(&recorder->keeper, binary, date_of(recorder, record));
    return NULL;
}

static struct error *write_round(struct recorder *recorder, struct output *round)
{
    TRY(records_visit(round, (struct record_sink){recorder, hold_binary}));
    TRY(round_sorter_add(&recorder->sorter, round, replay_sink(recorder->replay)));
    return writer_flush(recorder->writer, true);
}

struct error *recorder_add_round(struct recorder *recorder, struct output *round, bool switches)
{
    struct switch_request when = recorder->settings.switching;
    TRY(write_round(recorder, round));
    switches |= when.bytes && recorder->first_time && recorder->writer->size >= when.bytes;
    switches |= when.nanoseconds && monotonic_ns() - recorder->opened_at >= when.nanoseconds;
    return switches && !recorder->is_full ? switch_file(recorder) : NULL;
}

struct error *recorder_finish(struct recorder *recorder, const struct output *totals)
{
    SCOPED(output) nothing = {0};
    TRY(write_round(recorder, &nothing));
    size_t size = recorder->writer->records.size;
    TRY(records_visit(totals, replay_sink(recorder->replay)));
    /* They are of the whole run, and so not of the last of several files. */
    if (recorder->paths.count > 1)
        recorder->writer->records.size = size;
    return finish_file(recorder);
}
