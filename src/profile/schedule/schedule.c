#include "profile/schedule/schedule.h"

const char *thread_state_name(enum thread_state state)
{
    static const char *const names[STATE_COUNT] = {"running", "runnable", "sleeping", "disk", "unknown"};
    return names[state];
}

void schedule_destroy(struct schedule *schedule)
{
    FOR_EACH (thread, &schedule->threads) {
        vector_deinit(&thread->lane);
        vector_deinit(&thread->spans);
    }
    vector_deinit(&schedule->threads);
    vector_deinit(&schedule->processes);
    vector_deinit(&schedule->time_by_running);
    vector_deinit(&schedule->work_by_demand);
    FOR_EACH (row, &schedule->rows)
        spread_deinit(&row->lengths);
    map_deinit(&schedule->rows);
    map_deinit(&schedule->wakings);
    map_deinit(&schedule->futexes);
    map_deinit(&schedule->futex_waits);
    string_table_deinit(&schedule->texts);
    stack_tree_deinit(&schedule->stacks);
    code_finder_deinit(&schedule->finder);
    free(schedule);
}
