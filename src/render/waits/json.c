#include "render/duration.h"
#include "render/waits/waits.h"

static void json_states(struct json *json, const struct schedule *schedule, const u64 *times)
{
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        if (state == STATE_DISK && !schedule->knows_disk)
            json_null(json, thread_state_name(state));
        else
            json_u64(json, thread_state_name(state), times[state]);
    }
}

static void json_threads(struct json *json, const struct schedule *schedule)
{
    json_begin_array(json, "threads");
    FOR_EACH (thread, &schedule->threads) {
        if (!lifetime_in(thread->times))
            continue;
        json_begin_object(json, NULL);
        json_u64(json, "pid", thread->pid);
        json_u64(json, "tid", thread->tid);
        json_text(json, "comm", schedule_text(schedule, thread->name));
        json_states(json, schedule, thread->times);
        json_u64(json, "lifetime", lifetime_in(thread->times));
        json_u64(json, "start", thread->start);
        json_u64(json, "end", thread->end);
        json_u64(json, "waits", thread->waits);
        json_u64(json, "preemptions", thread->preemptions);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_process_name(struct json *json, const struct schedule *schedule,
                              const struct scheduled_process *process)
{
    json_u64(json, "pid", process->pid);
    json_text(json, "comm", schedule_text(schedule, process->name));
    json_text(json, "command", schedule_text(schedule, process->command_line));
}

static void json_processes(struct json *json, const struct wait_summary *summary)
{
    const struct schedule *schedule = summary->schedule;
    json_begin_array(json, "processes");
    FOR_EACH (process, &schedule->processes) {
        if (!lifetime_in(process->times))
            continue;
        json_begin_object(json, NULL);
        json_process_name(json, schedule, process);
        json_id(json, "parent",
                process->parent == NO_ID ? NO_ID : schedule->processes.items[process->parent].pid);
        json_u64(json, "start", process->start);
        json_u64(json, "end", process->end);
        json_states(json, schedule, process->times);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "critical_path");
    FOR_EACH (step, &summary->path) {
        json_begin_object(json, NULL);
        json_process_name(json, schedule, &schedule->processes.items[step->process]);
        json_u64(json, "start", step->start);
        json_u64(json, "end", step->end);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_stack(struct json *json, const struct schedule *schedule, u32 stack)
{
    json_begin_array(json, "stack");
    FOR_EACH_NODE (node, schedule, stack) {
        const struct function *function = schedule_function(schedule, node);
        json_begin_object(json, NULL);
        json_text(json, "symbol", function->name);
        json_text(json, "dso", code_binary_of(code_finder_table(&schedule->finder), function)->name);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_wakers(struct json *json, const struct schedule *schedule, const struct ranking *wakings)
{
    if (!schedule->knows_wakers && !wakings->count) {
        json_null(json, "wakers");
        return;
    }
    json_begin_array(json, "wakers");
    FOR_EACH (entry, wakings) {
        const struct waking *waking = &schedule->wakings.items[entry->id];
        json_begin_object(json, NULL);
        json_text(json, "comm", schedule_text(schedule, waking->name));
        json_id(json, "tid", waking->tid);
        json_bool(json, "exit", waking->is_exit);
        json_u64(json, "count", waking->count);
        json_u64(json, "time", waking->time);
        json_stack(json, schedule, waking->stack);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_rows(struct json *json, const struct wait_summary *summary, const struct ranking *rows)
{
    const struct schedule *schedule = summary->schedule;
    FOR_EACH (entry, rows) {
        const struct wait_row *row = &schedule->rows.items[entry->id];
        const struct judged_row *judged = &summary->rows.items[entry->id];
        json_begin_object(json, NULL);
        json_text(json, "comm", schedule_text(schedule, row->name));
        json_u64(json, "threads", row->thread_count);
        json_text(json, "reason", wait_reason_name(judged->reason));
        json_bool(json, "idle", judged->is_idle);
        json_u64(json, "count", row->lengths.count);
        json_spread(json, "duration", &row->lengths);
        json_stack(json, schedule, row->stack);
        json_wakers(json, schedule, &judged->wakings);
        json_end_object(json);
    }
}

static void json_lock(struct json *json, const struct wait_summary *summary, u32 index)
{
    const struct schedule *schedule = summary->schedule;
    const struct futex *futex = &schedule->futexes.items[index];
    json_begin_object(json, NULL);
    json_u64(json, "pid", futex->pid);
    json_address(json, "address", futex->address);
    json_u64(json, "count", futex->waits);
    json_u64(json, "time", futex->time);
    json_u64(json, "threads", futex->waiter_count);
    json_begin_array(json, "waiters");
    FOR_EACH (entry, &summary->locks.items[index].waits) {
        const struct futex_wait *wait = &schedule->futex_waits.items[entry->id];
        json_begin_object(json, NULL);
        json_text(json, "comm", schedule_text(schedule, schedule->rows.items[wait->row].name));
        json_u64(json, "count", wait->count);
        json_u64(json, "time", wait->time);
        json_stack(json, schedule, schedule->rows.items[wait->row].stack);
        json_end_object(json);
    }
    json_end_array(json);
    json_wakers(json, schedule, &summary->locks.items[index].wakings);
    json_end_object(json);
}

void waits_write_json(const struct wait_summary *summary, const struct notes *notes, struct output *output)
{
    const struct schedule *schedule = summary->schedule;
    struct json json = json_begin_document(output, 2);
    json_u64(&json, "start", schedule->start);
    json_u64(&json, "end", schedule->end);
    json_u64(&json, "duration", schedule->wall_time);
    json_u64(&json, "switches", schedule->switches);
    json_u64(&json, "lost", sample_counts_lost(&schedule->counts));
    json_notes(&json, notes);
    json_begin_array(&json, "parallelism");
    FOR_EACH (time, &schedule->time_by_running)
        json_u64(&json, NULL, *time);
    json_end_array(&json);
    json_begin_array(&json, "work_by_demand");
    FOR_EACH (time, &schedule->work_by_demand)
        json_u64(&json, NULL, *time);
    json_end_array(&json);
    json_threads(&json, schedule);
    json_processes(&json, summary);

    json_begin_array(&json, "waits");
    json_rows(&json, summary, &summary->busy_rows);
    json_rows(&json, summary, &summary->idle_rows);
    json_end_array(&json);
    if (schedule->knows_futexes) {
        json_begin_array(&json, "locks");
        FOR_EACH (entry, &summary->contended)
            json_lock(&json, summary, entry->id);
        json_end_array(&json);
    } else {
        json_null(&json, "locks");
    }
    json_end_object(&json);
}
