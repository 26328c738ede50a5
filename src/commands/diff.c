#include "commands/command.h"
#include "commands/options/events.h"
#include "commands/options/input.h"
#include "commands/options/view.h"
#include "commands/process/messages.h"
#include "events/kinds.h"
#include "perfdata/features/features.h"
#include "perfdata/features/metrics.h"
#include "perfdata/write/writer.h"
#include "render/diff/formats.h"
#include "views/doubts.h"

enum { EXIT_REGRESSION = 2 };

struct diff_settings {
    struct input_settings input;
    struct view_settings view;
    enum difference_format format;
    const char *path;
    double fail_above; /* negative if nothing is to fail */
    enum { IN_SHARES, IN_COUNTS } terms;
};

static SETTER(set_limit, double)
{
    size_t length = strlen(value);
    AUTO_FREE char *number = memory_copy(value, text_ends_with(value, "%") ? length - 1 : length);
    TRY(text_to_double(number, field));
    return *field < 0 ? error_new(ERROR_BAD_VALUE, "it cannot be less than 0") : NULL;
}

static const char *const terms[] = {"delta-abs", "absolute", NULL};

static const struct option diff_options[] = {
    OPTION_TABLE(struct diff_settings, input, force_options),
    OPTION_HEADING("Comparison"),
    OPTION('s', "sort", "KEYS", struct diff_settings, view.sort,
           "What makes a row: any of comm, dso, sym, srcline and srcfile (default: dso,sym)"),
    OPTION_CHOICE(
        'c', "compute", "TERMS", struct diff_settings, terms, terms,
        "delta-abs (default) for the change in each row's share, or absolute for that in its count"),
    OPTION_CONSTANT(0, "absolute", struct diff_settings, terms, IN_COUNTS,
                    "The same as -c absolute, for recordings of the same work"),
    OPTION_WITH(0, "fail-above", "PERCENT", struct diff_settings, fail_above,
                "Exit with 2 if a row has clearly grown by more than this much of itself, and with 1 if the "
                "recordings cannot tell",
                set_limit),
    OPTION(0, "group-sort-idx", "N", struct diff_settings, view.sort_member,
           "Sort by, and draw, member N, counting from 0"),
    OPTION(0, "percent-limit", "PERCENT", struct diff_settings, view.percent_limit,
           "Leave out rows that are below this share in both"),
    OPTION_TABLE(struct diff_settings, view, merging_options),
    METRIC_OPTION(0, struct diff_settings, view.metrics),
    OPTION_TABLE(struct diff_settings, view.metrics, topdown_options),
    OPTION(0, "no-metrics", NULL, struct diff_settings, view.shows_metrics,
           "Show no built-in metric that was not asked for"),
    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct diff_settings, format, difference_format_names,
                  DIFFERENCE_FORMATS_HELP),
    OPTION(0, "output", "FILE", struct diff_settings, path, "Write to this file"),
    OPTION_WITH('C', "comms", "NAMES", struct diff_settings, input.filter.of[DIMENSION_COMM].texts,
                "Only threads with these names", option_add_names),
    OPTION_TABLE(struct diff_settings, input, filter_options),
    OPTION_TABLE(struct diff_settings, input, symbol_options),
    OPTION_END,
};

static void diff_settings_deinit(void *options)
{
    struct diff_settings *settings = options;
    input_settings_deinit(&settings->input);
    view_settings_deinit(&settings->view);
}

struct diff {
    struct input inputs[SIDE_COUNT];
    struct profile *profiles[SIDE_COUNT];
    struct binary_aliases aliases; /* of the old side */
    struct view view;
    struct table_list tables[SIDE_COUNT];
    struct difference_list differences;
    struct doubts doubts;
};

static void diff_deinit(struct diff *diff)
{
    doubts_deinit(&diff->doubts);
    difference_list_deinit(&diff->differences);
    view_deinit(&diff->view);
    binary_aliases_deinit(&diff->aliases);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        table_list_deinit(&diff->tables[side]);
        profile_cleanup(&diff->profiles[side]);
        input_deinit(&diff->inputs[side]);
    }
}

