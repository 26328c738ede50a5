#include "profile/replay.h"

/* In LOST_SAMPLES: a BPF filter dropped them on purpose. */
#define LOST_SAMPLES_MISC_FILTERED (1 << 15)

/* A throttle ends at the next tick, even if the record that says so was lost. */
#define LONGEST_THROTTLE (20 * NS_PER_MS)

struct running_total {
    u64 value;
    u32 gaps; /* that there had been when it was read */
};

void replay_init(struct replay *replay, const struct schema *schema, struct binary_set *binaries,
                 struct listener listener)
{
    *replay = (struct replay){.schema = schema, .listener = listener, .off_cpu_event = NO_ID};
    tasks_init(&replay->tasks, binaries);
    for (u32 i = 0; i < schema_event_count(schema); i++)
        if (schema->list.events.items[i].is_off_cpu)
            replay->off_cpu_event = i;
}

void replay_deinit(struct replay *replay)
{
    tasks_deinit(&replay->tasks);
    dropped_tasks_deinit(&replay->dropped);
    vector_deinit(&replay->charges);
    vector_deinit(&replay->throttled);
    map_deinit(&replay->totals);
    FOR_EACH (waiting, &replay->waiting) {
        output_deinit(&waiting->deferred);
        output_deinit(&waiting->blocked);
    }
    map_deinit(&replay->waiting);
    free(replay->counts);
}

static void charge_group(struct replay *replay, struct hit *hit)
{
    const struct schema *schema = replay->schema;
    const struct sample *sample = hit->sample;
    const struct read_values *values = &sample->tail.values;
    u32 first =
        values->format & PERF_FORMAT_GROUP ? event_group_of(&schema->list, hit->event)->leader : hit->event;
    u32 scope = schema->list.events.items[hit->event].attr.inherit ? sample->tid : 0;

    replay->charges.count = 0;
    for (size_t i = 0; i < values->count; i++) {
        struct read_value read = read_values_at(values, i);
        bool has_id = values->format & PERF_FORMAT_ID;
        u32 event = has_id ? schema_find_id(schema, read.id) : first + (u32)i;
        if (event >= schema_event_count(schema))
            continue;
        struct running_total *total =
            map_entry(&replay->totals, scope, has_id ? read.id : sample->id * SCHEMA_EVENT_LIMIT + event);
        /* A total that falls is that of a new thread with an old one's tid. */
        vector_push(
            &replay->charges,
            (struct charge){event, read.value >= total->value ? read.value - total->value : read.value});
        hit->spans_gap |= total->gaps != replay->gaps;
        *total = (struct running_total){read.value, replay->gaps};
    }
    hit->charges = replay->charges.items;
    hit->charge_count = replay->charges.count;
    hit->is_leader_sampled = true;
}

/* Old kernels throttle only the member that sampled too fast, and the others go on. */
static bool is_beside_throttle(struct replay *replay, const struct sample *sample)
{
    bool found = false;
    for (size_t i = replay->throttled.count; i--;) {
        const struct sample *throttle = &replay->throttled.items[i];
        if (sample->time > throttle->time + LONGEST_THROTTLE)
            vector_splice(&replay->throttled, i, 1, 0);
        else
            found |= sample->cpu != NO_ID && throttle->cpu != NO_ID ? sample->cpu == throttle->cpu
                                                                    : sample->tid == throttle->tid;
    }
    return found;
}

static ALWAYS_INLINE struct error *deliver(struct replay *replay, struct hit *hit)
{
    const struct sample *sample = hit->sample;
    struct charge own = {hit->event, sample->period};
    if (!replay->last_thread || replay->last_thread->tid != sample->tid || replay->last_pid != sample->pid) {
        replay->last_thread = tasks_thread(&replay->tasks, sample->pid, sample->tid);
        replay->last_pid = sample->pid;
    }
    hit->thread = replay->last_thread;
    hit->charges = &own;
    hit->charge_count = 1;
    if (UNLIKELY(sample->time > hit->thread->process->next_jit_time))
        tasks_catch_up_with_jit(&replay->tasks, hit->thread->process, sample->time);
    if (UNLIKELY(replay->throttled.count))
        hit->spans_gap = is_beside_throttle(replay, sample);
    if (sample->fields & PERF_SAMPLE_READ)
        charge_group(replay, hit);
    return replay->listener.on_hit(replay->listener.context, hit);
}

