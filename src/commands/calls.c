#include "render/calls/calls.h"
#include "base/io/destination.h"
#include "base/name_list.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/measure/call_session.h"
#include "commands/measure/record/record_and_open.h"
#include "commands/options/events.h"
#include "commands/options/output.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"
#include "commands/process/messages.h"
#include "commands/process/sudden_end.h"
#include "events/names.h"
#include "perfdata/features/metrics.h"
#include "replay/calls/stored.h"

enum { SLOWEST_LIMIT = 1000 };

struct calls_settings {
    struct input_settings input;
    struct event_settings events;
    struct target_request target;
    struct output_settings output;
    enum probe_means means;
    const char *saved;
    u64 ring_pages;
    u32 slowest;
};

static const char *const means_names[] = {[MEANS_BEST] = "best",
                                          [MEANS_UPROBES] = "uprobes",
                                          [MEANS_RETURN_PROBES] = "uretprobes",
                                          [MEANS_BREAKPOINTS] = "breakpoints",
                                          NULL};

OPTIONS(measuring_options, struct calls_settings) = {
    OPTION(0, "save", "FILE", struct calls_settings, saved, "Keep a recording of each call, in this file"),
    OPTION_CHOICE(0, "means", "MEANS", struct calls_settings, means, means_names,
                  "How to probe: best, breakpoints, uprobes, or uretprobes, which are quicker but break "
                  "exceptions and coroutines"),
    OPTION_WITH('m', "mmap-pages", "PAGES", struct calls_settings, ring_pages,
                "The size of each CPU's ring buffer, in pages or as in 16M", option_set_ring_pages),
    OPTION_TABLE(struct calls_settings, target, task_options),
    OPTION_END,
};

static const struct option calls_options[] = {
    OPTION(0, "slowest", "N", struct calls_settings, slowest,
           "List this many of the slowest calls (default: 5)"),
    OPTION_TABLE(struct calls_settings, output, output_options),
    OPTION_TABLE(struct calls_settings, input, input_options),
    OPTION_ROWS_OF(struct calls_settings, measuring_options),
    OPTION_TABLE(struct calls_settings, events, event_options),
    OPTION_END,
};

static void calls_settings_deinit(void *options)
{
    struct calls_settings *settings = options;
    input_settings_deinit(&settings->input);
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
}

static void add_call(void *summary, const struct call *call)
{
    call_summary_add(summary, call);
}

static struct error *write_summary(const struct calls_settings *settings, struct call_summary *summary,
                                   struct output *output, struct notes *notes)
{
    call_summary_finish(summary, &settings->events.metrics, notes);
    if (settings->output.format == OUTPUT_AS_JSON)
        calls_write_json(summary, notes, output);
    else
        calls_write_text(summary, output);
    return output_finish(output);
}

/* Measuring */

/* The functions come before --, and the command after it. */
static struct error *take_operands(struct calls_settings *settings, const struct operands *operands,
                                   struct text_list *functions)
{
    size_t names = operands->count - operands->count_after_dashes;
    for (size_t i = 0; i < names; i++)
        name_list_split(functions, operands->items[i]);
    if (!functions->count)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "no function is named"),
                          "As in: cohort calls parse -- ./program");
    struct operands command = {.items = operands->items + names, .count = operands->count_after_dashes};
    if (!command.count && !target_request_names_tasks_or_cpus(&settings->target))
        return error_hint(error_new(ERROR_NO_TARGET, "there is nothing to measure"),
                          "Give a command after --, or name a target with -p or -t.");
    return target_options_finish(&settings->target, &command, false);
}

static struct error *measure_calls(struct calls_settings *settings, struct output *output,
                                   struct invocation *invocation)
{
    struct notes *notes = &invocation->notes;
    SCOPED(text_list) functions = {0};
    TRY(take_operands(settings, &invocation->operands, &functions));
    TRY(event_settings_group(&settings->events, &(struct text_list){0}, false, notes));
    TRY(event_settings_apply_to_all(&settings->events));
    if (settings->saved)
        TRY(check_saved_path(settings->saved));