static struct error *plan_view(struct diff *diff, struct diff_settings *settings, struct notes *notes)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        feature_add_metrics(diff->inputs[side].recording, &settings->view.metrics, notes);
    settings->view.default_keys = "dso,symbol";
    settings->view.grouping = GROUPING_ALL;
    settings->view.children = false;
    settings->view.graph.kind = GRAPH_NONE;
    TRY(view_init(&diff->view, &settings->view, &diff->inputs[SIDE_NEW].recording->schema, NULL, notes));
    FOR_EACH_KEY (key, &diff->view.table.keys)
        if (key->dimension->form != VALUE_TEXT)
            return error_new(ERROR_BAD_VALUE, "diff matches rows by name, and a %s has none",
                             key->dimension->name);
    if (diff->view.table.ordering.kind != ORDER_BY_PERIOD)
        return error_new(ERROR_BAD_VALUE, "diff sorts by the size of the change, so --sort takes only keys");
    diff->view.table.keeps_evidence = true;
    difference_format_prepare(settings->format, &diff->view.profile);
    return NULL;
}

/* Notes say which recording they are about. */
static struct error *build_side(struct diff *diff, enum side side, struct diff_settings *settings,
                                struct notes *notes)
{
    struct input *input = &diff->inputs[side];
    SCOPED(notes) own = {0};
    TRY(input_focus(input, &settings->input));
    TRY(input_build_profile(input, diff->view.profile, &own, &diff->profiles[side]));
    if (!profile_entries(diff->profiles[side])->count)
        return error_new(ERROR_NO_SAMPLES, "%s has no samples to compare%s", input->recording->name,
                         input->filter ? ", after the filters" : "");
    FOR_EACH (note, &own)
        notes_add(notes, note->code, "%s: %s", input->recording->name, note->text);
    return NULL;
}

static bool is_of_one_kind(const struct profile *profile)
{
    const struct event_list *list = profile_events(profile);
    FOR_EACH (event, &list->events)
        if (event->core_kind)
            return !event_list_has_sums(list);
    return false;
}

/* The scheduler spreads each run over the kinds of core in another way, so that only their sums can be
 * compared; unless a recording was made on one chosen kind. */
static void choose_kinds(struct diff *diff, const struct view_settings *settings)
{
    bool has_chosen_kind =
        is_of_one_kind(diff->profiles[SIDE_OLD]) || is_of_one_kind(diff->profiles[SIDE_NEW]);
    if (settings->merging == MERGING_USUAL && !has_chosen_kind)
        diff->view.table.kinds = KINDS_ADDED;
}

static struct recorded_run run_of(const struct recording *recording)
{
    const char *recorder = feature_text(recording, FEATURE_VERSION);
    bool is_by_cohort = recorder && text_after(recorder, "cohort ");
    return (struct recorded_run){.name = recording->name,
                                 .ending = feature_ending(recording),
                                 .sampled_time = recording->last_time - recording->first_time,
                                 .is_cut_short = recording->is_cut_short,
                                 .promises_totals = recording->is_pipe_form && is_by_cohort};
}

static void write_differences(const struct diff *diff, const struct diff_settings *settings,
                              const struct notes *notes, struct output *output)
{
    struct difference_report report = {.tables = &diff->differences,
                                       .aliases = &diff->aliases,
                                       .percent_limit = settings->view.percent_limit,
                                       .notes = notes};
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        report.names[side] = diff->inputs[side].recording->name;
    difference_write(settings->format, &report, output);
}

