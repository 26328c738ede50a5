/* As in perf, a thread is listed under its last name, even if it has no samples under that one. A part of a
 * recording cannot know whether a thread had samples in the parts before it. So each part keeps a log, and
 * the logs are then followed in order. Zero is ready for use. Not for use by two threads. */
#pragma once

#include "profile/contexts.h"

/* It borrows the names from the tasks. */
struct thread_log {
    VECTOR_OF(struct thread_event);
};

void thread_log_deinit(struct thread_log *log);

/* Only for the first sample under each name. */
void thread_log_add_sample(struct thread_log *log, const struct tasks *tasks, const struct thread *thread);

/* For any side-band record, once the tasks have taken it in. */
MUST_CHECK struct error *thread_log_add_record(struct thread_log *log, struct tasks *tasks,
                                               const struct record *record);

/* Names the threads that have had samples, and empties the log. `sampled` goes from one log to the next, and
 * holds those whose tids have not been used again. */
void thread_log_follow(struct thread_log *log, struct id_map *sampled, struct context_table *contexts);
