#include "capture/record/unwinders.h"

#include "base/clock.h"
#include "base/threads/parallel.h"
#include "perfdata/write/encode.h"

/* Threads take so many records at a time, and none is started for fewer. */
enum { SHARE = 32 };

/* There is one for each record of the batch. */
struct job {
    u32 process; /* in `processes`; or NO_ID if there is nothing to do */
    u32 worker;  /* that has the results */
    size_t first_frame;
    size_t record_offset;
    u32 frame_count;
    u32 digest_count; /* the frames of the digest follow those of the stack */
    bool has_jit_code;
    enum stack_end end;
};

struct worker {
    struct stack_reader reader;
    struct id_list binaries_met;         /* in the stack at hand */
    VECTOR(struct stack_address) frames; /* of all the stacks that it has read in this batch */
    struct output records; /* of those samples: far less memory for the recorder to wait for than the round */
};

struct unwinders {
    const struct schema *schema;
    struct unwinders_settings settings;
    struct tasks tasks;
    VECTOR(struct worker *) workers;

    size_t checked_binaries;
    bool has_jit_dump;

    size_t count; /* of the threads that the load calls for */
    size_t most;
    u64 counted_since;
    u64 time_at_work;

    /* Of the batch. */
    struct record_batch batch;
    VECTOR(struct job) jobs;
    VECTOR(struct process)
    processes; /* copies with only the mappings, one for each version that has samples */
    struct id_map process_of_version;
    atomic_size_t next_job;
    struct stack lent_stack;
    struct stack lent_digest;
};

/* Going ahead */

static u32 copy_process(struct unwinders *unwinders, const struct process *process)
{
    u32 index = id_map_find(&unwinders->process_of_version, 0, process->version);
    if (index != NO_ID)
        return index;
    index = (u32)unwinders->processes.count;
    struct process *copy = vector_extend(&unwinders->processes, 1);
    copy->pid = process->pid;
    copy->version = process->version;
    address_space_copy(&copy->space, &process->space);
    id_map_set(&unwinders->process_of_version, 0, process->version, index);
    return index;
}

/* Only a jitdump has unwind tables for JIT code. Which of them holds an address depends on the sample's time,
 * and is for one thread to find. */
static bool may_need_jit_tables(struct unwinders *unwinders, const struct process *process)
{
    if (!process->jit.has_code)
        return false;
    const struct binary_set *binaries = unwinders->tasks.binaries;
    for (; unwinders->checked_binaries < binaries->count; unwinders->checked_binaries++)
        unwinders->has_jit_dump |= binaries->items[unwinders->checked_binaries]->kind == BINARY_JIT_DUMP;
    return unwinders->has_jit_dump;
}

/* Reads only the start of the record. NULL for a sample that a replay would pass over or refuse. */
static const struct process *process_of_sample(struct unwinders *unwinders, const struct record *record,
                                               const struct sample_layout *layout)
{
    if (record->size < layout->head_size)
        return NULL;
    struct sample identity;
    sample_decode_identity(&layout->head, record->bytes, 1, &identity);
    struct process *process = tasks_thread(&unwinders->tasks, identity.pid, identity.tid)->process;
    if (identity.time >= process->jit.next_time)
        tasks_catch_up_with_jit(&unwinders->tasks, process, identity.time);
    return process;
}

/* `job` is NULL if the stacks are left to the recorder. */
static struct error *go_past(struct unwinders *unwinders, const struct record *record, struct job *job)
{
    if (record->type != PERF_RECORD_SAMPLE) {
        unwinders->tasks.time = schema_time_of(unwinders->schema, record, 0);
        return tasks_apply(&unwinders->tasks, record);
    }
    u32 event = schema_event_of(unwinders->schema, record);
    if (event == NO_ID)
        return NULL;
    const struct sample_layout *layout = &unwinders->schema->formats.items[event].layout;
    const struct process *process = process_of_sample(unwinders, record, layout);
    bool has_copy_of_stack = layout->fields & PERF_SAMPLE_STACK_USER;
    if (!job || !process || !has_copy_of_stack || may_need_jit_tables(unwinders, process))
        return NULL;
    job->process = copy_process(unwinders, process);
    job->has_jit_code = process->jit.has_code;
    return NULL;
}

