#include "base/io/escape.h"
#include "render/trace/constants.h"
#include "render/trace/trace.h"

/* The columns that a call fills before " = " or " ...". */
enum { WIDTH_BEFORE_RESULT = 69, WIDTH_BEFORE_DOTS = 66 };

/* As "%*.3f", without the cost of printf. */
static void write_milliseconds(struct output *output, u64 nanoseconds, size_t width)
{
    u64 microseconds = (nanoseconds + NS_PER_US / 2) / NS_PER_US;
    output_decimal(output, microseconds / 1000, width - strlen(".000"));
    output_char(output, '.');
    for (u64 unit = 100; unit; unit /= 10)
        output_char(output, (char)('0' + microseconds / unit % 10));
}

static void write_head(const struct trace_writer *writer, const struct syscall *call)
{
    struct output *output = writer->output;
    if (call->has_entry)
        write_milliseconds(output, call->start - MIN(writer->origin, call->start), 10);
    else
        output_text(output, "         ?");
    output_text(output, " (");
    if (syscall_is_timed(call))
        write_milliseconds(output, call->end - call->start, 6);
    output_text(output, syscall_is_timed(call) ? " ms): " : "         ): ");
    output_escaped(output, call->comm);
    output_char(output, '/');
    output_decimal(output, call->tid, 0);
    output_char(output, ' ');
}

static void write_quoted(struct output *output, const char *text)
{
    SCOPED(output) marked = {0};
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            output_char(&marked, '\\');
        output_char(&marked, *text);
    }
    output_char(output, '"');
    output_escaped(output, output_peek(&marked));
    output_char(output, '"');
}

static void write_arguments(struct output *output, const struct syscall_style *style,
                            const struct syscall *call)
{
    const char *separator = "";
    for (size_t i = 0; i < style->count; i++) {
        const struct argument_style *argument = &style->arguments[i];
        if (!argument->shows_zero && !argument_value(argument, call->arguments[i]))
            continue;
        output_text(output, separator);
        output_text(output, argument->name);
        output_text(output, ": ");
        if (call->strings[i])
            write_quoted(output, call->strings[i]);
        else
            argument_write(argument, call->arguments[i], output);
        separator = ", ";
    }
}

static void write_result(struct output *output, const struct syscall_style *style, const struct syscall *call)
{
    int errnum = syscall_errno(call);
    if (call->state == SYSCALL_EXITS)
        output_char(output, '?');
    else if (errnum)
        output_format(output, "-1 %s (%s)", errno_name(errnum).text, errno_description(errnum));
    else if (style->returns_address || call->result < 0)
        output_format(output, "%#llx", (u64)call->result);
    else
        output_decimal(output, (u64)call->result, 0);
}

void trace_write_line(struct trace_writer *writer, const struct syscall *call)
{
    bool is_begun = call->was_overtaken && !writer->shows_whole_calls;
    bool has_result = call->state == SYSCALL_RETURNED || call->state == SYSCALL_EXITS;
    if (is_begun && !has_result)
        return;
    const struct syscall_style *style = syscall_style_of(&writer->styles, call);
    struct output *body = &writer->scratch;
    body->size = 0;
    if (is_begun || !call->has_entry) {
        output_format(body, " ... [continued]: %s())", style->name.text);
    } else {
        output_text(body, style->name.text);
        output_char(body, '(');
        write_arguments(body, style, call);
        output_char(body, ')');
    }

    struct output *output = writer->output;
    size_t width = has_result ? WIDTH_BEFORE_RESULT : WIDTH_BEFORE_DOTS;
    write_head(writer, call);
    output_bytes(output, body->bytes, body->size);
    output_repeat(output, ' ', width - MIN(width, body->size));
    output_text(output, has_result ? " = " : " ...");
    if (has_result)
        write_result(output, style, call);
    output_char(output, '\n');
}

void trace_write_loss(struct trace_writer *writer, u64 records)
{
    output_format(writer->output, "LOST %llu events!\n", records);
}

static void write_tally(struct output *output, const struct syscall_tally *tally, bool with_errnos)
{
    output_format(output, "   %-15s %8llu %6llu", tally->name.text, tally->calls, tally->errors);
    u64 mean = tally->timed_calls ? tally->total / tally->timed_calls : 0;
    const u64 times[] = {tally->total, tally->least, mean, tally->most};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        output_char(output, ' ');
        write_milliseconds(output, times[i], 9);
    }
    output_format(output, " %9.2f%%\n", 100 * syscall_tally_relative_error(tally));
    if (with_errnos)
        FOR_EACH (count, &tally->errnos)
            output_format(output, "\t\t\t\t%s: %llu\n", errno_name(count->errnum).text, count->calls);
}

void trace_write_summary(struct trace_writer *writer, const struct syscall_summary *summary, bool with_errnos)
{
    static const char headings[] =
        "   syscall            calls  errors  total       min       avg       max       stddev\n"
        "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
        "   --------------- --------  ------ -------- --------- --------- ---------     ------\n";
    struct output *output = writer->output;
    output_text(output, "\n Summary of events:\n\n");
    FOR_EACH (thread, &summary->threads) {
        output_char(output, ' ');
        output_escaped(output, thread->comm);
        output_format(output, " (%u), %llu events, %.1f%%\n\n", thread->tid, thread->events,
                      100 * (double)thread->events / (double)summary->events);
        output_text(output, headings);
        FOR_EACH (tally, &thread->tallies)
            write_tally(output, tally, with_errnos);
        output_text(output, "\n\n");
    }
}
