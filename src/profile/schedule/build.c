#include "profile/schedule/build.h"

#include "base/features.h"
#include "perfdata/features/tracepoints.h"
#include "profile/schedule/tracker.h"
#include "replay/replay.h"
#include "replay/stacks/stack.h"

#include <linux/futex.h>

enum role { ROLE_NONE, ROLE_CLOCK, ROLE_OFF_CPU, ROLE_SWITCH, ROLE_WAKING, ROLE_FUTEX };

struct builder {
    const struct recording *recording;
    struct schedule_sums sums;
    struct thread_tracker tracker;
    VECTOR(enum role) roles; /* by event */
    struct tracepoints *tracepoints;
    bool starts_at_exec;
    MAP(u64) last_time_on_cpu; /* of the records that came from it */
    u64 last_time;
};

static void builder_deinit(struct builder *builder)
{
    thread_tracker_deinit(&builder->tracker);
    schedule_sums_deinit(&builder->sums);
    vector_deinit(&builder->roles);
    tracepoints_cleanup(&builder->tracepoints);
    map_deinit(&builder->last_time_on_cpu);
}

static enum role role_of(const struct event *event)
{
    if (event->attr.type != PERF_TYPE_TRACEPOINT)
        return event->is_off_cpu ? ROLE_OFF_CPU : ROLE_CLOCK;
    if (!build_features[OPTIONAL_LIBTRACEEVENT].is_built) {
        optional_part_miss(OPTIONAL_LIBTRACEEVENT, NOTE_MISSING_FIELD);
        return ROLE_NONE;
    }
    if (text_after(event->name, SWITCH_TRACEPOINT))
        return ROLE_SWITCH;
    if (text_after(event->name, WAKING_TRACEPOINT) || text_equal(event->name, "sched:sched_wakeup"))
        return ROLE_WAKING;
    return text_equal(event->name, FUTEX_TRACEPOINT) ? ROLE_FUTEX : ROLE_NONE;
}

static bool has_role(const struct recording *recording, enum role role)
{
    FOR_EACH (event, &recording->schema.list.events)
        if (role_of(event) == role)
            return true;
    return false;
}

/* The tracepoint of one thread sees it leave, but not come back. */
static bool is_of_whole_cpus(const struct recording *recording)
{
    FOR_EACH (event, &recording->schema.list.events)
        if (event->attr.enable_on_exec || !(event->attr.sample_type & PERF_SAMPLE_CPU))
            return false;
    return !recording->has_switches || recording->has_cpu_wide_switches;
}

bool recording_has_schedule(const struct recording *recording)
{
    return recording_tells_of_switches(recording) ||
           (has_role(recording, ROLE_SWITCH) && is_of_whole_cpus(recording));
}

/* What a thread does after its exit is not of its life, and the idle task has none. */
static bool find_moment(const struct tasks *tasks, const struct thread *thread, u64 time,
                        struct thread_moment *moment)
{
    *moment = (struct thread_moment){thread->process->pid, thread->tid, tasks_name_of(tasks, thread), time};
    return thread->tid && thread->tid != NO_ID && !thread->has_exited && time;
}

/* Samples */

static struct trace_field field_named(const struct builder *builder, const struct stream_sample *sample,
                                      const char *name)
{
    u64 tracepoint = builder->recording->schema.list.events.items[sample->event].attr.config;
    return tracepoints_field(builder->tracepoints, tracepoint, sample->data->tail.raw, name);
}

static void take_wait_stack(struct builder *builder, const struct stream_sample *sample)
{
    struct ended_wait *wait = tracker_wait_of(&builder->tracker, sample->data->tid);
    if (wait && sample_has_stack(sample))
        wait->stack = schedule_sums_intern_stack(&builder->sums, sample);
}

static void switch_in_by_tracepoint(struct builder *builder, const struct stream_sample *sample)
{
    struct span name = field_named(builder, sample, "next_comm").bytes;
    AUTO_FREE char *text = memory_copy(name.size ? name.bytes : (const u8 *)"", name.size);
    u32 tid = (u32)field_named(builder, sample, "next_pid").number;
    if (tid)
        tracker_switch_in(&builder->tracker, (struct thread_moment){tid, tid, text, sample->data->time});
}

