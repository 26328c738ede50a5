#include "replay/replay.h"

#include "perfdata/features/ending.h"
#include "perfdata/features/features.h"
#include "perfdata/features/machine.h"
#include "replay/regions.h"
#include "replay/stages/stage.h"
#include "tasks/copy.h"

/* In the order in which a sample passes them. Those that hold samples back come first, as they need a sample
 * that is still just its record. */
static const struct stage *const stages[] = {
    &waits_stage,        &deferred_chains_stage,
    &regions_stage,      &leader_differences_stage,
    &sample_sums_stage,  &parallelism_stage,
    &total_time_stage,   &switches_stage,
    &stacks_stage,       &java_stage,
    &interpreters_stage,
};

struct running_stage {
    const struct stage *stage;
    void *state;
};

struct replay {
    const struct schema *schema;
    struct replay_settings settings;
    struct stream_events events;
    struct tasks tasks;
    struct losses losses;
    struct unfinished_execs execs;
    struct stream_summary summary;

    struct running_stage running[COUNT_OF(stages)];
    size_t stage_count;
    struct consumer links[COUNT_OF(stages) + 1]; /* the way into each running stage, and then the consumers */
    VECTOR(struct consumer) consumers;
    bool holds_samples;

    struct sample decoded;
    struct thread *last_thread; /* of the last sample, until another record comes; or NULL */
    u32 last_pid;
    u64 last_time; /* of the side-band records; known only if samples are held */
};

static struct error *tell_all_consumers(void *context, const struct stream_sample *sample)
{
    const struct replay *replay = context;
    FOR_EACH (consumer, &replay->consumers)
        TRY(consumer_take(consumer, sample));
    return NULL;
}

static void link_consumers(struct replay *replay)
{
    struct consumer all = {.context = replay, .take_sample = tell_all_consumers};
    replay->links[replay->stage_count] = replay->consumers.count == 1 ? replay->consumers.items[0] : all;
}

static void start_stage(struct replay *replay, const struct stage *stage)
{
    size_t place = replay->stage_count;
    void *state = stage->create(&(struct stage_context){.settings = &replay->settings,
                                                        .schema = replay->schema,
                                                        .tasks = &replay->tasks,
                                                        .losses = &replay->losses,
                                                        .events = &replay->events,
                                                        .sample_sums = &replay->summary.sample_sums,
                                                        .notes = &replay->summary.notes,
                                                        .next = &replay->links[place + 1],
                                                        .side_band = replay_sink(replay)});
    if (!state)
        return;
    replay->running[place] = (struct running_stage){stage, state};
    replay->links[place] = (struct consumer){.context = state, .take_sample = stage->take_sample};
    replay->stage_count++;
    if (stage->flush)
        replay->holds_samples = true;
}

struct replay *replay_create(const struct schema *schema, struct binary_set *binaries,
                             struct replay_settings settings)
{
    struct replay *replay = NEW(struct replay);
    replay->schema = schema;
    replay->settings = settings;
    stream_events_init(&replay->events, &schema->list);
    if (settings.adds_up)
        stream_events_add_sums(&replay->events);
    tasks_init(&replay->tasks, binaries);
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        start_stage(replay, stages[i]);
    link_consumers(replay);
    return replay;
}

/* Events on whole CPUs never start at an exec, and their samples always say which CPU it was. */
static bool mappings_are_of_followed_tasks(const struct schema *schema)
{
    FOR_EACH (event, &schema->list.events)
        if (event->attr.mmap && (event->attr.enable_on_exec || !(event->attr.sample_type & PERF_SAMPLE_CPU)))
            return true;
    return false;
}

struct replay *replay_create_for(const struct recording *recording, struct binary_set *binaries,
                                 struct replay_settings settings)
{
    settings.has_deferred_chains = recording->has_deferred_chains;
    settings.has_jit_dump = recording->has_jit_dump;
    settings.regions = recording_regions(recording);
    settings.lbr_depth = feature_lbr_depth(recording);
    settings.follows_tasks = mappings_are_of_followed_tasks(&recording->schema);
    settings.cpu_count = feature_cpu_count(recording);
    bool is_whole = !recording->is_cut_short && feature_ending(recording).kind != ENDING_FULL;
    /* In a part of a run, a first sample's period began before the counting did. */
    enum totals of_whole = feature_own_value(recording, "part") ? TOTALS_SO_FAR : TOTALS_FINAL;
    settings.totals = is_whole ? of_whole : TOTALS_OF_OTHER_SPAN;
    return replay_create(&recording->schema, binaries, settings);
}

