#include "views/waits/summary.h"

static void rank(struct ranking *ranking, size_t index, u64 time)
{
    vector_push(ranking, (struct keyed_id){UINT64_MAX - time, (u32)index});
}

enum { FEW_WAITS = 2, NEARLY_ALL_PERCENT = 90 };

static bool is_most_of_life(const struct wait_row *row, u64 time)
{
    return time > row->lifetimes / 100 * NEARLY_ALL_PERCENT;
}

/* A pool's threads wait side by side for work, or are never given any. */
static bool is_idle_pool(const struct wait_row *row, enum wait_reason reason)
{
    if (row->thread_count < 2 || reason == REASON_DISK || reason == REASON_CHILD)
        return false;
    bool is_never_needed =
        is_most_of_life(row, row->lengths.total) && row->lengths.count <= (u64)FEW_WAITS * row->thread_count;
    return reason == REASON_CONDITION || is_never_needed;
}

/* A background thread spends its life on conditions, here or elsewhere, and is seldom woken. */
static bool is_idle_alone(const struct wait_row *row, enum wait_reason reason, u64 time_on_conditions)
{
    u64 seconds = row->lifetimes / NS_PER_SECOND + 1;
    return reason == REASON_CONDITION && is_most_of_life(row, time_on_conditions) &&
           row->lengths.count <= FEW_WAITS * seconds;
}

static enum wait_reason find_reason(const struct schedule *schedule, const struct wait_row *row,
                                    const struct ranking *wakings)
{
    u64 half = row->lengths.total / 2;
    u64 time_until_exits = 0;
    FOR_EACH (entry, wakings)
        time_until_exits += schedule->wakings.items[entry->id].is_exit ? ranked_time(*entry) : 0;
    struct wait_ending ending = {.stack = NO_ID, .is_exit = time_until_exits > half};
    if (wakings->count && ranked_time(wakings->items[0]) > half)
        ending.stack = schedule->wakings.items[wakings->items[0].id].whole_stack;
    return wait_reason_of(schedule, row, ending);
}

static void judge_rows(struct wait_summary *summary)
{
    const struct schedule *schedule = summary->schedule;
    vector_extend(&summary->rows, schedule->rows.count);
    for (size_t i = 0; i < schedule->wakings.count; i++) {
        const struct waking *waking = &schedule->wakings.items[i];
        if (waking->futex == NO_ID)
            rank(&summary->rows.items[waking->row].wakings, i, waking->time);
    }
    for (size_t i = 0; i < schedule->rows.count; i++) {
        const struct wait_row *row = &schedule->rows.items[i];
        struct judged_row *judged = &summary->rows.items[i];
        vector_sort_by(&judged->wakings, key);
        judged->reason = find_reason(schedule, row, &judged->wakings);
    }
}

static void rank_rows(struct wait_summary *summary)
{
    const struct schedule *schedule = summary->schedule;
    MAP(u64) time_on_conditions = {0}; /* by the name of the threads */
    for (size_t i = 0; i < schedule->rows.count; i++) {
        const struct wait_row *row = &schedule->rows.items[i];
        if (summary->rows.items[i].reason == REASON_CONDITION)
            *map_entry(&time_on_conditions, 0, row->name) += row->lengths.total;
    }
    for (size_t i = 0; i < schedule->rows.count; i++) {
        const struct wait_row *row = &schedule->rows.items[i];
        struct judged_row *judged = &summary->rows.items[i];
        u64 on_conditions = *map_entry(&time_on_conditions, 0, row->name);
        judged->is_idle = !row->has_main_thread && (is_idle_pool(row, judged->reason) ||
                                                    is_idle_alone(row, judged->reason, on_conditions));
        rank(judged->is_idle ? &summary->idle_rows : &summary->busy_rows, i, row->lengths.total);
    }
    map_deinit(&time_on_conditions);
    vector_sort_by(&summary->busy_rows, key);
    vector_sort_by(&summary->idle_rows, key);
}

