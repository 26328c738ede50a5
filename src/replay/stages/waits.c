/* Time off the CPU. One event takes a sample as a thread leaves its CPU. That sample is held until a switch
 * record says that the thread is back, and the length of the wait becomes its period. A wait that has no
 * sample gets one made up, with a marker for its stack. A wait is a span, so it becomes one sample for each
 * stretch of time that the view tells apart. */
#include "replay/marker.h"
#include "replay/stages/held_samples.h"

struct waiting_thread {
    struct held_samples held;
    u32 pid;
    u32 tid;
    u64 left_cpu_at; /* 0 while it is on one */
};

struct waits {
    struct stage_context context;
    u32 event;
    MAP(struct waiting_thread) threads; /* by tid */
};

static void *create(const struct stage_context *context)
{
    u32 event = event_list_find_off_cpu(&context->schema->list);
    if (event == NO_ID || context->settings->holds_nothing)
        return NULL;
    struct waits *waits = NEW(struct waits);
    *waits = (struct waits){.context = *context, .event = event};
    return waits;
}

static void destroy(void *state)
{
    struct waits *waits = state;
    FOR_EACH (thread, &waits->threads)
        held_samples_deinit(&thread->held);
    map_deinit(&waits->threads);
    free(waits);
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct waits *waits = state;
    if (sample->event == waits->event) {
        struct waiting_thread *thread = map_entry(&waits->threads, 0, sample->data->tid);
        if (held_samples_add(&thread->held, sample))
            return NULL;
    }
    return consumer_take(waits->context.next, sample);
}

static struct error *pass_on_pieces(struct waits *waits, struct stream_sample sample, u64 start, u64 length)
{
    enum { MOST_PIECES = 1 << 16 };
    struct sample data = *sample.data;
    struct charge charge = {waits->event, 0};
    sample.data = &data;
    sample.charges = &charge;
    u64 end = start + length;
    data.time = length ? MIN(data.time, start) : data.time;
    for (size_t pieces = 1;; pieces++) {
        u64 edge = pieces < MOST_PIECES ? time_edge_after(&waits->context.settings->edges, data.time) : end;
        u64 piece_end = MIN(MAX(edge, start), end);
        data.period = charge.period = piece_end - start;
        if (data.period || !length)
            TRY(consumer_take(waits->context.next, &sample));
        if (piece_end == end)
            return NULL;
        data.time = start = piece_end;
    }
}

/* Where switch records were lost there are several samples, and the wait belongs to the last. */
static struct error *pass_on_held(struct waits *waits, struct waiting_thread *thread, u64 start, u64 length)
{
    SCOPED(held_samples) held = TAKE(thread->held);
    for (size_t i = 0; i < held.count; i++) {
        struct restored_sample restored;
        TRY(held_samples_restore(&held, i, &waits->context, &restored));
        TRY(pass_on_pieces(waits, restored.sample, start, i == held.count - 1 ? length : 0));
    }
    return NULL;
}

static struct error *pass_on_made_up(struct waits *waits, const struct waiting_thread *thread, u64 start,
                                     u64 length)
{
    struct tasks *tasks = waits->context.tasks;
    struct sample data = {.fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                          .time = start,
                          .pid = thread->pid,
                          .tid = thread->tid,
                          .cpu = NO_ID,
                          .ip = MARKER_OFF_CPU,
                          .cpu_mode = CPU_MODE_MARKER};
    struct stream_sample sample = {.record = &(struct record){0},
                                   .data = &data,
                                   .tasks = tasks,
                                   .thread = tasks_thread(tasks, thread->pid, thread->tid),
                                   .event = waits->event,
                                   .charge_count = 1};
    return pass_on_pieces(waits, sample, start, length);
}

static struct error *end_wait(struct waits *waits, struct waiting_thread *thread, u64 now)
{
    u64 start = TAKE(thread->left_cpu_at);
    u64 length = start && now > start ? now - start : 0;
    if (thread->held.count)
        return pass_on_held(waits, thread, start, length);
    return length ? pass_on_made_up(waits, thread, start, length) : NULL;
}

static void begin_wait(struct waits *waits, struct waiting_thread *thread, const struct sample *identity)
{
    bool has_exited = tasks_thread(waits->context.tasks, identity->pid, identity->tid)->has_exited;
    thread->pid = identity->pid;
    thread->tid = identity->tid;
    thread->left_cpu_at = has_exited ? 0 : identity->time;
}

static struct error *take_record(void *state, const struct record *record, const struct sample *identity)
{
    struct waits *waits = state;
    bool is_idle_or_unknown = !identity->tid || identity->tid == NO_ID;
    if (!record_is_switch(record) || is_idle_or_unknown)
        return NULL;
    struct waiting_thread *thread = map_entry(&waits->threads, 0, identity->tid);
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return end_wait(waits, thread, identity->time);
    begin_wait(waits, thread, identity);
    return NULL;
}

static struct error *flush(void *state, u64 time)
{
    struct waits *waits = state;
    FOR_EACH (thread, &waits->threads)
        TRY(end_wait(waits, thread, time));
    return NULL;
}

const struct stage waits_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
    .take_record = take_record,
    .flush = flush,
};