static void forget_batch(struct unwinders *unwinders)
{
    FOR_EACH (process, &unwinders->processes)
        address_space_deinit(&process->space);
    unwinders->processes.count = 0;
    id_map_deinit(&unwinders->process_of_version);
    unwinders->jobs.count = 0;
    unwinders->next_job = 0;
}

/* On each thread */

static bool meets_anew(struct worker *worker, u32 binary)
{
    FOR_EACH (met, &worker->binaries_met)
        if (*met == binary)
            return false;
    vector_push(&worker->binaries_met, binary);
    return true;
}

/* The copy of a process knows neither the kernel's code nor a JIT's, so frames that may lie there all stay.
 */
static void add_digest(struct worker *worker, struct job *job, const struct stream_sample *sample)
{
    struct mapping_cache cache = {0};
    const struct stack *stack = sample_stack(sample);
    worker->binaries_met.count = 0;
    FOR_EACH (frame, stack) {
        if (cpu_mode_of(frame->mode) == PERF_RECORD_MISC_USER && !job->has_jit_code) {
            struct location location =
                location_near(&cache, sample->tasks, sample->thread, frame->mode, frame->address);
            if (!meets_anew(worker, location.binary))
                continue;
        }
        vector_push(&worker->frames, *frame);
        job->digest_count++;
    }
}

static void do_job(const struct unwinders *unwinders, u32 worker_index, size_t index)
{
    struct job *job = &unwinders->jobs.items[index];
    if (job->process == NO_ID)
        return;
    struct record record = record_batch_at(unwinders->batch, index);
    u32 event = schema_event_of(unwinders->schema, &record);
    struct sample data = {0};
    if (!succeeded(sample_decode(&unwinders->schema->formats.items[event].layout, &record, &data))) {
        job->process = NO_ID;
        return;
    }
    struct worker *worker = unwinders->workers.items[worker_index];
    struct thread thread = {.tid = data.tid, .process = &unwinders->processes.items[job->process]};
    struct stream_sample sample = {.record = &record,
                                   .data = &data,
                                   .tasks = &unwinders->tasks,
                                   .thread = &thread,
                                   .event = event,
                                   .stack_reader = &worker->reader};
    worker->reader.has_read = false;
    const struct stack *stack = sample_stack(&sample);
    job->worker = worker_index;
    job->first_frame = worker->frames.count;
    job->frame_count = (u32)stack->count;
    job->end = stack->end;
    FOR_EACH (frame, stack)
        vector_push(&worker->frames, *frame);
    add_digest(worker, job, &sample);
    job->record_offset = worker->records.size;
    if (!unwinders->settings.keeps_copies)
        encode_sample_without_stack(&worker->records, &record, &data);
}

static void work(void *context, size_t worker)
{
    struct unwinders *unwinders = context;
    size_t count = unwinders->jobs.count;
    unwinders->workers.items[worker]->frames.count = 0;
    unwinders->workers.items[worker]->records.size = 0;
    for (size_t first; (first = atomic_fetch_add(&unwinders->next_job, SHARE)) < count;)
        for (size_t i = first; i < MIN(first + SHARE, count); i++)
            do_job(unwinders, (u32)worker, i);
}

/* For the recorder */

struct unwinders *unwinders_create(const struct schema *schema, struct binary_set *binaries,
                                   struct unwinders_settings settings)
{
    struct unwinders *unwinders = NEW(struct unwinders);
    unwinders->schema = schema;
    unwinders->settings = settings;
    unwinders->count = MAX(settings.count, 1);
    unwinders->most = parallel_width();
    unwinders->counted_since = monotonic_ns();
    tasks_init(&unwinders->tasks, binaries);
    return unwinders;
}

void unwinders_destroy(struct unwinders *unwinders)
{
    forget_batch(unwinders);
    FOR_EACH (worker, &unwinders->workers) {
        stack_reader_deinit(&(*worker)->reader);
        vector_deinit(&(*worker)->frames);
        output_deinit(&(*worker)->records);
        id_list_deinit(&(*worker)->binaries_met);
        free(*worker);
    }
    vector_deinit(&unwinders->workers);
    vector_deinit(&unwinders->processes);
    vector_deinit(&unwinders->jobs);
    tasks_deinit(&unwinders->tasks);
    free(unwinders);
}