static void take_switch(struct builder *builder, const struct stream_sample *sample,
                        const struct thread_moment *moment)
{
    enum { UNINTERRUPTIBLE = 2, ANY_SLEEP = 0xff };
    u64 state = field_named(builder, sample, "prev_state").number;
    struct ended_wait *wait = moment ? tracker_wait_of(&builder->tracker, moment->tid) : NULL;
    if (wait) {
        wait->is_for_disk = (state & ANY_SLEEP) == UNINTERRUPTIBLE;
        take_wait_stack(builder, sample);
    }
    if (builder->recording->has_switches)
        return;
    builder->sums.schedule->switches++;
    if (moment)
        tracker_switch_out(&builder->tracker, *moment, !(state & ANY_SLEEP));
    switch_in_by_tracepoint(builder, sample);
}

/* The kernel tells the waker's event first, with its stack, and then that of the thread which is woken. */
static void take_waking(struct builder *builder, const struct stream_sample *sample)
{
    enum { PLACE_OF_FLAGS = 2, IN_INTERRUPT = 0x08 | 0x10 };
    u32 woken = (u32)field_named(builder, sample, "pid").number;
    struct span raw = sample->data->tail.raw;
    if (!tracker_is_asleep(&builder->tracker, woken) || raw.size <= PLACE_OF_FLAGS)
        return;
    struct waker waker = {
        .name = NO_ID, .tid = NO_ID, .stack = schedule_sums_intern_stack(&builder->sums, sample)};
    if (!(raw.bytes[PLACE_OF_FLAGS] & IN_INTERRUPT) && sample->thread->tid) {
        const char *name =
            sample->thread->is_named ? tasks_name_of(sample->tasks, sample->thread) : OTHER_THREAD;
        waker.name = string_table_intern(&builder->sums.schedule->texts, name);
        waker.tid = sample->thread->tid;
    } else {
        waker.stack = schedule_sums_interrupt_in(&builder->sums, waker.stack);
    }
    tracker_wake(&builder->tracker, woken, sample->data->time, &waker);
}

static void take_futex(struct builder *builder, const struct stream_sample *sample)
{
    int operation = (int)field_named(builder, sample, "op").number & FUTEX_CMD_MASK;
    bool may_wait = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
    struct ended_wait *wait = tracker_wait_of(&builder->tracker, sample->data->tid);
    if (wait)
        wait->futex = may_wait ? field_named(builder, sample, "uaddr").number : 0;
}

static void note_time(struct builder *builder, const struct sample *identity)
{
    builder->last_time = MAX(builder->last_time, identity->time);
    if (identity->time)
        *map_entry(&builder->last_time_on_cpu, 0, identity->cpu) = identity->time;
}

static struct error *take_sample(void *context, const struct stream_sample *sample)
{
    struct builder *builder = context;
    enum role role = builder->roles.items[sample->event];
    note_time(builder, sample->data);
    if (role == ROLE_NONE)
        return NULL;
    if (role == ROLE_WAKING) {
        take_waking(builder, sample);
        return NULL;
    }
    struct thread_moment moment;
    bool is_followed = find_moment(sample->tasks, sample->thread, sample->data->time, &moment);
    if (is_followed)
        tracker_see_running(&builder->tracker, moment);
    if (role == ROLE_SWITCH)
        take_switch(builder, sample, is_followed ? &moment : NULL);
    if (role == ROLE_OFF_CPU)
        take_wait_stack(builder, sample);
    if (role == ROLE_FUTEX)
        take_futex(builder, sample);
    return NULL;
}

/* Other records */

static struct error *take_task(struct builder *builder, struct tasks *tasks, const struct record *record,
                               u64 time)
{
    struct task_record task;
    TRY(record_decode_task(record, &task));
    struct thread_moment moment;
    find_moment(tasks, tasks_thread(tasks, task.pid, task.tid), time, &moment);
    if (time && record->type == PERF_RECORD_FORK)
        tracker_fork(&builder->tracker, moment, task.parent_pid);
    else if (time)
        tracker_exit(&builder->tracker, moment);
    return NULL;
}

static struct error *take_comm(struct builder *builder, struct tasks *tasks, const struct record *record,
                               u64 time)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    struct thread_moment moment;
    if (!find_moment(tasks, tasks_thread(tasks, comm.pid, comm.tid), time, &moment))
        return NULL;
    if (comm.is_exec)
        tracker_exec(&builder->tracker, moment);
    if (comm.is_exec && TAKE(builder->starts_at_exec))
        tracker_see_running(&builder->tracker, moment);
    tracker_rename(&builder->tracker, moment);
    return NULL;
}