/* Says whether there were any. */
static bool show_regressions(const struct diff *diff, const struct diff_settings *settings)
{
    struct regression_limits limits = {.growth = settings->fail_above,
                                       .least_share = settings->view.percent_limit};
    SCOPED(regression_list) regressions;
    regression_list_init(&regressions, &diff->differences, limits);
    FOR_EACH (regression, &regressions) {
        AUTO_FREE char *text = regression_text(regression);
        show_status("regression: %s, and the limit is %g%%", text, limits.growth);
    }
    return regressions.count > 0;
}

static struct error *judge_growth(const struct diff *diff, const struct diff_settings *settings,
                                  int *exit_status)
{
    if (!doubts_could_explain_growth(&diff->doubts) && show_regressions(diff, settings)) {
        *exit_status = EXIT_REGRESSION;
        return NULL;
    }
    AUTO_FREE char *causes = doubts_text(&diff->doubts);
    return causes ? error_hint(
                        error_new(ERROR_CANNOT_JUDGE, "--fail-above cannot judge: %s", causes),
                        "Record the whole of both runs, with the same events, at a rate that loses nothing.")
                  : NULL;
}

static struct error *run_diff(void *options, struct invocation *invocation)
{
    struct diff_settings *settings = options;
    struct notes *notes = &invocation->notes;
    const struct operands *paths = &invocation->operands;
    if (paths->count > SIDE_COUNT)
        return error_new(ERROR_WRONG_OPERANDS, "diff takes two recordings");
    SCOPED(diff) diff = {0};
    AUTO_FREE char *old_path = writer_old_path("perf.data");
    const char *const default_paths[SIDE_COUNT] = {[SIDE_OLD] = old_path, [SIDE_NEW] = NULL};
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        settings->input.path = side < paths->count ? paths->items[side] : default_paths[side];
        TRY(input_open(&diff.inputs[side], &settings->input, notes));
        TRY(input_check_output(&diff.inputs[side], settings->path));
    }
    TRY(plan_view(&diff, settings, notes));
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        TRY(build_side(&diff, side, settings, notes));
    binary_aliases_init(&diff.aliases, diff.profiles[SIDE_OLD], diff.profiles[SIDE_NEW], notes);
    choose_kinds(&diff, &settings->view);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        table_list_init(&diff.tables[side], diff.profiles[side], NULL, &diff.view.table);
    TRY(difference_list_init(&diff.differences, diff.tables, &diff.aliases, settings->terms == IN_COUNTS,
                             notes));
    struct recorded_run runs[SIDE_COUNT];
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        runs[side] = run_of(diff.inputs[side].recording);
    doubts_init(&diff.doubts, &diff.differences, runs);
    AUTO_FREE char *causes = doubts_text(&diff.doubts);
    if (causes)
        notes_add(notes, NOTE_MAY_MISLEAD, "The comparison may mislead: %s.", causes);

    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    write_differences(&diff, settings, notes, &output);
    AUTO(error) output_error = output_finish(&output);
    if (settings->fail_above >= 0)
        TRY(judge_growth(&diff, settings, &invocation->exit_status));
    return TAKE(output_error);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two recordings",
    .usage = "[OPTIONS] [OLD [NEW]]",
    .description = "Matches the rows of two recordings by name, so that they may be of different builds, and "
                   "shows how each event and metric has changed, the greatest change first. "
                   "A change that sampling noise could explain is marked with ~. The recordings are "
                   "perf.data.old and perf.data unless they are named.",
    .examples = "# The last recording against the one before\n"
                "cohort diff\n"
                "# Fail a job if any function that matters is 10% slower\n"
                "cohort diff --absolute --percent-limit 1 --fail-above 10 main.data branch.data\n"
                "# A flame graph of the change\n"
                "cohort diff --format svg --output change.svg main.data branch.data",
    .operands = OPERANDS_WORDS,
    .options = diff_options,
    .settings_size = sizeof(struct diff_settings),
    .defaults =
        &(const struct diff_settings){.input = INPUT_DEFAULTS, .view = VIEW_DEFAULTS, .fail_above = -1},
    .settings_deinit = diff_settings_deinit,
    .run = run_diff,
};
