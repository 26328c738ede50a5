#include "render/trace/trace.h"
#include "base/io/destination.h"
#include "commands/command.h"
#include "commands/measure/trace_session.h"
#include "commands/options/output.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"
#include "commands/process/messages.h"
#include "host/tracing/tracefs.h"

struct trace_settings {
    struct target_request target;
    struct output_settings output;
    struct text_list lists; /* of -e */
    u64 least_duration;
    u64 ring_pages;
    bool only_failures;
    bool only_summary;
    bool with_summary;
    bool with_errnos;
    bool with_full_time;
};

static SETTER(add_list, struct text_list)
{
    text_list_add(field, value);
    return NULL;
}

OPTIONS(line_options, struct trace_settings) = {
    OPTION(0, "failure", NULL, struct trace_settings, only_failures, "Show only the calls that failed"),
    OPTION_WITH(0, "duration", "MS", struct trace_settings, least_duration,
                "Show only the calls that took at least this many milliseconds", option_set_milliseconds),
    OPTION('T', "time", NULL, struct trace_settings, with_full_time,
           "Show times by the monotonic clock, and not since the first call"),
    OPTION_END,
};

static const struct option trace_options[] = {
    OPTION_WITH('e', "event|expr", "CALLS", struct trace_settings, lists,
                "Trace only these calls, as in 'read,open*'; or after a !, all but these", add_list),
    OPTION_ROWS_OF(struct trace_settings, line_options),
    OPTION('s', "summary", NULL, struct trace_settings, only_summary,
           "Show only each thread's calls, errors and times, added up"),
    OPTION('S', "with-summary", NULL, struct trace_settings, with_summary,
           "Show the calls, and then that summary"),
    OPTION(0, "errno-summary", NULL, struct trace_settings, with_errnos,
           "Count each kind of error in the summary; alone, it implies -s"),
    OPTION_TABLE(struct trace_settings, output, output_options),
    OPTION_WITH('m', "mmap-pages", "PAGES", struct trace_settings, ring_pages,
                "The size of each CPU's ring buffer, in pages or as in 16M", option_set_ring_pages),
    OPTION_TABLE(struct trace_settings, target, target_options_with_timeout),
    OPTION_END,
};

static void trace_settings_deinit(void *options)
{
    struct trace_settings *settings = options;
    target_request_deinit(&settings->target);
    text_list_deinit(&settings->lists);
}

struct trace {
    const struct trace_settings *settings;
    bool shows_calls;
    bool shows_summary;
    bool is_json;
    struct syscall_set set;
    struct syscall_signatures signatures;
    struct output output;
    struct trace_writer writer;
    struct syscall_summary summary;
    struct trace_session session;
};

static void trace_deinit(struct trace *trace)
{
    trace_session_deinit(&trace->session);
    syscall_summary_deinit(&trace->summary);
    trace_writer_deinit(&trace->writer);
    output_deinit(&trace->output);
    syscall_signatures_deinit(&trace->signatures);
}

static bool is_shown(const struct trace *trace, const struct syscall *call)
{
    const struct trace_settings *settings = trace->settings;
    if (call->state == SYSCALL_OVERTAKEN)
        return !trace->writer.shows_whole_calls;
    if (settings->only_failures && !syscall_errno(call))
        return false;
    u64 duration = syscall_is_timed(call) ? call->end - call->start : 0;
    return duration >= settings->least_duration;
}

static void take_call(void *context, const struct syscall *call)
{
    struct trace *trace = context;
    if (trace->shows_summary)
        syscall_summary_add(&trace->summary, call);
    if (!trace->shows_calls)
        return;
    /* Calls are told of when they end or are overtaken, so none that comes later can have begun earlier. */
    if (!trace->writer.has_origin && call->has_entry) {
        trace->writer.has_origin = true;
        trace->writer.origin = call->start;
    }
    if (!is_shown(trace, call))
        return;
    if (trace->is_json)
        trace_json_call(&trace->writer, call);
    else
        trace_write_line(&trace->writer, call);
}

static void take_loss(void *context, u64 records)
{
    struct trace *trace = context;
    if (trace->shows_calls && !trace->is_json)
        trace_write_loss(&trace->writer, records);
}

/* In other commands --duration ends the run. */
static struct error *refuse_line_options(const struct operands *operands)
{
    struct error *error = options_refuse(operands, line_options, "on the summary, which counts every call");
    if (error && operands_have_option(operands, "duration"))
        return error_hint(
            error, "As in perf trace, --duration picks slow calls. To stop after a time, use --timeout.");
    return error;
}

static struct error *choose_what_to_show(struct trace *trace, const struct operands *operands)
{
    const struct trace_settings *settings = trace->settings;
    if (settings->only_summary && settings->with_summary)
        return error_new(ERROR_CONFLICTING_OPTIONS, "-s leaves out the calls, and -S shows them");
    trace->shows_summary = settings->only_summary || settings->with_summary || settings->with_errnos;
    trace->shows_calls = !trace->shows_summary || settings->with_summary;
    trace->is_json = settings->output.format == OUTPUT_AS_JSON;
    if (!trace->shows_calls)
        TRY(refuse_line_options(operands));
    trace->writer = (struct trace_writer){.output = &trace->output,
                                          .styles.signatures = &trace->signatures,
                                          .shows_whole_calls = trace->is_json || settings->only_failures ||
                                                               settings->least_duration,
                                          .has_origin = settings->with_full_time};
    return error_wrap(syscall_set_init(&trace->set, &settings->lists), "-e");
}

