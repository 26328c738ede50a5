/* Counts the threads that are on a CPU, by their switch records, and tells each sample. A sample among n
 * running threads stands for only an nth of its period in wall time. */
#include "replay/stages/stage.h"

struct parallelism {
    struct stage_context context;
    struct id_map running; /* the pid of each, by tid */
    /* By event: what the division has left over, which counts where periods are short. */
    VECTOR(u64) remainders;
    VECTOR(struct charge) charges;
};

static void *create(const struct stage_context *context)
{
    if (!context->settings->counts_running)
        return NULL;
    struct parallelism *stage = NEW(struct parallelism);
    stage->context = *context;
    return stage;
}

static void destroy(void *state)
{
    struct parallelism *stage = state;
    id_map_deinit(&stage->running);
    vector_deinit(&stage->remainders);
    vector_deinit(&stage->charges);
    free(stage);
}

static void set_running(struct parallelism *stage, u32 pid, u32 tid, bool is_running)
{
    if (is_running && tid && tid != NO_ID && pid != NO_ID)
        id_map_set(&stage->running, 0, tid, pid);
    else
        id_map_remove(&stage->running, 0, tid);
}

/* A thread that execs takes the tid of the main one, and its own is never heard of again. */
static void forget_tid_before_exec(struct parallelism *stage, u32 pid)
{
    FOR_EACH_SLOT (slot, &stage->running) {
        if (id_slot_id(slot) != pid)
            continue;
        id_map_remove(&stage->running, 0, slot->key);
        set_running(stage, pid, pid, true);
        return;
    }
}

/* After its exit, a thread may have no tid by the time that it leaves the CPU. */
static bool comes_onto_cpu(struct parallelism *stage, const struct record *record,
                           const struct sample *identity)
{
    return !(record->misc & PERF_RECORD_MISC_SWITCH_OUT) &&
           !tasks_thread(stage->context.tasks, identity->pid, identity->tid)->has_exited;
}

static struct error *take_record(void *state, const struct record *record, const struct sample *identity)
{
    struct parallelism *stage = state;
    if (record->type == PERF_RECORD_EXIT)
        set_running(stage, identity->pid, identity->tid, false);
    if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        forget_tid_before_exec(stage, identity->pid);
    if (record_is_switch(record))
        set_running(stage, identity->pid, identity->tid, comes_onto_cpu(stage, record, identity));
    return NULL;
}

static struct error *flush(void *state, u64 time)
{
    struct parallelism *stage = state;
    id_map_clear(&stage->running);
    return NULL;
}

static void divide_charges(struct parallelism *stage, struct stream_sample *sample, u64 running)
{
    stage->charges.count = 0;
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        vector_cover(&stage->remainders, charge.event);
        u64 period = charge.period + stage->remainders.items[charge.event];
        stage->remainders.items[charge.event] = period % running;
        vector_push(&stage->charges, (struct charge){charge.event, period / running});
    }
    sample->charges = stage->charges.items;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct parallelism *stage = state;
    bool is_wait = stage->context.schema->list.events.items[sample->event].is_off_cpu;
    if (is_wait && stage->context.settings->weighs_by_wall_time)
        return NULL;
    /* A thread that was running when the measuring began has had no switch. */
    if (!is_wait && !sample->thread->has_exited)
        set_running(stage, sample->data->pid, sample->thread->tid, true);
    struct sample data = *sample->data;
    data.parallelism = is_wait ? 0 : MAX(stage->running.count, 1);
    struct stream_sample counted = *sample;
    counted.data = &data;
    if (stage->context.settings->weighs_by_wall_time)
        divide_charges(stage, &counted, data.parallelism);
    return consumer_take(stage->context.next, &counted);
}

const struct stage parallelism_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
    .take_record = take_record,
    .flush = flush,
    .needs_sample_order = true,
};
