/* Follows each thread from state to state, and tells the sums of every span that ends. It is told what
 * happened, in time order, and knows nothing of records. Threads go by their tids. */
#pragma once

#include "profile/schedule/sums.h"

struct tracker_settings {
    const struct id_list *pids; /* that are wanted; with none in either list, all are */
    const struct id_list *tids;
    bool sees_all_threads; /* of the machine, so that nothing is known of one before its first record */
};

struct thread_tracker {
    struct schedule_sums *sums;
    struct tracker_settings settings;
    VECTOR(struct tracked_thread) threads;    /* beside the schedule's */
    VECTOR(struct tracked_process) processes; /* the same */
    struct id_map living_threads;             /* by tid */
    struct id_map living_processes;           /* by pid */
    u64 measuring_since;                      /* 0 while nothing is measured */
    u64 now;
    size_t running;
    size_t demand; /* the threads that are running or runnable */
};

void thread_tracker_deinit(struct thread_tracker *tracker);

/* A thread, and its name at that time. */
struct thread_moment {
    u32 pid;
    u32 tid;
    const char *name;
    u64 time;
};

void tracker_stop_measuring(struct thread_tracker *tracker, u64 time);

/* Records may be missing between the two times. */
void tracker_lose(struct thread_tracker *tracker, u64 start, u64 end);

void tracker_fork(struct thread_tracker *tracker, struct thread_moment child, u32 parent_pid);
void tracker_rename(struct thread_tracker *tracker, struct thread_moment moment);
void tracker_exit(struct thread_tracker *tracker, struct thread_moment moment);

/* A thread other than the main one that execs is the last of its process, and takes over the main one's tid.
 */
void tracker_exec(struct thread_tracker *tracker, struct thread_moment moment);

/* It has been seen on a CPU. */
void tracker_see_running(struct thread_tracker *tracker, struct thread_moment moment);
void tracker_switch_in(struct thread_tracker *tracker, struct thread_moment moment);
void tracker_switch_out(struct thread_tracker *tracker, struct thread_moment moment, bool is_preempted);

/* The recorder has seen it asleep at about that time. The kernel's own records overrule that. */
void tracker_find_asleep(struct thread_tracker *tracker, struct thread_moment moment);

/* What is known of the wait that a thread is in, or is about to begin. It is forgotten when that ends. NULL
 * for a thread that is not followed. */
struct ended_wait *tracker_wait_of(struct thread_tracker *tracker, u32 tid);

/* Whether waking it would end a wait. */
bool tracker_is_asleep(const struct thread_tracker *tracker, u32 tid);
void tracker_wake(struct thread_tracker *tracker, u32 tid, u64 time, const struct waker *waker);
