#include "commands/command.h"
#include "commands/measure/repetition.h"
#include "commands/options/events.h"
#include "commands/process/progress.h"
#include "render/comparison.h"

#include <errno.h>
#include <fcntl.h>

struct compare_settings {
    struct event_settings events;
    u32 detail;
    u32 runs;
    u32 warm_ups;
    double confidence;
    bool ignores_failure;
    bool shows_output;
    enum { COMPARE_TEXT, COMPARE_MARKDOWN, COMPARE_JSON } format;
    const char *path;
};

static const char *const formats[] = {"text", "markdown", "json", NULL};

static const struct option compare_options[] = {
    OPTION('r', "repeat|runs", "N", struct compare_settings, runs,
           "Measure each command N times (default: 10)"),
    OPTION('w', "warmup", "N", struct compare_settings, warm_ups,
           "Run each command N times first, unmeasured (default: 1)"),
    OPTION(0, "confidence", "PERCENT", struct compare_settings, confidence,
           "The confidence of the intervals (default: 95)"),
    OPTION(0, "ignore-failure", NULL, struct compare_settings, ignores_failure,
           "Go on when a command exits with a status other than 0"),
    OPTION_TABLE(struct compare_settings, events, event_options),
    OPTION_WITH('d', "detailed", NULL, struct compare_settings, detail,
                "Add cache events; -dd adds TLB events, and -ddd prefetches", option_count_uses),
    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct compare_settings, format, formats, "text, markdown or json"),
    OPTION('o', "output", "FILE", struct compare_settings, path, "Write to this file"),
    OPTION(0, "show-output", NULL, struct compare_settings, shows_output,
           "Let the commands' own output through, to standard error"),
    OPTION_END,
};

static void compare_settings_deinit(void *options)
{
    event_settings_deinit(&((struct compare_settings *)options)->events);
}

struct rounds {
    struct compare_settings *settings;
    struct invocation *invocation;
    struct comparison comparison;
    struct plan plan;
    bool needs_shell; /* then all get one, so that its cost cancels out */
    int sink_fd;
};

static void rounds_deinit(struct rounds *rounds)
{
    comparison_deinit(&rounds->comparison);
    plan_deinit(&rounds->plan);
}

static struct error *run_once(struct rounds *rounds, struct repetition *repetition, size_t command,
                              bool is_measured)
{
    struct compare_settings *settings = rounds->settings;
    const char *text = rounds->comparison.commands[command];
    SCOPED(text_list) words = {0};
    text_list_split(&words, rounds->needs_shell ? "/bin/sh -c" : text, WHITE_SPACE);
    if (rounds->needs_shell)
        text_list_add(&words, text);
    vector_push(&words, NULL);

    struct counting_request request = {.events = &settings->events.requests,
                                       .plan = &rounds->plan,
                                       .target = &(struct target_request){.command = words.items},
                                       .redirection = {.output = rounds->sink_fd, .errors = rounds->sink_fd}};
    SCOPED(counting_result) result;
    AUTO(error) error = repetition_count(repetition, request, &result, &rounds->invocation->notes);
    if (!error && result.exit_status && !result.was_interrupted && !settings->ignores_failure)
        error = error_hint(
            error_new(ERROR_COMMAND_FAILED, "'%s' exited with status %d", text, result.exit_status),
            "--show-output shows what it printed, and --ignore-failure goes on regardless.");
    if (error || result.was_interrupted)
        rounds->invocation->exit_status = result.exit_status;
    if (error || result.was_interrupted || !is_measured)
        return TAKE(error);

    SCOPED(count_table) table;
    const struct stat_setup setup = {
        .events = &rounds->plan.events, .outcomes = &rounds->plan.outcomes, .aggregation = AGGREGATE_ALL};
    count_table_init(&table, &setup, &settings->events.metrics, &result.reading, 1);
    comparison_add_run(&rounds->comparison, command, &table);
    return NULL;
}

