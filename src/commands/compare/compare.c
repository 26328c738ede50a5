#include "base/io/destination.h"
#include "commands/compare/baseline_file.h"
#include "commands/compare/rounds.h"
#include "commands/options/events.h"
#include "commands/process/messages.h"
#include "events/names.h"
#include "host/system.h"
#include "render/comparison.h"

#include <sys/stat.h>

enum { EXIT_REGRESSION = 2 };

struct compare_settings {
    struct round_settings rounds;
    struct benchmark_settings benchmarks;
    struct event_settings events;
    struct function_settings functions;
    u32 detail;
    double confidence;
    struct gate gate;
    const char *baseline_path;
    const char *saved_path;
    enum { COMPARE_TEXT, COMPARE_MARKDOWN, COMPARE_JSON } format;
    const char *path;
};

/* The commas among an event's terms, as in cpu/event=1,umask=2/, part nothing. */
static SETTER(add_names, struct text_list)
{
    if (!strchr(value, '='))
        return option_add_texts(option, field, value);
    text_list_add(field, value);
    return NULL;
}

static const char *const formats[] = {"text", "markdown", "json", NULL};

OPTIONS(judging_options, struct gate) = {
    OPTION_WITH(
        0, "fail-on", "NAMES", struct gate, names,
        "Judge only these: wall-time, peak-memory, events or metrics (default: wall-time, and what -e "
        "and -M name)",
        add_names),
    OPTION_WITH(0, "higher-is-better", "NAMES", struct gate, better_if_high,
                "Treat a decrease in these as a regression, as for ipc", add_names),
    OPTION_END,
};

static const struct option compare_options[] = {
    OPTION('r', "repeat|runs", "N", struct compare_settings, rounds.runs,
           "Measure each command N times (default: 10)"),
    OPTION('w', "warmup", "N", struct compare_settings, rounds.warm_ups,
           "Run each command N times first, unmeasured (default: 1)"),
    OPTION(0, "confidence", "PERCENT", struct compare_settings, confidence,
           "The confidence of the intervals (default: 95)"),
    OPTION(0, "ignore-failure", NULL, struct compare_settings, rounds.ignores_failure,
           "Go on when a command exits with a status other than 0"),
    OPTION_TABLE(struct compare_settings, benchmarks, benchmark_options),
    OPTION_TABLE(struct compare_settings, events, event_options),
    OPTION_WITH('d', "detailed", NULL, struct compare_settings, detail,
                "Add cache events; -dd adds TLB events, and -ddd prefetches", option_count_uses),
    OPTION_TABLE(struct compare_settings, functions, function_options),
    OPTION_HEADING("Gates and baselines"),
    OPTION_WITH(0, "fail-above", "PERCENT", struct compare_settings, gate.limit,
                "Exit with 2 if a command is clearly worse by more than this, and with 1 if one fails or the "
                "result is inconclusive",
                option_set_percentage),
    OPTION_TABLE(struct compare_settings, gate, judging_options),
    OPTION(0, "save-baseline", "FILE", struct compare_settings, saved_path,
           "Store the runs, to compare with later"),
    OPTION(0, "baseline", "FILE", struct compare_settings, baseline_path,
           "Compare the commands with the runs stored in this file"),
    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct compare_settings, format, formats, "text, markdown or json"),
    OPTION('o', "output", "FILE", struct compare_settings, path, "Write to this file"),
    OPTION(0, "show-output", NULL, struct compare_settings, rounds.shows_output,
           "Show the commands' own output, on standard error"),
    OPTION_END,
};

static void compare_settings_deinit(void *options)
{
    struct compare_settings *settings = options;
    benchmark_settings_deinit(&settings->benchmarks);
    event_settings_deinit(&settings->events);
    event_settings_deinit(&settings->functions.events);
    gate_deinit(&settings->gate);
}

struct compare_job {
    struct compare_settings *settings;
    struct invocation *invocation;
    struct benchmark_list benchmarks;
    struct baseline baseline;
    struct circumstances circumstances;
    struct comparison comparison;
    struct functions functions;
    struct rounds_result result;
    struct gate_verdict verdict; /* which passes if there is no gate */
    struct output output;
    struct output saved;
};

