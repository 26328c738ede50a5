#include "tasks/dropped.h"

#include <linux/perf_event.h>
#include <stdio.h>

/* An exec is unfinished for microseconds, so few are at once. The limit bounds the work on a damaged
 * recording. */
enum { MOST_EXECS = 256, MOST_NAMES = 5 };

static struct unfinished_exec *find_exec(const struct dropped_tasks *dropped, u32 tid)
{
    FOR_EACH (exec, &dropped->execs)
        if (exec->tid == tid)
            return exec;
    return NULL;
}

static void forget_exec(struct dropped_tasks *dropped, u32 tid)
{
    struct unfinished_exec *exec = find_exec(dropped, tid);
    if (exec)
        *exec = dropped->execs.items[--dropped->execs.count];
}

static struct error *apply_comm(struct dropped_tasks *dropped, const struct record *record)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    forget_exec(dropped, comm.tid);
    if (comm.is_exec && dropped->execs.count < MOST_EXECS) {
        struct unfinished_exec *exec =
            vector_push(&dropped->execs, (struct unfinished_exec){.tid = comm.tid});
        snprintf(exec->name, sizeof exec->name, "%s", comm.name);
    }
    return NULL;
}

static struct error *apply_mmap(struct dropped_tasks *dropped, const struct record *record)
{
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    forget_exec(dropped, mmap.tid);
    return NULL;
}

static void add_name(struct dropped_tasks *dropped, const char *name)
{
    AUTO_FREE char *quoted = text_format("'%s'", name);
    if (text_list_contains(&dropped->names, quoted))
        return;
    if (dropped->names.count < MOST_NAMES)
        text_list_add(&dropped->names, quoted);
    else
        dropped->has_more_names = true;
}

static struct error *apply_exit(struct dropped_tasks *dropped, const struct record *record)
{
    struct task_record exit;
    TRY(record_decode_task(record, &exit));
    const struct unfinished_exec *exec = find_exec(dropped, exit.tid);
    if (exec)
        add_name(dropped, exec->name);
    forget_exec(dropped, exit.tid);
    return NULL;
}

struct error *dropped_tasks_apply(struct dropped_tasks *dropped, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_COMM:
        return apply_comm(dropped, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return dropped->execs.count ? apply_mmap(dropped, record) : NULL;
    case PERF_RECORD_EXIT:
        return apply_exit(dropped, record);
    case PERF_RECORD_LOST:
        /* The mappings may be among what was lost. */
        dropped->execs.count = 0;
        return NULL;
    default:
        return NULL;
    }
}

void dropped_tasks_explain(const struct dropped_tasks *dropped, struct notes *notes)
{
    if (!dropped->names.count)
        return;
    AUTO_FREE char *names = text_list_join(&dropped->names, ", ");
    notes_add(notes,
              "Nothing was measured of %s%s, nor of what %s started: the kernel drops a process's events at "
              "the exec of a "
              "program that is set-uid or set-gid, has file capabilities, or cannot be read. Run cohort as "
              "the user and "
              "group that the program runs as, or as root with -a.",
              names, dropped->has_more_names ? " and others" : "", dropped->names.count > 1 ? "they" : "it");
}

void dropped_tasks_deinit(struct dropped_tasks *dropped)
{
    vector_deinit(&dropped->execs);
    text_list_deinit(&dropped->names);
}
