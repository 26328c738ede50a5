#include "profile/schedule/tracker.h"

/* A parent that wakes within so long of a child's exit has been waiting for that. */
#define AWAITED_WITHIN (50 * NS_PER_MS)

struct tracked_thread {
    enum thread_state state;
    u64 since;      /* 0 while it is not measured */
    bool is_unsure; /* its state is only a guess, until its next switch */
    bool is_wanted;
    struct ended_wait wait;
};

struct tracked_process {
    u32 living_threads;
    struct id_list exited_children; /* since any of its threads last woke */
    u64 woke_at;
    u64 last_wait_length;
};

void thread_tracker_deinit(struct thread_tracker *tracker)
{
    vector_deinit(&tracker->threads);
    FOR_EACH (process, &tracker->processes)
        id_list_deinit(&process->exited_children);
    vector_deinit(&tracker->processes);
    id_map_deinit(&tracker->living_threads);
    id_map_deinit(&tracker->living_processes);
}

static bool is_asleep(enum thread_state state)
{
    return state == STATE_SLEEPING || state == STATE_DISK;
}

/* Time */

static u64 advance_to(struct thread_tracker *tracker, u64 time)
{
    struct schedule *schedule = tracker->sums->schedule;
    if (tracker->measuring_since && time > tracker->now) {
        u64 length = time_ranges_overlap(tracker->sums->times, tracker->now, time);
        vector_cover(&schedule->time_by_running, tracker->running);
        schedule->time_by_running.items[tracker->running] += length;
        vector_cover(&schedule->work_by_demand, tracker->demand);
        schedule->work_by_demand.items[tracker->demand] += length * tracker->running;
        schedule->wall_time += length;
        schedule->end = time;
    }
    tracker->now = MAX(tracker->now, time);
    return tracker->now;
}

static bool counts_as_running(const struct tracked_thread *thread)
{
    return thread->is_wanted && thread->since && thread->state == STATE_RUNNING;
}

static bool wants_cpu(const struct tracked_thread *thread)
{
    bool is_awake = thread->state == STATE_RUNNING || thread->state == STATE_RUNNABLE;
    return thread->is_wanted && thread->since && is_awake;
}

/* Ends the span that it is in, which was spent in `was`. With a time of 0 for the next, there is none. */
static void change_state(struct thread_tracker *tracker, u32 index, enum thread_state was, u64 end,
                         enum thread_state next, u64 next_start)
{
    struct tracked_thread *thread = &tracker->threads.items[index];
    struct scheduled_thread *shown = &tracker->sums->schedule->threads.items[index];
    if (counts_as_running(thread))
        tracker->running--;
    if (wants_cpu(thread))
        tracker->demand--;
    if (thread->since && thread->is_wanted)
        schedule_sums_add_span(tracker->sums, index, was, thread->since, end);
    shown->end = MAX(shown->end, end);
    thread->state = next;
    thread->since = next_start;
    thread->is_unsure = false;
    if (counts_as_running(thread))
        tracker->running++;
    if (wants_cpu(thread))
        tracker->demand++;
}

/* Waits */

static bool stack_has(const struct schedule *schedule, u32 stack, const char *word)
{
    enum { DEPTH = 12 };
    size_t depth = 0;
    FOR_EACH_NODE (node, schedule, stack)
        if (depth++ < DEPTH && strstr(schedule_function(schedule, node)->name, word))
            return true;
    return false;
}

/* On a busy machine a parent can take long to wake. */
static u64 longest_delay_after_exit(const struct schedule *schedule, u32 stack)
{
    if (stack_has(schedule, stack, "wait4") || stack_has(schedule, stack, "waitid"))
        return UINT64_MAX;
    return stack_has(schedule, stack, "nanosleep") ? 0 : AWAITED_WITHIN;
}

/* Returns the last child whose exit is likely to have ended the wait, or NULL. */
static const struct scheduled_process *note_waking_of_process(struct thread_tracker *tracker, u32 index,
                                                              u32 stack, u64 start, u64 end)
{
    struct tracked_process *process = &tracker->processes.items[index];
    const struct scheduled_process *awaited = NULL;
    FOR_EACH (child, &process->exited_children) {
        struct scheduled_process *exited = &tracker->sums->schedule->processes.items[*child];
        if (start <= exited->end &&
            end - exited->end < longest_delay_after_exit(tracker->sums->schedule, stack)) {
            exited->was_awaited = true;
            awaited = exited;
        }
    }
    process->exited_children.count = 0;
    process->woke_at = end;
    process->last_wait_length = end - start;
    return awaited;
}