static void compare_job_deinit(struct compare_job *job)
{
    output_deinit(&job->saved);
    output_deinit(&job->output);
    gate_verdict_deinit(&job->verdict);
    functions_deinit(&job->functions);
    comparison_deinit(&job->comparison);
    circumstances_deinit(&job->circumstances);
    baseline_deinit(&job->baseline);
    benchmark_list_deinit(&job->benchmarks);
}

static bool is_same_file(const char *one, const char *other)
{
    if (!one || !other)
        return false;
    if (text_equal(one, other) || destinations_are_one_file(one, other))
        return true;
    struct stat status;
    return stat(one, &status) == 0 && destination_is_file(other, &status);
}

static struct error *check_paths(const struct compare_job *job)
{
    const struct compare_settings *settings = job->settings;
    if (is_same_file(settings->path ? settings->path : "-", settings->saved_path))
        return error_new(ERROR_CONFLICTING_OPTIONS, "the table and --save-baseline cannot both go to %s",
                         settings->saved_path);
    if (is_same_file(settings->path, settings->baseline_path))
        return error_new(ERROR_OVERWRITES_INPUT, "%s is the baseline itself, so it is not written over",
                         settings->path);
    FOR_EACH (benchmark, &job->benchmarks) {
        const char *input = benchmark->input;
        bool is_written = is_same_file(input, settings->path) || is_same_file(input, settings->saved_path);
        if (is_written && !text_after(input, "/dev/"))
            return error_new(ERROR_OVERWRITES_INPUT, "%s is the input itself, so it is not written over",
                             input);
    }
    return NULL;
}

static struct error *check_settings(const struct compare_job *job)
{
    const struct compare_settings *settings = job->settings;
    bool has_gate = gate_is_set(&settings->gate);
    bool one_will_do = settings->baseline_path || (settings->saved_path && !has_gate);
    if (job->benchmarks.count < (one_will_do ? 1 : 2))
        return error_hint(
            error_new(ERROR_WRONG_OPERANDS, "compare needs two commands or more, or one and a baseline"),
            "Quote each one: cohort compare './old input' './new input'");
    if (settings->functions.are_wanted && (job->benchmarks.count != SIDE_COUNT || settings->baseline_path))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--functions needs exactly two commands, and no --baseline");
    if (settings->rounds.runs < 2)
        return error_new(ERROR_BAD_VALUE, "-r must be 2 or more, or there is no spread to judge by");
    if (settings->confidence < 50 || settings->confidence > 99.99)
        return error_new(ERROR_BAD_VALUE, "--confidence must be from 50 to 99.99");
    if (!has_gate)
        TRY(options_refuse(&job->invocation->operands, judging_options, "without --fail-above"));
    return check_paths(job);
}

/* Completes the events. Unless a gate has names, it judges wall time and what the user has named, but nothing
 * that only comes with that: a metric's operands, the members of a metric group, the default events. */
static struct error *choose_quantities(struct compare_settings *settings, struct notes *notes)
{
    struct text_list *names = &settings->gate.names;
    bool takes_usual_names = gate_is_set(&settings->gate) && !names->count;
    if (takes_usual_names) {
        text_list_add(names, WALL_TIME_NAME);
        FOR_EACH_REQUEST (request, &settings->events.requests) {
            const struct event *event = &request->event;
            vector_push(names, event->core_kind ? event_base_name(event) : text_copy(event->name));
        }
    }
    TRY(event_settings_finish_for_counting(&settings->events, settings->detail, notes));
    FOR_EACH (metric, &settings->events.metrics)
        if (takes_usual_names && metric->is_requested && !metric->is_optional && !metric->topdown_level)
            text_list_add(names, metric->name);
    return NULL;
}