static bool is_wait_for_lock(const struct wait_summary *summary, u32 row)
{
    return summary->rows.items[row].reason == REASON_LOCK && !summary->rows.items[row].is_idle;
}

static void find_locks(struct wait_summary *summary)
{
    const struct schedule *schedule = summary->schedule;
    vector_extend(&summary->locks, schedule->futexes.count);
    for (size_t i = 0; i < schedule->futex_waits.count; i++) {
        const struct futex_wait *wait = &schedule->futex_waits.items[i];
        if (is_wait_for_lock(summary, wait->row))
            rank(&summary->locks.items[wait->futex].waits, i, wait->time);
    }
    for (size_t i = 0; i < schedule->wakings.count; i++) {
        const struct waking *waking = &schedule->wakings.items[i];
        if (waking->futex != NO_ID && is_wait_for_lock(summary, waking->row))
            rank(&summary->locks.items[waking->futex].wakings, i, waking->time);
    }
    for (size_t i = 0; i < summary->locks.count; i++) {
        struct contended_lock *lock = &summary->locks.items[i];
        vector_sort_by(&lock->waits, key);
        vector_sort_by(&lock->wakings, key);
        if (lock->waits.count)
            rank(&summary->contended, i, schedule->futexes.items[i].time);
    }
    vector_sort_by(&summary->contended, key);
}

static void group_threads(struct wait_summary *summary)
{
    const struct schedule *schedule = summary->schedule;
    FOR_EACH (thread, &schedule->threads) {
        if (!lifetime_in(thread->times))
            continue;
        u32 index = map_intern(&summary->groups, 0, thread->name,
                               (struct thread_group){.name = thread->name, .first_tid = thread->tid});
        struct thread_group *group = &summary->groups.items[index];
        vector_push(&group->threads, (u32)(thread - schedule->threads.items));
        group->count++;
        group->waits += thread->waits;
        summary->thread_count++;
        for (enum thread_state state = 0; state < STATE_COUNT; state++) {
            group->times[state] += thread->times[state];
            summary->times[state] += thread->times[state];
        }
    }
    for (size_t i = 0; i < schedule->rows.count; i++) {
        const struct wait_row *row = &schedule->rows.items[i];
        const struct judged_row *judged = &summary->rows.items[i];
        u32 group = id_map_find(&summary->groups.index, 0, row->name);
        if (group < summary->groups.count && (judged->is_idle || judged->reason == REASON_CHILD))
            summary->groups.items[group].idle_time += row->lengths.total;
    }
    for (size_t i = 0; i < summary->groups.count; i++) {
        const struct thread_group *group = &summary->groups.items[i];
        u64 lifetime = lifetime_in(group->times);
        rank(&summary->group_order, i, lifetime - MIN(group->idle_time, lifetime));
    }
    vector_sort_by(&summary->group_order, key);
}

void wait_summary_init(struct wait_summary *summary, const struct schedule *schedule,
                       const struct time_ranges *times)
{
    *summary = (struct wait_summary){.schedule = schedule};
    judge_rows(summary);
    rank_rows(summary);
    find_locks(summary);
    group_threads(summary);
    FOR_EACH (process, &schedule->processes)
        if (lifetime_in(process->times))
            summary->process_count++;
    critical_path_init(&summary->path, schedule, times);
}

void wait_summary_deinit(struct wait_summary *summary)
{
    FOR_EACH (row, &summary->rows)
        vector_deinit(&row->wakings);
    FOR_EACH (lock, &summary->locks) {
        vector_deinit(&lock->waits);
        vector_deinit(&lock->wakings);
    }
    vector_deinit(&summary->rows);
    vector_deinit(&summary->busy_rows);
    vector_deinit(&summary->idle_rows);
    vector_deinit(&summary->locks);
    vector_deinit(&summary->contended);
    FOR_EACH (group, &summary->groups)
        id_list_deinit(&group->threads);
    map_deinit(&summary->groups);
    vector_deinit(&summary->group_order);
    critical_path_deinit(&summary->path);
}