    const char *path = settings->output.path;
    if (path && settings->saved && destinations_are_one_file(path, settings->saved))
        return error_new(ERROR_CONFLICTING_OPTIONS, "-o and --save cannot both go to %s", path);
    bool owns_standard_output =
        settings->output.format == OUTPUT_AS_JSON && (!path || destination_is_standard_output(path));
    SCOPED(call_setup) setup = {0};
    SCOPED(call_summary) summary = {.setup = &setup, .slowest_kept = settings->slowest};
    struct call_request request = {.functions = &functions,
                                   .target = &settings->target,
                                   .redirection.output = owns_standard_output ? STDERR_FILENO : 0,
                                   .events = &settings->events.requests,
                                   .means = settings->means,
                                   .ring_pages = settings->ring_pages,
                                   .listener = {&summary, add_call},
                                   .saved = settings->saved,
                                   .command_line = invocation->command_line,
                                   .metrics = &settings->events.metrics};
    AUTO(call_session) session = NULL;
    TRY(call_session_create(&request, &setup, notes, &session));
    summary.tasks = call_session_tasks(session);
    show_notes(notes);
    int exit_status = 0;
    struct error *error = call_session_run(session, &exit_status);
    if (error && error->code == ERROR_CANNOT_RUN)
        invocation->exit_status = exit_status;
    TRY(error);
    TRY(write_summary(settings, &summary, output, notes));
    invocation->exit_status = exit_status;
    return NULL;
}

/* Reading */

static struct error *read_calls(struct calls_settings *settings, struct output *output,
                                struct invocation *invocation)
{
    struct notes *notes = &invocation->notes;
    struct metric_list *metrics = &settings->events.metrics;
    TRY(options_refuse(&invocation->operands, measuring_options, "on a recording"));
    const struct event_settings *events = &settings->events;
    if (invocation->operands.count || events->requests.count || events->all_user || events->all_kernel)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "a recording has its functions and events, so -i takes none, and no command");
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, notes));
    TRY(input_check_output(&input, settings->output.path));
    if (!recording_has_calls(input.recording))
        return error_hint(
            error_new(ERROR_WRONG_KIND, "%s has no list of called functions", input.recording->name),
            "'cohort calls --save FILE' writes one when it ends.");
    SCOPED(call_setup) setup = {0};
    TRY(call_setup_decode(&setup, input.recording));
    feature_add_metrics(input.recording, metrics, notes);
    FOR_EACH (event, &setup.events.events)
        vector_push(&metrics->dictionary.event_names, event_base_name(event));
    TRY(metric_list_resolve(metrics, notes));
    metric_list_add_builtins(metrics);

    AUTO(replay) replay = replay_create_for(input.recording, input.binaries, (struct replay_settings){0});
    SCOPED(call_summary) summary = {
        .setup = &setup, .tasks = replay_tasks(replay), .slowest_kept = settings->slowest};
    struct call_reader reader = {&setup, {&summary, add_call}};
    replay_add_consumer(replay, call_reader_consumer(&reader));
    TRY(replay_recording(replay, input.recording, (struct time_window){0}, (struct watcher){0}));
    sample_counts_explain(&replay_summary(replay)->counts, notes);
    return write_summary(settings, &summary, output, notes);
}

static struct error *run_calls(void *options, struct invocation *invocation)
{
    struct calls_settings *settings = options;
    if (settings->slowest > SLOWEST_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "--slowest: that is past the limit of %d", SLOWEST_LIMIT);
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output.path, OUTPUT_REPLACE));
    if (!settings->input.path)
        return measure_calls(settings, &output, invocation);
    sudden_end_set_status(EXIT_FAILURE);
    struct error *error = read_calls(settings, &output, invocation);
    invocation->exit_status = error ? EXIT_FAILURE : 0;
    return error;
}

const struct command calls_command = {
    .name = "calls",
    .summary = "Time and count every call of chosen functions",
    .usage = "[OPTIONS] FUNCTION... -- COMMAND [ARGUMENT...]\n[OPTIONS] FUNCTION... -p PIDS | -t "
             "TIDS\n[OPTIONS] -i FILE",
    .description =
        "Probes the entry and the return of each function. It shows the number of calls, the distribution of "
        "their durations and event counts, their metrics, and the slowest calls. A function is a name, a "
        "shell pattern or an address, optionally as BINARY:FUNCTION. The program need not be rebuilt. As "
        "root it uses uprobes; otherwise it uses the CPU's few hardware breakpoints.",
    .examples = "# Each call of a function, with its IPC and its page faults\n"
                "cohort calls parse -M ipc -e page-faults -- ./program\n"
                "# A library in a process that runs, for ten seconds\n"
                "cohort calls 'libz.so.1:inflate*' -p 1234 --duration 10",
    .operands = OPERANDS_WORDS_AND_WORKLOAD,
    .options = calls_options,
    .settings_size = sizeof(struct calls_settings),
    .defaults = &(const struct calls_settings){.input = INPUT_DEFAULTS, .slowest = 5},
    .settings_deinit = calls_settings_deinit,
    .run = run_calls,
};
