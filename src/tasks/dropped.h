/* Finds the processes whose events the kernel dropped at an exec, as it does where the new program is not
 * dumpable: one that is set-uid or set-gid, has file capabilities, or cannot be read.
 *
 * The kernel writes the COMM record of the exec and then an EXIT record, although the task lives on. Any
 * other exec maps its program in between. So the records must include mappings, and come from events that
 * follow tasks: those of whole CPUs are never dropped. Zero is the empty state. Not for use by two threads.
 */
#pragma once

#include "base/notes.h"
#include "perfdata/record.h"

enum { TASK_NAME_SIZE = 16 };

/* A task that has begun an exec, and has mapped nothing since. */
struct unfinished_exec {
    u32 tid;
    char name[TASK_NAME_SIZE];
};

struct dropped_tasks {
    VECTOR(struct unfinished_exec) execs;
    struct text_list names; /* of the first few programs, in quotes */
    bool has_more_names;
};

/* Takes in a record of any type. They must come in time order. */
MUST_CHECK struct error *dropped_tasks_apply(struct dropped_tasks *dropped, const struct record *record);

/* Adds a note if any task was dropped. */
void dropped_tasks_explain(const struct dropped_tasks *dropped, struct notes *notes);
void dropped_tasks_deinit(struct dropped_tasks *dropped);
