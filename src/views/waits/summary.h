/* A schedule in the order in which it answers "why is this slow?". It borrows the schedule. */
#pragma once

#include "base/containers/sort.h"
#include "views/waits/critical_path.h"
#include "views/waits/reasons.h"

/* Indices into one of the schedule's lists, the longest time first. A key is UINT64_MAX less that time. */
struct ranking {
    VECTOR_OF(struct keyed_id);
};

static inline u64 ranked_time(struct keyed_id entry)
{
    return UINT64_MAX - entry.key;
}

struct judged_row {
    enum wait_reason reason;
    bool is_idle;           /* a pool or a background thread waits there for work */
    struct ranking wakings; /* of schedule.wakings */
};

/* A futex that threads have waited for as a lock. */
struct contended_lock {
    struct ranking waits;   /* of schedule.futex_waits */
    struct ranking wakings; /* of schedule.wakings */
};

/* The threads of one name. */
struct thread_group {
    u32 name;
    u32 first_tid;
    u32 count;
    u64 times[STATE_COUNT];
    u64 idle_time; /* in waits for work or for children, which are not why a program is slow */
    u64 waits;
    struct id_list threads; /* among the schedule's */
};

struct wait_summary {
    const struct schedule *schedule;
    u64 times[STATE_COUNT]; /* of all threads */
    size_t thread_count;    /* that have any time */
    size_t process_count;
    VECTOR(struct judged_row) rows; /* beside the schedule's */
    struct ranking busy_rows;
    struct ranking idle_rows;
    VECTOR(struct contended_lock) locks; /* beside schedule.futexes */
    struct ranking contended;
    MAP(struct thread_group) groups;
    struct ranking group_order; /* by the time that is not idle */
    struct critical_path path;
};

void wait_summary_init(struct wait_summary *summary, const struct schedule *schedule,
                       const struct time_ranges *times);
void wait_summary_deinit(struct wait_summary *summary);