struct error *replay_deliver(struct replay *replay, struct hit hit)
{
    return deliver(replay, &hit);
}

static ALWAYS_INLINE struct error *replay_sample(struct replay *replay, const struct record *record)
{
    replay->tally.samples++;
    u32 event = schema_event_of(replay->schema, record);
    if (UNLIKELY(event == NO_ID)) {
        replay->tally.strays++;
        return NULL;
    }
    struct sample *sample = &replay->sample;
    TRY(sample_decode(&replay->schema->formats.items[event].layout, record, sample));
    if (UNLIKELY(event == replay->off_cpu_event || chain_is_deferred(sample->tail.callchain)) &&
        replay_hold(replay, record, event))
        return NULL;
    return deliver(replay, &(struct hit){.record = record, .sample = sample, .event = event});
}

static struct error *count_lost(struct replay *replay, const struct record *record)
{
    struct lost_record lost;
    TRY(record_decode_lost(record, &lost));
    if (record->type == PERF_RECORD_LOST)
        replay->tally.lost_in_ring += lost.count;
    else if (record->misc & LOST_SAMPLES_MISC_FILTERED)
        return NULL;
    else if (schema_time_of(replay->schema, record, 0))
        replay->tally.lost_in_counter += lost.count;
    else /* only the kernel's own records have a time */
        replay->tally.lost_by_count += lost.count;
    replay->gaps += record->type == PERF_RECORD_LOST || schema_time_of(replay->schema, record, 0);
    return NULL;
}

static struct error *take_throttle(struct replay *replay, const struct record *record)
{
    enum { MOST_AT_ONCE = 1024 };
    struct throttle_record throttle;
    TRY(record_decode_throttle(record, &throttle));
    replay->gaps++;
    for (size_t i = replay->throttled.count; i--;)
        if (replay->throttled.items[i].stream_id == throttle.stream_id)
            vector_splice(&replay->throttled, i, 1, 0);
    replay->tally.throttles += record->type == PERF_RECORD_THROTTLE;
    if (record->type == PERF_RECORD_THROTTLE && replay->throttled.count < MOST_AT_ONCE) {
        struct sample *identity = vector_extend(&replay->throttled, 1);
        sample_decode_trailer(schema_layout_of(replay->schema, record), record, identity);
        identity->stream_id = throttle.stream_id;
    }
    return NULL;
}

static struct error *take_totals(struct replay *replay, const struct record *record)
{
    struct cursor body = record_body(record);
    if (cursor_u64(&body) != TASK_OF_TOTALS)
        return NULL;
    struct read_values values =
        read_values_decode(&body, replay->schema->formats.items[0].layout.read_format);
    u32 event = values.count ? schema_find_id(replay->schema, read_values_at(&values, 0).id) : NO_ID;
    if (event == NO_ID)
        return record_check(record, &body);
    /* With room for the event that a profile may add. */
    if (!replay->counts)
        replay->counts = NEW_ARRAY(struct count, schema_event_count(replay->schema) + 1);
    replay->counts[event] = (struct count){read_values_at(&values, 0).value, values.enabled, values.running};
    return NULL;
}

static struct error *replay_other(struct replay *replay, const struct record *record)
{
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        TRY(count_lost(replay, record));
    else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
        TRY(take_throttle(replay, record));
    else if (record->type == PERF_RECORD_READ)
        TRY(take_totals(replay, record));
    if (replay->waiting.count || replay->off_cpu_event != NO_ID)
        TRY(replay_release(replay, record));
    replay->last_thread = NULL;
    TRY(tasks_apply(&replay->tasks, record));
    TRY(dropped_tasks_apply(&replay->dropped, record));
    return replay->listener.on_record ? replay->listener.on_record(replay->listener.context, record) : NULL;
}

