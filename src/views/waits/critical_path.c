#include "views/waits/critical_path.h"

#include "base/containers/sort.h"

/* Those that were awaited, by their ends. */
struct children {
    VECTOR_OF(struct keyed_id);
};

/* By process. */
struct families {
    VECTOR_OF(struct children);
};

static void families_init(struct families *families, const struct schedule *schedule)
{
    *families = (struct families){0};
    vector_extend(families, schedule->processes.count);
    for (u32 i = 0; i < schedule->processes.count; i++) {
        const struct scheduled_process *process = &schedule->processes.items[i];
        if (process->was_awaited)
            vector_push(&families->items[process->parent], (struct keyed_id){process->end, i});
    }
    FOR_EACH (children, families)
        vector_sort_by(children, key);
}

static void families_deinit(struct families *families)
{
    FOR_EACH (children, families)
        vector_deinit(children);
    vector_deinit(families);
}

/* Of the processes that have no parent but have waited for a child, the one that lived longest. */
static u32 find_root(const struct schedule *schedule, const struct families *families)
{
    u32 root = NO_ID;
    u64 longest = 0;
    for (u32 i = 0; i < schedule->processes.count; i++) {
        const struct scheduled_process *process = &schedule->processes.items[i];
        if (process->parent == NO_ID && families->items[i].count && process->end - process->start > longest) {
            root = i;
            longest = process->end - process->start;
        }
    }
    return root;
}

/* The last step comes first. */
static void trace_back(struct critical_path *path, const struct schedule *schedule)
{
    SCOPED(families) families;
    families_init(&families, schedule);
    u32 at = find_root(schedule, &families);
    u64 time = at == NO_ID ? 0 : schedule->processes.items[at].end;
    while (at != NO_ID) {
        const struct scheduled_process *process = &schedule->processes.items[at];
        struct children *children = &families.items[at];
        children->count = vector_count_up_to(children, key, time);
        u64 start = MIN(children->count ? vector_last(children)->key : process->start, time);
        if (start < time)
            vector_push(path, (struct path_step){at, start, time});
        time = start;
        at = children->count ? children->items[--children->count].id : process->parent;
    }
}

static void add_clipped(struct critical_path *path, struct path_step step, const struct time_ranges *times)
{
    while (step.start < step.end) {
        u64 edge = MIN(time_edge_after(&(struct time_edges){.ranges = times}, step.start), step.end);
        if (time_ranges_overlap(times, step.start, edge))
            vector_push(path, (struct path_step){step.process, step.start, edge});
        step.start = edge;
    }
}

void critical_path_init(struct critical_path *path, const struct schedule *schedule,
                        const struct time_ranges *times)
{
    *path = (struct critical_path){0};
    SCOPED(critical_path) backwards = {0};
    trace_back(&backwards, schedule);
    for (size_t i = backwards.count; i--;)
        add_clipped(path, backwards.items[i], times);
}

void critical_path_deinit(struct critical_path *path)
{
    vector_deinit(path);
}
