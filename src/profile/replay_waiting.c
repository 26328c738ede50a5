/* Samples that are not whole when they come: those whose user stack is deferred, and those taken as a thread
 * leaves its CPU, whose period is the time until it is back. Each is passed on exactly once. */
#include "perfdata/rounds.h"
#include "profile/replay.h"

/* So that a file which never completes its samples cannot fill the memory. */
enum { MOST_DEFERRED_BYTES = 1 << 20 };

bool replay_hold(struct replay *replay, const struct record *record, u32 event)
{
    if (replay->holds_nothing)
        return false;
    struct waiting *waiting = map_entry(&replay->waiting, 0, replay->sample.tid);
    struct output *held = event == replay->off_cpu_event ? &waiting->blocked : &waiting->deferred;
    if (held->size > MOST_DEFERRED_BYTES)
        return false;
    output_bytes(held, record->bytes, record->size);
    return true;
}

struct completion {
    struct replay *replay;
    u64 cookie;
    struct words chain;
    const u8 *end; /* of the held samples */
    u64 time_off;  /* which the last of them stands for */
};

static struct error *complete(void *context, const struct record *record)
{
    const struct completion *completion = context;
    struct replay *replay = completion->replay;
    struct sample sample = {0};
    struct hit hit = {.record = record, .sample = &sample, .event = schema_event_of(replay->schema, record)};
    TRY(sample_decode(&replay->schema->formats.items[hit.event].layout, record, &sample));
    struct words chain = sample.tail.callchain;
    if (chain_is_deferred(chain) && words_at(chain, chain.count - 1) == completion->cookie)
        hit.deferred_chain = completion->chain;
    if (hit.event == replay->off_cpu_event)
        sample.period = record->bytes + record->size == completion->end ? completion->time_off : 0;
    return replay_deliver(replay, hit);
}

static struct error *release(struct output *held, struct completion completion)
{
    SCOPED(output) samples = TAKE(*held);
    completion.end = (const u8 *)output_peek(&samples) + samples.size;
    return records_visit(&samples, (struct record_sink){&completion, complete});
}

static struct error *end_time_off(struct replay *replay, struct waiting *waiting, u64 now)
{
    u64 since = TAKE(waiting->left_cpu_at), time_off = since && now > since ? now - since : 0;
    if (waiting->blocked.size || !time_off)
        return release(&waiting->blocked, (struct completion){replay, .time_off = time_off});
    struct sample sample = {.fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                            .time = since,
                            .period = time_off,
                            .pid = waiting->pid,
                            .tid = waiting->tid,
                            .cpu = NO_ID,
                            .cpu_mode = CPU_MODE_OFF_CPU};
    return replay_deliver(
        replay,
        (struct hit){.record = &(struct record){0}, .sample = &sample, .event = replay->off_cpu_event});
}

struct error *replay_release(struct replay *replay, const struct record *record)
{
    if (replay->holds_nothing || record->type >= RECORD_FIRST_OF_TOOLS)
        return NULL;
    struct sample identity;
    replay->last_thread = NULL;
    sample_decode_trailer(schema_layout_of(replay->schema, record), record, &identity);
    replay->last_time = MAX(replay->last_time, identity.time);

    /* The recorder writes totals where it stops measuring. */
    if (record->type == PERF_RECORD_READ && identity.tid == NO_ID)
        return replay_release_all(replay);
    bool is_switch = record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    if (is_switch && replay->off_cpu_event != NO_ID && identity.tid && identity.tid != NO_ID) {
        struct waiting *waiting = map_entry(&replay->waiting, 0, identity.tid);
        if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
            return end_time_off(replay, waiting, identity.time);
        waiting->pid = identity.pid;
        waiting->tid = identity.tid;
        waiting->left_cpu_at =
            tasks_thread(&replay->tasks, identity.pid, identity.tid)->has_exited ? 0 : identity.time;
        return NULL;
    }
    struct waiting *waiting = map_find(&replay->waiting, 0, identity.tid);
    if (!waiting || (record->type != RECORD_CALLCHAIN_DEFERRED && record->type != PERF_RECORD_EXIT))
        return NULL;
    struct completion completion = {.replay = replay};
    if (record->type == RECORD_CALLCHAIN_DEFERRED) {
        struct cursor body = record_body(record);
        completion.cookie = cursor_u64(&body);
        completion.chain.count = cursor_u64(&body);
        completion.chain.bytes = cursor_take_array(&body, completion.chain.count, sizeof(u64));
        TRY(record_check(record, &body));
    }
    return release(&waiting->deferred, completion);
}

struct error *replay_release_all(struct replay *replay)
{
    FOR_EACH (waiting, &replay->waiting) {
        TRY(release(&waiting->deferred, (struct completion){.replay = replay}));
        if (replay->off_cpu_event != NO_ID)
            TRY(end_time_off(replay, waiting, replay->last_time));
    }
    return NULL;
}