static void forget_wait(struct tracked_thread *thread)
{
    thread->wait = (struct ended_wait){.thread = thread->wait.thread, .stack = NO_ID};
}

/* Adds the part of a wait up to that time. */
static void add_wait(struct thread_tracker *tracker, u32 index, u64 end, const struct waker *waker)
{
    struct tracked_thread *thread = &tracker->threads.items[index];
    thread->wait.start = thread->since;
    thread->wait.end = end;
    if (thread->is_wanted && thread->since && is_asleep(thread->state))
        schedule_sums_add_wait(tracker->sums, &thread->wait, waker);
}

static void end_wait(struct thread_tracker *tracker, u32 index, u64 end, const struct waker *waker)
{
    struct tracked_thread *thread = &tracker->threads.items[index];
    u32 process = tracker->sums->schedule->threads.items[index].process;
    const struct scheduled_process *child =
        note_waking_of_process(tracker, process, thread->wait.stack, thread->since, end);
    /* A process has lost its events by the time that it wakes its parent. */
    if (child && !waker)
        add_wait(tracker, index, end, &(struct waker){child->name, child->pid, NO_ID, true});
    else
        add_wait(tracker, index, end, waker);
    forget_wait(thread);
}

/* Threads and processes */

static u32 find_thread(const struct thread_tracker *tracker, u32 tid)
{
    return id_map_find(&tracker->living_threads, 0, tid);
}

static u32 add_process(struct thread_tracker *tracker, u32 pid, u32 parent_pid, u32 name, u64 start)
{
    struct schedule *schedule = tracker->sums->schedule;
    u32 parent = id_map_find(&tracker->living_processes, 0, parent_pid);
    vector_push(
        &schedule->processes,
        (struct scheduled_process){
            .pid = pid, .parent = parent, .name = name, .command_line = NO_ID, .start = start, .end = start});
    vector_extend(&tracker->processes, 1);
    id_map_set(&tracker->living_processes, 0, pid, (u32)schedule->processes.count - 1);
    return (u32)schedule->processes.count - 1;
}

static u32 add_thread(struct thread_tracker *tracker, struct thread_moment moment, u32 parent_pid, u64 start)
{
    struct schedule *schedule = tracker->sums->schedule;
    u32 name = string_table_intern(&schedule->texts, moment.name);
    u32 process = id_map_find(&tracker->living_processes, 0, moment.pid);
    if (process == NO_ID)
        process = add_process(tracker, moment.pid, parent_pid, name, start);
    tracker->processes.items[process].living_threads++;

    struct tracker_settings settings = tracker->settings;
    bool wants_all = !settings.pids->count && !settings.tids->count;
    bool is_listed =
        id_list_contains(settings.pids, moment.pid) || id_list_contains(settings.tids, moment.tid);
    u32 index = (u32)schedule->threads.count;
    vector_push(&schedule->threads, (struct scheduled_thread){.pid = moment.pid,
                                                              .tid = moment.tid,
                                                              .process = process,
                                                              .name = name,
                                                              .start = start,
                                                              .end = start});
    vector_push(&tracker->threads, (struct tracked_thread){.state = STATE_UNKNOWN,
                                                           .is_wanted = wants_all || is_listed,
                                                           .wait = {.thread = index, .stack = NO_ID}});
    id_map_set(&tracker->living_threads, 0, moment.tid, index);
    return index;
}

static void start_measuring(struct thread_tracker *tracker, u64 time)
{
    if (tracker->measuring_since)
        return;
    tracker->measuring_since = MAX(advance_to(tracker, time), 1);
    struct schedule *schedule = tracker->sums->schedule;
    if (!schedule->start)
        schedule->start = schedule->end = tracker->measuring_since;
}

/* A thread that was asleep when the measuring began has a switch that says so. Any other has been in the
 * state that its first record implies. */
