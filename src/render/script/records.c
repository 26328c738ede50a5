/* The records that --show-task-events and its like add to script. */
#include "base/io/escape.h"
#include "render/json.h"
#include "render/script/state.h"

#include <sys/mman.h>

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
    output_format(text, "]: %c%c%c%c %s", mmap.protection & PROT_READ ? 'r' : '-',
                  mmap.protection & PROT_WRITE ? 'w' : '-', mmap.protection & PROT_EXEC ? 'x' : '-',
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

static struct error *describe_switch(const struct record *record, struct output *text)
{
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    output_format(text, " %-11s",
                  !is_out                                              ? "IN"
                  : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt"
                                                                       : "OUT");
    struct cursor body = record_body(record);
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        u32 pid = cursor_u32(&body);
        output_format(text, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", (i32)pid,
                      (i32)cursor_u32(&body));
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

typedef struct error *describer(const struct record *record, struct output *text);

static describer *describer_of(const struct script_style *style, u32 type)
{
    switch (type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return style->shows_mappings ? describe_mmap : NULL;
    case PERF_RECORD_COMM:
        return style->shows_tasks ? describe_comm : NULL;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return style->shows_tasks ? describe_task : NULL;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return style->shows_switches ? describe_switch : NULL;
    case PERF_RECORD_LOST:
        return style->shows_losses ? describe_loss : NULL;
    default:
        return NULL;
    }
}

static void write_json(struct script *script, const struct record *record, const struct sample *identity,
                       char *text)
{
    struct json json = {.output = script->output};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    json_text(&json, "record", record_type_name(record->type));
    json_id(&json, "pid", identity->pid);
    json_id(&json, "tid", identity->tid);
    json_u64(&json, "time", identity->time);
    json_text(&json, "text", text_trim(text));
    json_end_object(&json);
}

/* A COMM is about the thread that it names, which need not be the one that ran. */
static const struct thread *thread_of_record(struct tasks *tasks, const struct record *record,
                                             const struct sample *identity)
{
    if (record->type != PERF_RECORD_COMM)
        return tasks_thread(tasks, identity->pid, identity->tid);
    struct cursor body = record_body(record);
    u32 pid = cursor_u32(&body);
    u32 tid = cursor_u32(&body);
    return tasks_thread(tasks, pid, tid);
}

struct error *script_write_record(struct script *script, struct tasks *tasks, const struct record *record)
{
    describer *describe = describer_of(script->style, record->type);
    if (!describe)
        return NULL;
    const struct schema *schema = script->schema;
    struct sample identity;
    sample_decode_trailer(schema_layout_of(schema, record), record, &identity);
    const struct thread *thread = thread_of_record(tasks, record, &identity);
    struct dimension_input input = {.sample = &identity, .tasks = tasks, .thread = thread};
    if (script->filter && filter_admit_task(script->filter, &input) != ADMITTED)
        return NULL;

    SCOPED(output) text = {0};
    TRY(describe(record, &text));
    output_peek(&text);
    if (script->style->is_json) {
        write_json(script, record, &identity, text.bytes);
        return NULL;
    }
    u32 event = schema_event_of(schema, record);
    script_write_identity(script, event == NO_ID ? 0 : event, &identity, thread);
    output_format(script->output, "PERF_RECORD_%s", record_type_name(record->type));
    output_escaped(script->output, text.bytes);
    output_char(script->output, '\n');
    return NULL;
}
