#include "profile/replay.h"

#include "base/output.h"

/* In LOST_SAMPLES: a BPF filter dropped them on purpose. */
#define LOST_SAMPLES_MISC_FILTERED (1 << 15)

void replay_init(struct replay *replay, const struct schema *schema, struct binary_set *binaries,
                 struct listener listener)
{
    *replay = (struct replay){.schema = schema, .listener = listener};
    tasks_init(&replay->tasks, binaries);
}

void replay_deinit(struct replay *replay)
{
    tasks_deinit(&replay->tasks);
    vector_deinit(&replay->charges);
    map_deinit(&replay->totals);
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
        u64 *total =
            map_entry(&replay->totals, scope, has_id ? read.id : sample->id * SCHEMA_EVENT_LIMIT + event);
        /* A total that falls is that of a new thread with an old one's tid. */
        vector_push(&replay->charges,
                    (struct charge){event, read.value >= *total ? read.value - *total : read.value});
        *total = read.value;
    }
    hit->charges = replay->charges.items;
    hit->charge_count = replay->charges.count;
    hit->is_leader_sampled = true;
}

static inline struct error *replay_sample(struct replay *replay, const struct record *record)
{
    replay->tally.samples++;
    u32 event = schema_event_of(replay->schema, record);
    if (UNLIKELY(event == NO_ID)) {
        replay->tally.strays++;
        return NULL;
    }
    struct sample *sample = &replay->sample;
    TRY(sample_decode(&replay->schema->formats.items[event].layout, record, sample));

    struct charge own = {event, sample->period};
    struct hit hit = {
        .record = record,
        .sample = sample,
        .thread = tasks_thread(&replay->tasks, sample->pid, sample->tid),
        .event = event,
        .charges = &own,
        .charge_count = 1,
    };
    if (sample->fields & PERF_SAMPLE_READ)
        charge_group(replay, &hit);
    return replay->listener.on_hit(replay->listener.context, &hit);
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
    return NULL;
}

struct error *replay_record(struct replay *replay, const struct record *record)
{
    if (LIKELY(record->type == PERF_RECORD_SAMPLE))
        return replay_sample(replay, record);
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        TRY(count_lost(replay, record));
    replay->tally.throttles += record->type == PERF_RECORD_THROTTLE;
    TRY(tasks_apply(&replay->tasks, record));
    return replay->listener.on_record ? replay->listener.on_record(replay->listener.context, record) : NULL;
}

struct error *replay_recording(struct replay *replay, const struct recording *recording)
{
    AUTO(record_stream) stream = recording_stream(recording);
    for (const struct record *record; (record = record_stream_next(stream));) {
        struct error *error = replay_record(replay, record);
        /* A failure of the system, such as a listener's write, is not the recording's fault. */
        if (UNLIKELY(error))
            return error->errnum ? error : error_wrap(error, "cannot read %s", recording->name);
    }
    return NULL;
}

void tally_explain(const struct tally *tally, struct notes *notes)
{
    u64 lost = tally_lost(tally);
    if (lost)
        notes_add(notes,
                  "The recording lost %s samples (%.2f%%). A larger buffer (record -m) or a lower rate "
                  "avoids that.",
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