static u32 meet_thread(struct thread_tracker *tracker, struct thread_moment moment, enum thread_state implied)
{
    start_measuring(tracker, moment.time);
    advance_to(tracker, moment.time);
    u32 index = find_thread(tracker, moment.tid);
    if (index == NO_ID)
        index = add_thread(tracker, moment, NO_ID, tracker->measuring_since);
    struct tracked_thread *thread = &tracker->threads.items[index];
    if (thread->since)
        return index;
    if (tracker->settings.sees_all_threads && implied != STATE_RUNNING)
        implied = STATE_UNKNOWN;
    change_state(tracker, index, implied, 0, implied, tracker->measuring_since);
    return index;
}

/* A shell may already have been woken by the end of the child's output. */
static void end_process(struct thread_tracker *tracker, u32 index, u64 time)
{
    enum { TIMES_LONGER = 4 };
    struct scheduled_process *process = &tracker->sums->schedule->processes.items[index];
    process->end = time;
    process->has_exited = true;
    id_map_remove(&tracker->living_processes, 0, process->pid);
    id_list_deinit(&tracker->processes.items[index].exited_children);
    if (process->parent == NO_ID)
        return;
    struct tracked_process *parent = &tracker->processes.items[process->parent];
    u64 awake_for = time - parent->woke_at;
    process->was_awaited = awake_for < AWAITED_WITHIN && awake_for * TIMES_LONGER < parent->last_wait_length;
    if (parent->living_threads)
        vector_push(&parent->exited_children, index);
}

static void end_thread(struct thread_tracker *tracker, u32 index, enum thread_state was, u64 time)
{
    const struct scheduled_thread *thread = &tracker->sums->schedule->threads.items[index];
    change_state(tracker, index, was, time, STATE_UNKNOWN, 0);
    id_map_remove(&tracker->living_threads, 0, thread->tid);
    if (!--tracker->processes.items[thread->process].living_threads)
        end_process(tracker, thread->process, time);
}

/* What it is told */

void tracker_stop_measuring(struct thread_tracker *tracker, u64 time)
{
    if (!tracker->measuring_since)
        return;
    struct schedule *schedule = tracker->sums->schedule;
    if (tracker->living_threads.count)
        time = advance_to(tracker, time);
    for (u32 index = 0; index < tracker->threads.count; index++) {
        struct tracked_thread *thread = &tracker->threads.items[index];
        if (!thread->since)
            continue;
        add_wait(tracker, index, time, NULL);
        forget_wait(thread);
        change_state(tracker, index, thread->state, time, STATE_UNKNOWN, 0);
        schedule->processes.items[schedule->threads.items[index].process].end = time;
    }
    tracker->measuring_since = 0;
}

void tracker_lose(struct thread_tracker *tracker, u64 start, u64 end)
{
    end = advance_to(tracker, end);
    FOR_EACH_SLOT (slot, &tracker->living_threads) {
        u32 index = id_slot_id(slot);
        struct tracked_thread *thread = &tracker->threads.items[index];
        if (!thread->since)
            continue;
        enum thread_state state = thread->state;
        u64 known_until = MIN(MAX(start, thread->since), end);
        add_wait(tracker, index, known_until, NULL);
        change_state(tracker, index, thread->is_unsure ? STATE_UNKNOWN : state, known_until, STATE_UNKNOWN,
                     known_until);
        change_state(tracker, index, STATE_UNKNOWN, end, state, end);
        thread->is_unsure = true;
    }
}

void tracker_fork(struct thread_tracker *tracker, struct thread_moment child, u32 parent_pid)
{
    u64 time = advance_to(tracker, child.time);
    u32 earlier = find_thread(tracker, child.tid);
    if (earlier != NO_ID)
        end_thread(tracker, earlier, STATE_UNKNOWN, time);
    u32 index = add_thread(tracker, child, parent_pid, time);
    if (tracker->measuring_since)
        change_state(tracker, index, STATE_RUNNABLE, time, STATE_RUNNABLE, time);
}

void tracker_exec(struct thread_tracker *tracker, struct thread_moment moment)
{
    u32 process = id_map_find(&tracker->living_processes, 0, moment.pid);
    if (process == NO_ID || find_thread(tracker, moment.tid) != NO_ID)
        return;
    FOR_EACH_SLOT (slot, &tracker->living_threads) {
        u32 index = id_slot_id(slot);
        struct scheduled_thread *thread = &tracker->sums->schedule->threads.items[index];
        if (thread->process != process)
            continue;
        id_map_remove(&tracker->living_threads, 0, thread->tid);
        thread->tid = moment.tid;
        id_map_set(&tracker->living_threads, 0, thread->tid, index);
        return;
    }
}