struct error *replay_record(struct replay *replay, const struct record *record)
{
    return LIKELY(record->type == PERF_RECORD_SAMPLE) ? replay_sample(replay, record)
                                                      : replay_other(replay, record);
}

static struct error *replay_stream(struct replay *replay, const struct recording *recording,
                                   struct watcher watcher)
{
    AUTO(record_stream) stream = recording_stream(recording);
    /* Differences and jitdumps go by the time of each sample. */
    if (replay->only_adds_up && !(schema_sample_fields(replay->schema) & PERF_SAMPLE_READ) &&
        !recording->has_jit_dump)
        record_stream_loosen(stream, &recording->index);
    /* A listener may want a later record, such as the new name of a thread that has no more samples. */
    record_stream_narrow(stream, replay->window, replay->listener.on_record);
    u64 done = 0, told = 0;
    struct record_span span = {0};
    for (struct record next, *record = &next; record_stream_next(stream, &span, record);) {
        if (UNLIKELY(record->type != PERF_RECORD_SAMPLE))
            TRY(replay_other(replay, record));
        else if (LIKELY(!span.is_outside))
            TRY(replay_sample(replay, record));
        done += span.is_outside ? 0 : record->size;
        if (UNLIKELY(done - told > RELEASE_INTERVAL) && watcher.tell)
            watcher.tell(watcher.context, told = done,
                         replay->window.start ? recording->record_bytes / 2 : recording->record_bytes);
    }
    replay->last_time = MAX(replay->last_time, recording->last_time);
    return replay_release_all(replay);
}

struct error *replay_recording(struct replay *replay, const struct recording *recording,
                               struct watcher watcher)
{
    struct error *error = segments_check(&recording->segments, replay_stream(replay, recording, watcher));
    /* A failure of the system, such as a listener's write, is not the recording's fault. */
    return error && error->errnum ? error : error_wrap(error, "cannot read %s", recording->name);
}

void tally_explain(const struct tally *tally, struct notes *notes)
{
    u64 lost = tally_lost(tally);
    if (lost)
        notes_add(notes,
                  "The recording lost %s samples (%.2f%%). A lower rate avoids that, and so may a larger "
                  "buffer (record -m).",
                  group_digits(lost).text, 100.0 * (double)lost / ((double)lost + (double)tally->samples));
    if (tally->throttles)
        notes_add(notes,
                  "The kernel throttled sampling %s times, and took no samples meanwhile. A lower rate "
                  "avoids that.",
                  group_digits(tally->throttles).text);
    if (tally->strays)
        notes_add(notes, "%s samples belong to no event that the recording describes, and are left out.",
                  group_digits(tally->strays).text);
}

void replay_explain_rotation(const struct replay *replay, struct notes *notes)
{
    const struct event_list *list = &replay->schema->list;
    FOR_EACH (group, &list->groups)
        if (replay->counts && count_was_rotated(replay->counts[group->leader]))
            notes_add(notes,
                      "%s%s shared the counters and saw %.2f%% of the run, so its totals are only that part.",
                      group->size > 1 ? "The group of " : "", list->events.items[group->leader].name,
                      count_percent_running(replay->counts[group->leader]));
}

/* Events on whole CPUs never start at an exec, and their samples always say which CPU it was. */
static bool follows_tasks(const struct perf_event_attr *attr)
{
    return attr->enable_on_exec || !(attr->sample_type & PERF_SAMPLE_CPU);
}

void replay_explain_dropped(const struct replay *replay, struct notes *notes)
{
    FOR_EACH (event, &replay->schema->list.events)
        if (event->attr.mmap && follows_tasks(&event->attr))
            dropped_tasks_explain(&replay->dropped, notes);
}