static void add_worker(struct unwinders *unwinders)
{
    struct worker *worker = NEW(struct worker);
    stack_reader_init(&worker->reader, unwinders->schema, &unwinders->settings.replay,
                      unwinders->tasks.binaries->architecture);
    vector_push(&unwinders->workers, worker);
}

struct error *unwinders_run(struct unwinders *unwinders, struct record_batch batch)
{
    forget_batch(unwinders);
    unwinders->batch = batch;
    size_t count = MIN(unwinders->count, batch.count / SHARE);
    for (size_t i = 0; i < batch.count; i++) {
        struct record record = record_batch_at(batch, i);
        struct job *job = count > 1 ? vector_push(&unwinders->jobs, (struct job){.process = NO_ID}) : NULL;
        TRY(go_past(unwinders, &record, job));
    }
    if (!unwinders->processes.count)
        return NULL;
    while (unwinders->workers.count < count)
        add_worker(unwinders);
    parallel_for(count, work, unwinders);
    return NULL;
}

static const struct job *finished_job(const struct unwinders *unwinders, size_t index)
{
    bool is_done = index < unwinders->jobs.count && unwinders->jobs.items[index].process != NO_ID;
    return is_done ? &unwinders->jobs.items[index] : NULL;
}

/* They are in the cache of the CPU that has made them. */
static void prefetch_results(const struct unwinders *unwinders, const struct job *job)
{
    enum { LINE = 64, RECORD_LINES = 3 };
    const struct worker *worker = unwinders->workers.items[job->worker];
    for (size_t i = 0; i < job->frame_count + job->digest_count; i += LINE / sizeof(struct stack_address))
        __builtin_prefetch(&worker->frames.items[job->first_frame + i]);
    for (size_t line = 0; worker->records.size && line < RECORD_LINES; line++)
        __builtin_prefetch(worker->records.bytes + job->record_offset + line * LINE);
}

static struct stack frames_of(const struct worker *worker, size_t first, size_t count)
{
    return (struct stack){.items = count ? &worker->frames.items[first] : NULL, .count = count};
}

struct unwound_record unwinders_record_at(struct unwinders *unwinders, size_t index)
{
    enum { AHEAD = 4 };
    const struct job *coming = finished_job(unwinders, index + AHEAD);
    if (coming)
        prefetch_results(unwinders, coming);
    const struct job *job = finished_job(unwinders, index);
    if (!job)
        return (struct unwound_record){.record = record_batch_at(unwinders->batch, index)};

    const struct worker *worker = unwinders->workers.items[job->worker];
    unwinders->lent_stack = frames_of(worker, job->first_frame, job->frame_count);
    unwinders->lent_stack.end = job->end;
    unwinders->lent_digest = frames_of(worker, job->first_frame + job->frame_count, job->digest_count);
    struct unwound_record unwound = {.stack = &unwinders->lent_stack, .digest = &unwinders->lent_digest};
    if (unwinders->settings.keeps_copies)
        unwound.record = record_batch_at(unwinders->batch, index);
    else
        record_frame(&unwound.record, (const u8 *)worker->records.bytes + job->record_offset, UINT16_MAX, 0);
    return unwound;
}

/* The threads are doubled while the recorder works more than half of the time, and halved while it works less
 * than an eighth. */
void unwinders_note_work(struct unwinders *unwinders, u64 since)
{
    const u64 shortest_look = 10 * NS_PER_MS;
    u64 now = monotonic_ns();
    u64 elapsed = now - unwinders->counted_since;
    unwinders->time_at_work += now - since;
    if (unwinders->settings.count || elapsed < shortest_look)
        return;
    if (unwinders->time_at_work > elapsed / 2)
        unwinders->count = MIN(unwinders->count * 2, unwinders->most);
    else if (unwinders->time_at_work < elapsed / 8)
        unwinders->count = MAX(unwinders->count / 2, 1);
    unwinders->counted_since = now;
    unwinders->time_at_work = 0;
}