void tracker_rename(struct thread_tracker *tracker, struct thread_moment moment)
{
    struct schedule *schedule = tracker->sums->schedule;
    u32 index = find_thread(tracker, moment.tid);
    if (index == NO_ID)
        return;
    struct scheduled_thread *thread = &schedule->threads.items[index];
    thread->name = string_table_intern(&schedule->texts, moment.name);
    if (thread->pid == thread->tid)
        schedule->processes.items[thread->process].name = thread->name;
}

/* Two switches in one direction mean that the one between them was lost. */
static enum thread_state state_before_leaving(const struct tracked_thread *thread)
{
    return thread->state == STATE_RUNNING || thread->is_unsure ? STATE_RUNNING : STATE_UNKNOWN;
}

void tracker_exit(struct thread_tracker *tracker, struct thread_moment moment)
{
    u32 index = tracker->measuring_since ? meet_thread(tracker, moment, STATE_RUNNING)
                                         : find_thread(tracker, moment.tid);
    if (index != NO_ID)
        end_thread(tracker, index, state_before_leaving(&tracker->threads.items[index]),
                   advance_to(tracker, moment.time));
}

void tracker_see_running(struct thread_tracker *tracker, struct thread_moment moment)
{
    meet_thread(tracker, moment, STATE_RUNNING);
}

void tracker_switch_in(struct thread_tracker *tracker, struct thread_moment moment)
{
    u32 index = meet_thread(tracker, moment, STATE_RUNNABLE);
    struct tracked_thread *thread = &tracker->threads.items[index];
    if (is_asleep(thread->state))
        end_wait(tracker, index, tracker->now, NULL);
    enum thread_state was = thread->state == STATE_RUNNING ? STATE_UNKNOWN : thread->state;
    change_state(tracker, index, was, tracker->now, STATE_RUNNING, tracker->now);
}

void tracker_switch_out(struct thread_tracker *tracker, struct thread_moment moment, bool is_preempted)
{
    u32 index = meet_thread(tracker, moment, STATE_RUNNING);
    struct tracked_thread *thread = &tracker->threads.items[index];
    enum thread_state next = thread->wait.is_for_disk ? STATE_DISK : STATE_SLEEPING;
    if (is_preempted) {
        next = STATE_RUNNABLE;
        thread->wait.stack = NO_ID;
        if (time_ranges_overlap(tracker->sums->times, tracker->now, tracker->now + 1))
            tracker->sums->schedule->threads.items[index].preemptions++;
    }
    change_state(tracker, index, state_before_leaving(thread), tracker->now, next, tracker->now);
}

void tracker_find_asleep(struct thread_tracker *tracker, struct thread_moment moment)
{
    u32 index = find_thread(tracker, moment.tid);
    if (index != NO_ID && tracker->threads.items[index].since)
        return;
    /* It has had no switch, so it has slept since the measuring began. */
    index = meet_thread(tracker, moment, STATE_RUNNING);
    u64 start = tracker->measuring_since;
    change_state(tracker, index, STATE_SLEEPING, start, STATE_SLEEPING, start);
    tracker->threads.items[index].is_unsure = true;
}

struct ended_wait *tracker_wait_of(struct thread_tracker *tracker, u32 tid)
{
    u32 index = find_thread(tracker, tid);
    return index == NO_ID ? NULL : &tracker->threads.items[index].wait;
}

bool tracker_is_asleep(const struct thread_tracker *tracker, u32 tid)
{
    u32 index = find_thread(tracker, tid);
    return index != NO_ID && is_asleep(tracker->threads.items[index].state);
}

void tracker_wake(struct thread_tracker *tracker, u32 tid, u64 time, const struct waker *waker)
{
    if (!tracker_is_asleep(tracker, tid))
        return;
    u32 index = find_thread(tracker, tid);
    time = advance_to(tracker, time);
    end_wait(tracker, index, time, waker);
    change_state(tracker, index, tracker->threads.items[index].state, time, STATE_RUNNABLE, time);
}
