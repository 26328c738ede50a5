#include "render/script/records.h"

#include <sys/mman.h>

static char letter_if(bool is_set, char letter)
{
    return is_set ? letter : '-';
}

static struct error *describe_mmap(const struct record *record, struct output *text)
{
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    output_format(text, " %d/%d: [%#llx(%#llx) @ %#llx", (i32)mmap.pid, (i32)mmap.tid, mmap.start,
                  mmap.length, mmap.offset);
    if (record->type == PERF_RECORD_MMAP) {
        output_format(text, "]: %c %s", mmap.protection & PROT_EXEC ? 'x' : 'r', mmap.path);
        return NULL;
    }
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        output_format(text, " <%s>", build_id_format(&mmap.build_id).text);
    else
        output_format(text, " %02x:%02x %llu %llu", mmap.major, mmap.minor, mmap.inode, mmap.generation);
    output_format(text, "]: %c%c%c%c %s", letter_if(mmap.protection & PROT_READ, 'r'),
                  letter_if(mmap.protection & PROT_WRITE, 'w'), letter_if(mmap.protection & PROT_EXEC, 'x'),
                  mmap.flags & MAP_SHARED ? 's' : 'p', mmap.path);
    return NULL;
}

static struct error *describe_comm(const struct record *record, struct output *text)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    output_format(text, "%s: %s:%d/%d", comm.is_exec ? " exec" : "", comm.name, (i32)comm.pid, (i32)comm.tid);
    return NULL;
}

static struct error *describe_task(const struct record *record, struct output *text)
{
    struct task_record task;
    TRY(record_decode_task(record, &task));
    output_format(text, "(%d:%d):(%d:%d)", (i32)task.pid, (i32)task.tid, (i32)task.parent_pid,
                  (i32)task.parent_tid);
    return NULL;
}

static const char *direction_of_switch(const struct record *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return "IN";
    return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt" : "OUT";
}

static struct error *describe_switch(const struct record *record, struct output *text)
{
    output_format(text, " %-11s", direction_of_switch(record));
    struct cursor body = record_body(record);
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
        i32 pid = (i32)cursor_u32(&body);
        i32 tid = (i32)cursor_u32(&body);
        output_format(text, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid, tid);
    }
    return record_check(record, &body);
}

static struct error *describe_loss(const struct record *record, struct output *text)
{
    struct lost_record lost;
    TRY(record_decode_lost(record, &lost));
    output_format(text, " lost %llu", lost.count);
    return NULL;
}

struct error *side_band_describe(const struct record *record, struct output *text)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return describe_mmap(record, text);
    case PERF_RECORD_COMM:
        return describe_comm(record, text);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return describe_task(record, text);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return describe_switch(record, text);
    default:
        return describe_loss(record, text);
    }
}

bool side_band_is_shown(const struct script_style *style, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return style->shows_mappings;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return style->shows_tasks;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return style->shows_switches;
    case PERF_RECORD_LOST:
        return style->shows_losses;
    default:
        return false;
    }
}

/* A COMM is about the thread that it names, which need not be the one that ran. */
const struct thread *side_band_thread(struct tasks *tasks, const struct record *record,
                                      const struct sample *identity)
{
    if (record->type != PERF_RECORD_COMM)
        return tasks_thread(tasks, identity->pid, identity->tid);
    struct cursor body = record_body(record);
    u32 pid = cursor_u32(&body);
    u32 tid = cursor_u32(&body);
    return tasks_thread(tasks, pid, tid);
}