static void take_switch_record(struct builder *builder, struct tasks *tasks, const struct record *record,
                               const struct sample *identity)
{
    struct thread_moment moment;
    if (!find_moment(tasks, tasks_thread(tasks, identity->pid, identity->tid), identity->time, &moment))
        return;
    bool is_from_recorder =
        (builder->recording->schema.formats.items[0].layout.fields & PERF_SAMPLE_IDENTIFIER) && !identity->id;
    if (is_from_recorder && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
        tracker_find_asleep(&builder->tracker, moment);
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
        builder->sums.schedule->switches++;
        tracker_switch_out(&builder->tracker, moment, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    } else {
        tracker_switch_in(&builder->tracker, moment);
    }
}

static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct builder *builder = context;
    if (record->type >= RECORD_FIRST_OF_TOOLS)
        return NULL;
    struct sample identity;
    sample_decode_trailer(schema_layout_of(&builder->recording->schema, record), record, &identity);
    if (record->type == PERF_RECORD_LOST)
        tracker_lose(&builder->tracker, *map_entry(&builder->last_time_on_cpu, 0, identity.cpu),
                     identity.time);
    /* The others come through another ring, or from the recorder. */
    if (record_is_switch(record) || record->type == PERF_RECORD_LOST)
        note_time(builder, &identity);
    builder->last_time = MAX(builder->last_time, identity.time);

    if (record_is_switch(record))
        take_switch_record(builder, tasks, record, &identity);
    else if (record->type == PERF_RECORD_READ && identity.tid == NO_ID)
        tracker_stop_measuring(&builder->tracker, builder->last_time);
    else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        return take_task(builder, tasks, record, identity.time);
    else if (record->type == PERF_RECORD_COMM)
        return take_comm(builder, tasks, record, identity.time);
    return NULL;
}

/* The whole */

/* A pid that is used again has several lines, and a process that execs again has too. The last holds. */
static void add_command_lines(struct schedule *schedule, const struct recording *recording)
{
    struct span lines = enclosure_find(&recording->binaries.enclosures, ENCLOSED_COMMAND_LINES, "");
    struct cursor cursor = cursor_over(lines.bytes, lines.size, 0);
    SCOPED(id_map) line_of_pid = {0};
    while (cursor_left(&cursor)) {
        u32 pid = cursor_u32(&cursor);
        id_map_set(&line_of_pid, 0, pid, string_table_intern(&schedule->texts, cursor_text(&cursor)));
    }
    for (size_t i = schedule->processes.count; i--;) {
        struct scheduled_process *process = &schedule->processes.items[i];
        process->command_line = id_map_find(&line_of_pid, 0, process->pid);
        id_map_remove(&line_of_pid, 0, process->pid);
    }
}

static void builder_init(struct builder *builder, const struct recording *recording,
                         struct schedule *schedule, const struct schedule_request *request)
{
    static const struct filter_request everything = {0};
    const struct filter_request *filter = request->filter ? request->filter : &everything;
    *builder = (struct builder){.recording = recording,
                                .sums = {.schedule = schedule,
                                         .times = &filter->times,
                                         .patterns = &filter->stacks,
                                         .lane_steps = request->lane_steps,
                                         .keeps_spans = request->keeps_spans},
                                .tracker = {.sums = &builder->sums,
                                            .settings = {.pids = &filter->of[DIMENSION_PID].numbers,
                                                         .tids = &filter->of[DIMENSION_TID].numbers,
                                                         .sees_all_threads = is_of_whole_cpus(recording)}},
                                .tracepoints = tracepoints_create(recording, NULL, NULL)};
    FOR_EACH (event, &recording->schema.list.events) {
        vector_push(&builder->roles, role_of(event));
        builder->starts_at_exec |= event->attr.context_switch && event->attr.enable_on_exec;
    }
    schedule->knows_disk = has_role(recording, ROLE_SWITCH);
    schedule->knows_wakers = has_role(recording, ROLE_WAKING);
    schedule->knows_futexes = has_role(recording, ROLE_FUTEX);
}

struct error *schedule_build(const struct recording *recording, struct binary_set *binaries,
                             const struct schedule_request *request, struct watcher watcher,
                             struct schedule **built)
{
    AUTO(schedule) schedule = NEW(struct schedule);
    code_finder_init(&schedule->finder, binaries, (struct naming){.demangles = request->demangles});
    SCOPED(builder) builder;
    builder_init(&builder, recording, schedule, request);
    AUTO(replay) replay =
        replay_create_for(recording, binaries, (struct replay_settings){.holds_nothing = true});
    replay_add_consumer(replay, (struct consumer){&builder, take_sample, take_record});
    TRY(replay_recording(replay, recording, (struct time_window){0}, watcher));
    tracker_stop_measuring(&builder.tracker, builder.last_time);
    schedule_sums_close(&builder.sums);
    add_command_lines(schedule, recording);
    schedule->counts = replay_summary(replay)->counts;
    *built = TAKE(schedule);
    return NULL;
}