static struct error *line_up_commands(struct compare_job *job)
{
    struct compare_settings *settings = job->settings;
    if (!settings->baseline_path) {
        circumstances_init(&job->circumstances, job->benchmarks.needs_shell);
        FOR_EACH (benchmark, &job->benchmarks)
            comparison_add_command(&job->comparison, benchmark->label, benchmark->reference);
        return NULL;
    }
    TRY(baseline_read(settings->baseline_path, &job->baseline));
    job->benchmarks.needs_shell |= job->baseline.circumstances.has_shell;
    circumstances_init(&job->circumstances, job->benchmarks.needs_shell);
    settings->gate.is_across_cpus =
        baseline_explain_circumstances(&job->baseline, &job->circumstances, &job->invocation->notes);
    return baseline_pair(&job->baseline, &job->benchmarks, &job->comparison);
}

static struct error *measure(struct compare_job *job)
{
    struct compare_settings *settings = job->settings;
    struct notes *notes = &job->invocation->notes;
    struct rounds_request request = {.settings = settings->rounds,
                                     .benchmarks = &job->benchmarks,
                                     .events = &settings->events,
                                     .gate = &settings->gate,
                                     .comparison = &job->comparison};
    if (settings->functions.are_wanted) {
        settings->functions.events.all_user = settings->events.all_user;
        settings->functions.events.all_kernel = settings->events.all_kernel;
        TRY(functions_init(&job->functions, &settings->functions, job->invocation));
        request.functions = &job->functions;
    }
    TRY(rounds_run(&request, &job->result, notes));
    if (settings->baseline_path)
        baseline_add_runs(&job->baseline, &job->comparison, notes);
    return NULL;
}

static u64 own_peak_memory(void)
{
    AUTO_FREE char *kibibytes = proc_field("/proc/self/status", "VmHWM");
    return kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 : 0;
}

static void judge(struct compare_job *job)
{
    struct gate_verdict *verdict = &job->verdict;
    if (job->result.stop_status) {
        verdict->limit = job->settings->gate.limit;
        text_list_add(&verdict->obstacles, "the runs were interrupted");
        return;
    }
    job->settings->gate.memory_floor = own_peak_memory();
    gate_verdict_init(verdict, &job->settings->gate, &job->comparison);
    FOR_EACH (clause, &verdict->undecided)
        notes_add(&job->invocation->notes, NOTE_MAY_MISLEAD,
                  "The runs vary too much to rule out a regression of %g%%: %s. More runs (-r) narrow the "
                  "interval.",
                  verdict->limit, *clause);
}

/* A baseline has whole sets of runs, and is not replaced by what it has just shown to be worse. */
static struct error *save_baseline(struct compare_job *job)
{
    const struct compare_settings *settings = job->settings;
    bool has_passed = gate_verdict_outcome(&job->verdict) == GATE_PASSED;
    if (job->result.stop_status ||
        (!has_passed && is_same_file(settings->saved_path, settings->baseline_path))) {
        show_status("%s was left as it was", settings->saved_path);
        return NULL;
    }
    return output_finish_after(&job->saved,
                               baseline_write(&job->comparison, &job->circumstances, &job->saved));
}

/* The table is written even if the functions cannot be. */
static struct error *write_report(struct compare_job *job)
{
    static const struct {
        void (*write)(const struct comparison_report *, struct output *);
        enum difference_format of_functions;
    } writers[] = {[COMPARE_TEXT] = {comparison_write_text, DIFFERENCE_TEXT},
                   [COMPARE_MARKDOWN] = {comparison_write_markdown, DIFFERENCE_MARKDOWN},
                   [COMPARE_JSON] = {comparison_write_json, DIFFERENCE_JSON}};
    const struct compare_settings *settings = job->settings;
    struct notes *notes = &job->invocation->notes;
    SCOPED(output) functions = {0};
    AUTO(error) error = NULL;
    if (settings->functions.are_wanted && !job->result.stop_status)
        error = functions_write(&job->functions, writers[settings->format].of_functions, &functions, notes);
    struct comparison_report report = {.comparison = &job->comparison,
                                       .verdict = gate_is_set(&settings->gate) ? &job->verdict : NULL,
                                       .functions = functions.size ? output_peek(&functions) : NULL,
                                       .notes = notes};
    writers[settings->format].write(&report, &job->output);
    TRY(output_finish(&job->output));
    return TAKE(error);
}