/* The commands take turns, so that a machine that drifts treats them alike. */
static struct error *run_rounds(struct rounds *rounds)
{
    const struct compare_settings *settings = rounds->settings;
    u64 count = rounds->comparison.command_count;
    u64 turns = count * ((u64)settings->warm_ups + settings->runs);
    SCOPED(repetition) repetition = {0};
    TRY(repetition_init(&repetition));
    SCOPED(progress) progress = {.label = "Comparing"};
    for (u64 turn = 0; turn < turns && !repetition_stop_status(&repetition); turn++) {
        progress_update(&progress, turn, turns);
        TRY(run_once(rounds, &repetition, turn % count, turn / count >= settings->warm_ups));
    }
    struct invocation *invocation = rounds->invocation;
    int stop_status = repetition_stop_status(&repetition);
    if (!stop_status)
        return NULL;
    if (!invocation->exit_status)
        invocation->exit_status = stop_status;
    if (!rounds->comparison.quantities.count)
        return error_new(ERROR_INTERRUPTED, "it was interrupted before the first measured run");
    notes_add(&invocation->notes, NOTE_RUN_CUT_OFF,
              "The comparison was interrupted. Only the runs that were whole are in it.");
    return NULL;
}

static struct error *run_compare(void *options, struct invocation *invocation)
{
    static void (*const writers[])(const struct comparison *, struct output *) = {
        comparison_write_text, comparison_write_markdown, comparison_write_json};
    struct compare_settings *settings = options;
    const struct operands *texts = &invocation->operands;
    if (texts->count < 2)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "compare needs two commands or more"),
                          "Quote each one: cohort compare './old input' './new input'");
    if (settings->runs < 2)
        return error_new(ERROR_BAD_VALUE, "-r must be 2 or more, or there is no spread to judge by");
    if (settings->confidence < 50 || settings->confidence > 99.99)
        return error_new(ERROR_BAD_VALUE, "--confidence must be from 50 to 99.99");
    TRY(event_settings_finish_for_counting(&settings->events, settings->detail, &invocation->notes));

    AUTO_CLOSE int sink = settings->shows_output ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 1)
                                                 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (sink < 0)
        return error_from_errno(errno, "cannot open /dev/null");
    SCOPED(rounds) rounds = {
        .settings = settings,
        .invocation = invocation,
        .comparison = {texts->items, texts->count, .confidence = settings->confidence / 100},
        .sink_fd = sink};
    FOR_EACH (text, texts) {
        if (!(*text)[strspn(*text, WHITE_SPACE)])
            return error_new(ERROR_WRONG_OPERANDS, "command %td is empty", text - texts->items + 1);
        rounds.needs_shell |= strpbrk(*text, "|&;<>()$`\\\"'*?[#~={!\n") != NULL;
    }
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    TRY(run_rounds(&rounds));
    writers[settings->format](&rounds.comparison, &output);
    return output_finish(&output);
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Run commands in turn, and say which differences are real",
    .usage = "[OPTIONS] 'COMMAND A' 'COMMAND B'...",
    .description = "Runs the commands in alternation and shows, for wall time, peak memory, each event and "
                   "each metric, the mean, the standard deviation, and the change from the first command "
                   "with its confidence interval. Every run gets the same standard input. If any command "
                   "needs a shell, all run under /bin/sh.",
    .examples = "# Is the new build faster, and why?\n"
                "cohort compare './old input' './new input'\n"
                "# A table for a pull request\n"
                "cohort compare -r 30 --format markdown 'gzip -1 -c big' 'gzip -9 -c big'",
    .operands = OPERANDS_COMMANDS,
    .options = compare_options,
    .settings_size = sizeof(struct compare_settings),
    .defaults = &(const struct compare_settings){.runs = 10, .warm_ups = 1, .confidence = 95},
    .settings_deinit = compare_settings_deinit,
    .run = run_compare,
};