/* As in perf, standard output is the workload's. Lines are written as they come, for those who follow them.
 */
static struct error *open_output(struct trace *trace)
{
    const char *path = trace->settings->output.path;
    if (path)
        return output_open(&trace->output, path,
                           trace->shows_calls && !trace->is_json ? OUTPUT_TRUNCATE : OUTPUT_REPLACE);
    output_init(&trace->output, STDERR_FILENO, "standard error");
    return NULL;
}

/* A mount alone would not be enough for an ordinary user. */
static struct error *find_tracefs(char **root)
{
    struct error *error = tracefs_find(root);
    if (error && error->code == ERROR_NO_TRACEFS && geteuid() != 0)
        return error_hint(error, "This user would then still need CAP_PERFMON and the right to read tracefs. "
                                 "It is simpler to run 'cohort trace' as root, which needs no mount.");
    return error;
}

static struct error *prepare(struct trace *trace, struct notes *notes)
{
    const struct trace_settings *settings = trace->settings;
    AUTO_FREE char *tracefs = NULL;
    TRY(error_wrap(find_tracefs(&tracefs), "cannot trace system calls"));
    if (trace->shows_calls)
        syscall_signatures_read(&trace->signatures, tracefs, &trace->set);
    /* Before the run blocks signals, so that the wait for a FIFO's reader can be interrupted. */
    TRY(open_output(trace));
    bool needs_standard_output =
        settings->output.path && destination_is_standard_output(settings->output.path);
    struct trace_request request = {.target = &settings->target,
                                    .redirection.output = needs_standard_output ? STDERR_FILENO : 0,
                                    .set = &trace->set,
                                    .signatures = &trace->signatures,
                                    .ring_pages = settings->ring_pages,
                                    .listener = {trace, take_call, take_loss}};
    return trace_session_open(&trace->session, &request, notes);
}

static struct error *write_ending(struct trace *trace, struct notes *notes)
{
    syscall_summary_sort(&trace->summary);
    if (trace->is_json)
        trace_json_end(&trace->writer, trace->shows_calls, trace->shows_summary ? &trace->summary : NULL,
                       trace_session_lost(&trace->session), notes);
    else if (trace->shows_summary)
        trace_write_summary(&trace->writer, &trace->summary, trace->settings->with_errnos);
    /* The document has them, and they would spoil it. */
    if (trace->is_json && !trace->settings->output.path)
        hide_notes(notes);
    return output_finish(&trace->output);
}

/* After --, the word is a program like any other. */
static struct error *refuse_trace_record(const struct operands *operands)
{
    if (!operands->count || operands->count_after_dashes || !text_equal(operands->items[0], "record"))
        return NULL;
    return error_hint(
        error_new(ERROR_UNKNOWN_COMMAND, "'trace record' is perf's command, which cohort does not have"),
        "Keep a trace with 'cohort trace --format json -o FILE'. For a recording, use \"cohort record -e "
        "'raw_syscalls:*'\", and then 'cohort script'.");
}

static struct error *run_trace(void *options, struct invocation *invocation)
{
    struct trace_settings *settings = options;
    struct notes *notes = &invocation->notes;
    TRY(refuse_trace_record(&invocation->operands));
    if (!invocation->operands.count && !target_request_names_tasks_or_cpus(&settings->target))
        settings->target.all_cpus = true;
    TRY(target_options_finish(&settings->target, &invocation->operands, false));
    SCOPED(trace) trace = {.settings = settings};
    TRY(choose_what_to_show(&trace, &invocation->operands));
    TRY(prepare(&trace, notes));
    if (trace.is_json)
        trace_json_begin(&trace.writer, trace.shows_calls);
    else
        show_notes(notes);

    struct run *run = trace.session.run;
    struct error *error = trace_session_start(&trace.session);
    invocation->exit_status = run->exit_status;
    TRY(error);
    TRY(trace_session_follow(&trace.session, &trace.output, notes));
    run_finish(run, notes);
    TRY(write_ending(&trace, notes));
    invocation->exit_status = run->exit_status;
    return NULL;
}

const struct command trace_command = {
    .name = "trace",
    .summary = "Trace system calls, or summarize them",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS]",
    .description =
        "Shows the system calls of a command, a target or the whole system, with their arguments, results "
        "and durations. Unlike strace, it does not stop the program at each call. It needs root, or "
        "CAP_PERFMON and a readable tracefs. It writes to standard error unless -o is given.",
    .examples = "# Which calls take a build's time\n"
                "cohort trace -s -- make\n"
                "# The files that a program fails to find\n"
                "cohort trace -e 'open*' --failure -- ./app\n"
                "# A server's calls that take 10 ms or more, for five seconds\n"
                "cohort trace --duration 10 -p 1234 --timeout 5s",
    .operands = OPERANDS_WORKLOAD,
    .options = trace_options,
    .settings_size = sizeof(struct trace_settings),
    .settings_deinit = trace_settings_deinit,
    .run = run_trace,
};
