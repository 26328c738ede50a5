/* Running processes, as /proc tells of them. Any thread may call. */
#pragma once

#include "base/containers/vector.h"

/* What /proc/PID/stat says. Times are in nanoseconds, in steps of a tick. */
struct process_stat {
    char name[64];
    char state; /* as ps shows it */
    u32 parent;
    u64 user_time;
    u64 system_time;
    u64 children_user_time; /* of those that it has waited for, like the next */
    u64 children_system_time;
    u64 start_time; /* since the boot */
};

/* Of all the threads of a process, and of one thread alone. False if there is none, which leaves zeros. */
bool process_stat_read(struct process_stat *stat, u32 pid);
bool thread_stat_read(struct process_stat *stat, u32 tid);

/* The unit of the times in /proc, in nanoseconds. */
u64 proc_tick(void);

/* When a process started, in nanoseconds since 1970 and to a hundredth of a second; or 0 if there is none. */
u64 process_start_date(u32 pid);

/* The pid that a process has in its own namespace. */
u32 process_inner_pid(u32 pid);

/* Adds the children of the listed processes, and theirs in turn. */
void process_list_add_descendants(struct id_list *pids);