void replay_destroy(struct replay *replay)
{
    for (size_t i = 0; i < replay->stage_count; i++)
        replay->running[i].stage->destroy(replay->running[i].state);
    vector_deinit(&replay->consumers);
    stream_summary_deinit(&replay->summary);
    vector_deinit(&replay->execs);
    losses_deinit(&replay->losses);
    tasks_deinit(&replay->tasks);
    stream_events_deinit(&replay->events);
    free(replay);
}

void replay_add_consumer(struct replay *replay, struct consumer consumer)
{
    vector_push(&replay->consumers, consumer);
    link_consumers(replay);
}

const struct stream_events *replay_events(const struct replay *replay)
{
    return &replay->events;
}

const struct tasks *replay_tasks(const struct replay *replay)
{
    return &replay->tasks;
}

const struct stream_summary *replay_summary(const struct replay *replay)
{
    return &replay->summary;
}

static ALWAYS_INLINE const struct thread *thread_of(struct replay *replay, const struct sample *data)
{
    struct thread *thread = replay->last_thread;
    if (!thread || thread->tid != data->tid || replay->last_pid != data->pid) {
        thread = tasks_thread(&replay->tasks, data->pid, data->tid);
        replay->last_thread = thread;
        replay->last_pid = data->pid;
    }
    if (UNLIKELY(data->time >= thread->process->jit.next_time))
        tasks_catch_up_with_jit(&replay->tasks, thread->process, data->time);
    return thread;
}

static ALWAYS_INLINE struct error *replay_sample(struct replay *replay, const struct record *record)
{
    replay->summary.counts.samples++;
    u32 event = schema_event_of(replay->schema, record);
    if (UNLIKELY(event == NO_ID)) {
        replay->summary.counts.strays++;
        return NULL;
    }
    struct sample *data = &replay->decoded;
    TRY(sample_decode(&replay->schema->formats.items[event].layout, record, data));
    struct stream_sample sample = {.record = record,
                                   .data = data,
                                   .tasks = &replay->tasks,
                                   .thread = thread_of(replay, data),
                                   .event = event,
                                   .charges = &(struct charge){event, data->period},
                                   .charge_count = 1};
    if (UNLIKELY(replay->losses.throttles.count))
        sample.spans_gap = losses_throttle_covers(&replay->losses, data);
    return consumer_take(&replay->links[0], &sample);
}

/* The recorder writes what each event has counted as a READ record of no task. */
static struct error *take_totals(struct replay *replay, const struct record *record)
{
    struct cursor body = record_body(record);
    if (cursor_u64(&body) != TASK_OF_TOTALS)
        return NULL;
    const struct schema *schema = replay->schema;
    struct read_values values = read_values_decode(&body, schema->formats.items[0].layout.read_format);
    if (!values.count)
        return record_check(record, &body);
    struct read_value first = read_values_at(&values, 0);
    u32 event = schema_find_id(schema, first.id);
    if (event == NO_ID)
        return record_check(record, &body);
    struct stream_summary *summary = &replay->summary;
    if (!summary->totals.count)
        vector_extend(&summary->totals, replay->events.list.events.count);
    summary->totals.items[event] = (struct count){first.value, values.enabled, values.running};
    return NULL;
}

static struct error *flush_stages(struct replay *replay)
{
    for (size_t i = 0; i < replay->stage_count; i++) {
        struct running_stage running = replay->running[i];
        if (running.stage->flush)
            TRY(running.stage->flush(running.state, replay->last_time));
    }
    return NULL;
}

static struct error *tell_stages(struct replay *replay, const struct record *record)
{
    struct sample identity;
    sample_decode_trailer(schema_layout_of(replay->schema, record), record, &identity);
    replay->last_time = MAX(replay->last_time, identity.time);
    /* The recorder writes totals where it stops measuring. */
    if (record->type == PERF_RECORD_READ && identity.tid == NO_ID)
        return flush_stages(replay);
    for (size_t i = 0; i < replay->stage_count; i++) {
        struct running_stage running = replay->running[i];
        if (running.stage->take_record)
            TRY(running.stage->take_record(running.state, record, &identity));
    }
    return NULL;
}

static bool has_timed_jit_code(const struct replay *replay)
{
    const struct binary_set *binaries = replay->tasks.binaries;
    return replay->settings.has_jit_dump || binaries->search.is_live || binaries->jit_histories.count;
}

