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

struct unfinished_execs {
    VECTOR_OF(struct unfinished_exec);
};

enum { MOST_DROPPED_NAMES = 5 };

/* A plain value, which may be copied. */
struct dropped_programs {
    char names[MOST_DROPPED_NAMES][TASK_NAME_SIZE]; /* of the first few */
    size_t count;
    bool has_more;
};

/* Takes in a record of any type. They must come in time order. */
MUST_CHECK struct error *dropped_programs_take_record(struct dropped_programs *dropped,
                                                      struct unfinished_execs *execs,
                                                      const struct record *record);
void dropped_programs_add(struct dropped_programs *sum, const struct dropped_programs *more);

/* Adds a note if any task was dropped. */
void dropped_programs_explain(const struct dropped_programs *dropped, struct notes *notes);
