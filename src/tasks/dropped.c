#include "tasks/dropped.h"

#include "base/io/output.h"

#include <linux/perf_event.h>
#include <stdio.h>

/* An exec is unfinished for microseconds, so few are at once. The limit bounds the work on a damaged
 * recording. */
enum { MOST_EXECS = 256 };

static struct unfinished_exec *find_exec(const struct unfinished_execs *execs, u32 tid)
{
    FOR_EACH (exec, execs)
        if (exec->tid == tid)
            return exec;
    return NULL;
}

static void forget_exec(struct unfinished_execs *execs, u32 tid)
{
    struct unfinished_exec *exec = find_exec(execs, tid);
    if (exec)
        *exec = execs->items[--execs->count];
}

static struct error *apply_comm(struct unfinished_execs *execs, const struct record *record)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    forget_exec(execs, comm.tid);
    if (comm.is_exec && execs->count < MOST_EXECS) {
        struct unfinished_exec *exec = vector_push(execs, (struct unfinished_exec){.tid = comm.tid});
        snprintf(exec->name, sizeof exec->name, "%s", comm.name);
    }
    return NULL;
}

static struct error *apply_mmap(struct unfinished_execs *execs, const struct record *record)
{
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    forget_exec(execs, mmap.tid);
    return NULL;
}

static void add_name(struct dropped_programs *dropped, const char name[TASK_NAME_SIZE])
{
    for (size_t i = 0; i < dropped->count; i++)
        if (text_equal(dropped->names[i], name))
            return;
    if (dropped->count < MOST_DROPPED_NAMES)
        memcpy(dropped->names[dropped->count++], name, TASK_NAME_SIZE);
    else
        dropped->has_more = true;
}

static struct error *apply_exit(struct dropped_programs *dropped, struct unfinished_execs *execs,
                                const struct record *record)
{
    struct task_record exit;
    TRY(record_decode_task(record, &exit));
    const struct unfinished_exec *exec = find_exec(execs, exit.tid);
    if (exec)
        add_name(dropped, exec->name);
    forget_exec(execs, exit.tid);
    return NULL;
}

struct error *dropped_programs_take_record(struct dropped_programs *dropped, struct unfinished_execs *execs,
                                           const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_COMM:
        return apply_comm(execs, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return execs->count ? apply_mmap(execs, record) : NULL;
    case PERF_RECORD_EXIT:
        return apply_exit(dropped, execs, record);
    case PERF_RECORD_LOST:
        /* The mappings may be among what was lost. */
        execs->count = 0;
        return NULL;
    default:
        return NULL;
    }
}

void dropped_programs_add(struct dropped_programs *sum, const struct dropped_programs *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_name(sum, more->names[i]);
    sum->has_more |= more->has_more;
}

void dropped_programs_explain(const struct dropped_programs *dropped, struct notes *notes)
{
    if (!dropped->count)
        return;
    SCOPED(output) names = {0};
    for (size_t i = 0; i < dropped->count; i++)
        output_format(&names, "%s'%s'", i ? ", " : "", dropped->names[i]);
    notes_add(notes, NOTE_EVENTS_DROPPED,
              "Nothing was measured of %s%s, nor of what %s started: the kernel drops a process's events at "
              "the exec of a program that is set-uid or set-gid, has file capabilities, or cannot be read. "
              "Run cohort as the user and group that the program runs as, or as root with -a.",
              output_peek(&names), dropped->has_more ? " and others" : "",
              dropped->count > 1 ? "they" : "it");
}