static struct error *replay_side_band(struct replay *replay, const struct record *record)
{
    replay->last_thread = NULL;
    TRY(losses_take_record(&replay->losses, replay->schema, record, &replay->summary.counts));
    if (record->type == PERF_RECORD_READ)
        TRY(take_totals(replay, record));
    if (record->type == PERF_RECORD_FORK)
        replay->summary.sample_sums.new_threads++;
    if (replay->holds_samples && record->type < RECORD_FIRST_OF_TOOLS)
        TRY(tell_stages(replay, record));
    if (has_timed_jit_code(replay))
        replay->tasks.time = schema_time_of(replay->schema, record, 0);
    TRY(tasks_apply(&replay->tasks, record));
    if (replay->settings.follows_tasks)
        TRY(dropped_programs_take_record(&replay->summary.dropped, &replay->execs, record));
    FOR_EACH (consumer, &replay->consumers)
        if (consumer->take_record)
            TRY(consumer->take_record(consumer->context, &replay->tasks, record));
    return NULL;
}

struct error *replay_record(struct replay *replay, const struct record *record)
{
    return LIKELY(record->type == PERF_RECORD_SAMPLE) ? replay_sample(replay, record)
                                                      : replay_side_band(replay, record);
}

static struct error *take_from_sink(void *replay, const struct record *record)
{
    return replay_record(replay, record);
}

struct record_sink replay_sink(struct replay *replay)
{
    return (struct record_sink){replay, take_from_sink};
}

static bool stages_need_sample_order(const struct replay *replay)
{
    for (size_t i = 0; i < replay->stage_count; i++)
        if (replay->running[i].stage->needs_sample_order)
            return true;
    return false;
}

bool replay_can_be_cut(const struct replay *replay)
{
    return !replay->holds_samples && !stages_need_sample_order(replay);
}

static struct record_stream *open_stream(const struct replay *replay, const struct recording *recording,
                                         struct time_window window)
{
    struct record_stream *stream = recording_stream(recording);
    /* JIT code is taken in as the samples' times reach it. */
    if (replay->settings.adds_up && !stages_need_sample_order(replay) && !has_timed_jit_code(replay))
        record_stream_loosen(stream);
    record_stream_narrow(stream, window);
    return stream;
}

struct error *replay_finish(struct replay *replay, const struct recording *recording)
{
    replay->last_time = MAX(replay->last_time, recording->last_time);
    return flush_stages(replay);
}

static struct error *replay_window(struct replay *replay, const struct recording *recording,
                                   struct time_window window, struct watcher watcher)
{
    AUTO(record_stream) stream = open_stream(replay, recording, window);
    u64 interval = shared_release_interval();
    u64 bytes = 0;
    u64 told_bytes = 0;
    struct record_span span = {0};
    for (struct record record; record_stream_next(stream, &span, &record);) {
        if (UNLIKELY(record.type != PERF_RECORD_SAMPLE))
            TRY(replay_side_band(replay, &record));
        else
            TRY(replay_sample(replay, &record));
        bytes += record.size;
        if (UNLIKELY(bytes - told_bytes > interval)) {
            watcher_tell(watcher, bytes, recording->record_bytes);
            told_bytes = bytes;
        }
    }
    return replay_finish(replay, recording);
}

static struct error *check_reading(const struct recording *recording, struct error *error)
{
    error = segments_check(&recording->segments, error);
    /* A failure of the system, such as a consumer's write, is not the recording's fault. */
    return error && error->errnum ? error : error_wrap(error, "cannot read %s", recording->name);
}

struct error *replay_recording(struct replay *replay, const struct recording *recording,
                               struct time_window window, struct watcher watcher)
{
    return check_reading(recording, replay_window(replay, recording, window, watcher));
}

static struct error *replay_all_but_samples(struct replay *replay, struct record_stream *stream)
{
    struct record_span span = {0};
    for (struct record record; record_stream_next(stream, &span, &record);)
        if (record.type != PERF_RECORD_SAMPLE)
            TRY(replay_side_band(replay, &record));
    return NULL;
}

struct error *replay_skip_to(struct replay *replay, const struct recording *recording,
                             struct record_stream *stream, u64 time)
{
    record_stream_skim(stream);
    record_stream_narrow(stream, (struct time_window){.end = time});
    return check_reading(recording, replay_all_but_samples(replay, stream));
}

void replay_go_on_from(struct replay *replay, const struct replay *other)
{
    tasks_copy(&replay->tasks, &other->tasks);
    replay->losses.gaps = other->losses.gaps;
    vector_assign(&replay->losses.throttles, &other->losses.throttles);
    vector_assign(&replay->execs, &other->execs);
    stream_summary_deinit(&replay->summary);
    stream_summary_copy(&replay->summary, &other->summary);
}
