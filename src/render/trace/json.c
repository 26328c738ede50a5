#include "render/duration.h"
#include "render/trace/constants.h"
#include "render/trace/trace.h"

void trace_json_begin(struct trace_writer *writer, bool with_calls)
{
    writer->json = json_begin_document(writer->output, 2);
    if (with_calls)
        json_begin_array(&writer->json, "calls");
}

static void write_known(struct json *json, const char *key, bool is_known, u64 value)
{
    if (is_known)
        json_u64(json, key, value);
    else
        json_null(json, key);
}

static void write_arguments(struct trace_writer *writer, const struct syscall_style *style,
                            const struct syscall *call)
{
    struct json *json = &writer->json;
    json_begin_array(json, "arguments");
    for (size_t i = 0; i < style->count; i++) {
        const struct argument_style *argument = &style->arguments[i];
        writer->scratch.size = 0;
        argument_write(argument, call->arguments[i], &writer->scratch);
        json_begin_object(json, NULL);
        json_text(json, "name", argument->name);
        json_address(json, "value", argument_value(argument, call->arguments[i]));
        json_text(json, "text", output_peek(&writer->scratch));
        if (call->strings[i])
            json_text(json, "string", call->strings[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

void trace_json_call(struct trace_writer *writer, const struct syscall *call)
{
    const struct syscall_style *style = syscall_style_of(&writer->styles, call);
    struct json *json = &writer->json;
    json_begin_object(json, NULL);
    json_u64(json, "pid", call->pid);
    json_u64(json, "tid", call->tid);
    json_text(json, "comm", call->comm);
    json_text(json, "name", style->name.text);
    write_known(json, "time", call->has_entry, call->start);
    write_known(json, "duration", syscall_is_timed(call), call->end - call->start);
    if (call->has_entry)
        write_arguments(writer, style, call);
    else
        json_null(json, "arguments");
    if (call->state == SYSCALL_RETURNED)
        json_i64(json, "result", call->result);
    else
        json_null(json, "result");
    if (syscall_errno(call))
        json_text(json, "error", errno_name(syscall_errno(call)).text);
    else
        json_null(json, "error");
    json_end_object(json);
}

static void write_counts(struct json *json, const struct syscall_tally *tally)
{
    json_text(json, "name", tally->name.text);
    json_u64(json, "calls", tally->calls);
    json_u64(json, "errors", tally->errors);
    json_u64(json, "total", tally->total);
    json_begin_object(json, "errnos");
    FOR_EACH (count, &tally->errnos)
        json_u64(json, errno_name(count->errnum).text, count->calls);
    json_end_object(json);
}

static void write_thread(struct json *json, const struct thread_syscalls *thread)
{
    json_begin_object(json, NULL);
    json_u64(json, "pid", thread->pid);
    json_u64(json, "tid", thread->tid);
    json_text(json, "comm", thread->comm);
    json_begin_array(json, "syscalls");
    FOR_EACH (tally, &thread->tallies) {
        json_begin_object(json, NULL);
        write_counts(json, tally);
        write_known(json, "min", tally->timed_calls > 0, tally->least);
        write_known(json, "max", tally->timed_calls > 0, tally->most);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_summary(struct json *json, const struct syscall_summary *summary)
{
    json_begin_array(json, "syscalls");
    FOR_EACH (total, &summary->totals) {
        json_begin_object(json, NULL);
        write_counts(json, &total->tally);
        if (total->durations.count)
            json_spread(json, "duration", &total->durations);
        else
            json_null(json, "duration");
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "threads");
    FOR_EACH (thread, &summary->threads)
        write_thread(json, thread);
    json_end_array(json);
}

void trace_json_end(struct trace_writer *writer, bool with_calls, const struct syscall_summary *summary,
                    u64 lost, const struct notes *notes)
{
    struct json *json = &writer->json;
    if (with_calls)
        json_end_array(json);
    if (summary)
        write_summary(json, summary);
    json_u64(json, "lost", lost);
    json_notes(json, notes);
    json_end_object(json);
}
