#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/options/events.h"
#include "commands/stat/view.h"
#include "perfdata/features/metrics.h"

struct stat_report_settings {
    struct input_settings input;
    struct metric_list metrics;
    struct stat_view_settings view;
};

static const struct option stat_report_options[] = {
    OPTION_TABLE(struct stat_report_settings, input, input_options),
    METRIC_OPTION('M', struct stat_report_settings, metrics),
    OPTION_TABLE(struct stat_report_settings, metrics, topdown_options),
    OPTION_TABLE(struct stat_report_settings, view, stat_view_options),
    OPTION_TABLE(struct stat_report_settings, view, stat_output_options),
    OPTION_END,
};

static void stat_report_settings_deinit(void *options)
{
    metric_list_deinit(&((struct stat_report_settings *)options)->metrics);
}

struct stat_replay {
    struct stat_setup setup;
    struct stat_view view;
};

static void stat_replay_deinit(struct stat_replay *replay)
{
    stat_view_deinit(&replay->view);
    stat_setup_deinit(&replay->setup);
}

static struct error *on_reading(void *context, const struct reading *reading, bool is_final)
{
    struct stat_replay *replay = context;
    const struct stat_view_settings *settings = replay->view.settings;
    if (settings->aggregation_option)
        replay->setup.aggregation = settings->aggregation;
    replay->setup.is_unscaled |= !settings->scales;
    replay->setup.keeps_instances_apart = !settings->merges;
    if (settings->clears_screen && !replay->setup.interval)
        return error_new(ERROR_NEEDS_OPTION, "--interval-clear needs a file with intervals");
    TRY(aggregation_check(replay->setup.aggregation, reading));
    if (is_final)
        return stat_view_finish(&replay->view, reading, 1);
    return replay->setup.interval ? stat_view_interval(&replay->view, reading) : NULL;
}

static struct error *run_stat_report(void *options, struct invocation *invocation)
{
    struct stat_report_settings *settings = options;
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    if (!recording_is_of_counts(input.recording))
        return error_hint(error_new(ERROR_WRONG_KIND, "%s holds samples, not counts", input.recording->name),
                          "Read it with 'cohort report'. Stat files come from 'cohort stat record'.");
    TRY(input_check_output(&input, settings->view.path));
    feature_add_metrics(input.recording, &settings->metrics, &invocation->notes);
    TRY(metric_list_resolve(&settings->metrics, &invocation->notes));
    metric_list_add_builtins(&settings->metrics);

    SCOPED(stat_replay) replay = {0};
    replay.view =
        (struct stat_view){&settings->view, &replay.setup, &settings->metrics, .notes = &invocation->notes};
    TRY(stat_view_open(&replay.view));
    return stat_file_read(input.recording, &replay.setup, (struct stat_listener){&replay, on_reading});
}

const struct command stat_report_command = {
    .name = "stat report",
    .summary = "Show the counts of a stat file",
    .usage = "[OPTIONS]",
    .description = "Prints the counts in a file from 'cohort stat record' or 'perf stat record'. Options can "
                   "change the rows, the metrics and the format.",
    .examples = "# The counts of each core, with a ratio that was not asked for at the time\n"
                "cohort stat report -i counts.data --per-core --metric 'minor=minor-faults / page-faults'",
    .options = stat_report_options,
    .settings_size = sizeof(struct stat_report_settings),
    .defaults = &(const struct stat_report_settings){.view = STAT_VIEW_DEFAULTS},
    .settings_deinit = stat_report_settings_deinit,
    .run = run_stat_report,
};