static struct error *announce_verdict(const struct gate_verdict *verdict)
{
    FOR_EACH (regression, &verdict->regressions)
        show_status("regression: %s, and the limit is %g%%", *regression, verdict->limit);
    if (gate_verdict_outcome(verdict) == GATE_PASSED) {
        AUTO_FREE char *names = text_list_join(&verdict->judged, ", ");
        show_status("no clear regression of more than %g%% in %s", verdict->limit, names);
    }
    if (gate_verdict_outcome(verdict) != GATE_CANNOT_JUDGE)
        return NULL;
    AUTO_FREE char *causes = text_list_join(&verdict->obstacles, "; ");
    return error_new(ERROR_CANNOT_JUDGE, "--fail-above cannot judge: %s", causes);
}

static struct error *compare(struct compare_job *job)
{
    struct compare_settings *settings = job->settings;
    bool has_gate = gate_is_set(&settings->gate);
    TRY(choose_quantities(settings, &job->invocation->notes));
    TRY(line_up_commands(job));
    TRY(output_open(&job->output, settings->path, OUTPUT_REPLACE));
    if (settings->saved_path)
        TRY(output_open(&job->saved, settings->saved_path, OUTPUT_REPLACE));
    TRY(measure(job));
    if (has_gate)
        judge(job);

    /* The runs were dear, so one result that cannot be written does not cost the others. */
    AUTO(error) saving_error = settings->saved_path ? save_baseline(job) : NULL;
    AUTO(error) writing_error = write_report(job);
    if (has_gate)
        TRY(announce_verdict(&job->verdict));
    return saving_error ? TAKE(saving_error) : TAKE(writing_error);
}

/* Under a gate a command's own status is never passed on, as a 2 would read as a regression. */
static int exit_status_of(const struct compare_job *job, const struct error *error)
{
    if (!gate_is_set(&job->settings->gate))
        return job->result.exit_status;
    if (job->result.stop_status)
        return job->result.stop_status;
    if (job->verdict.regressions.count)
        return EXIT_REGRESSION;
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static struct error *run_compare(void *options, struct invocation *invocation)
{
    struct compare_settings *settings = options;
    SCOPED(compare_job) job = {.settings = settings,
                               .invocation = invocation,
                               .comparison = {.confidence = settings->confidence / 100}};
    TRY(benchmark_list_init(&job.benchmarks, &settings->benchmarks, invocation));
    TRY(check_settings(&job));
    struct error *error = compare(&job);
    invocation->exit_status = exit_status_of(&job, error);
    return error;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Time commands against each other, with confidence intervals",
    .usage = "[OPTIONS] 'COMMAND A' 'COMMAND B'...\n"
             "[OPTIONS] --save-baseline FILE 'COMMAND'...\n"
             "[OPTIONS] --baseline FILE 'COMMAND'...",
    .description = "Runs the commands in alternation and shows, for wall time, peak memory, each event and "
                   "each metric, the mean, the standard deviation, and the change from the first command "
                   "with its confidence interval. Every run gets the same standard input. If any command "
                   "needs a shell, all run under /bin/sh.",
    .examples = "# Is the new build faster, and why?\n"
                "cohort compare --functions './old input' './new input'\n"
                "# A table for a pull request\n"
                "cohort compare -r 30 --format markdown -L level 1,6,9 'gzip -{level} -c big'\n"
                "# Fail a job if the new build is clearly more than 5% slower\n"
                "cohort compare --fail-above 5 './old input' './new input'",
    .operands = OPERANDS_COMMANDS,
    .options = compare_options,
    .settings_size = sizeof(struct compare_settings),
    .defaults = &(const struct compare_settings){.rounds = {.runs = 10, .warm_ups = 1},
                                                 .confidence = 95,
                                                 .gate = {.limit = -1}},
    .settings_deinit = compare_settings_deinit,
    .run = run_compare,
};
