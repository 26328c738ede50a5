#include "commands/diff/model.h"

#include "commands/command.h"
#include "commands/options/events.h"
#include "commands/process/messages.h"
#include "perfdata/write/writer.h"
#include "render/diff/series.h"

enum { EXIT_REGRESSION = 2 };

struct diff_settings {
    struct diff_request request;
    double fail_above; /* negative if nothing is to fail */

    /* For perf's layout. */
    struct series_settings series;
    struct series_style style;
    u64 order;
};

static struct error *parse_weights(const char *text, double weights[SIDE_COUNT])
{
    SCOPED(text_list) numbers = {0};
    text_list_split(&numbers, text, ",");
    if (numbers.count != SIDE_COUNT)
        return error_new(ERROR_BAD_VALUE, "wdiff needs two weights, as in wdiff:1,2");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        TRY(text_to_double(numbers.items[side], &weights[side]));
    return NULL;
}

static SETTER(set_computation, struct diff_settings)
{
    enum { COMPUTE_COUNTS = COMPUTE_WEIGHTED + 1 };
    static const char *const names[] = {
        [COMPUTE_DELTA_ABS] = "delta-abs", [COMPUTE_DELTA] = "delta",     [COMPUTE_RATIO] = "ratio",
        [COMPUTE_WEIGHTED] = "wdiff",      [COMPUTE_COUNTS] = "absolute", NULL};
    const char *colon = strchr(value, ':');
    AUTO_FREE char *name = memory_copy(value, strcspn(value, ":"));
    unsigned choice;
    TRY(value_to_choice(name, names, &choice));
    field->request.terms = choice == COMPUTE_COUNTS ? IN_COUNTS : IN_SHARES;
    field->series.computation = choice == COMPUTE_COUNTS ? COMPUTE_DELTA_ABS : choice;
    if (choice == COMPUTE_WEIGHTED)
        return parse_weights(colon ? colon + 1 : "", field->series.weights);
    return colon ? error_new(ERROR_BAD_VALUE, "only wdiff takes weights") : NULL;
}

#define NO_ORDER UINT64_MAX

OPTIONS(series_options, struct diff_settings) = {
    OPTION_HEADING(
        "perf's layout, which does not mark noise. Any of these chooses it, as do more than two files"),
    OPTION('o', "order", "N", struct diff_settings, order,
           "Sort by the column of file N, where 0 is the baseline (default: 1)"),
    OPTION('b', "baseline-only", NULL, struct diff_settings, series.only_baseline,
           "Leave out the rows that the baseline lacks"),
    OPTION('p', "period", NULL, struct diff_settings, style.shows_periods, "Show each file's period"),
    OPTION('F', "formula", NULL, struct diff_settings, style.shows_formulas,
           "Show how each value is computed"),
    OPTION('t', "field-separator", "SEPARATOR", struct diff_settings, style.separator,
           "Put this between the columns"),
    OPTION_END,
};

OPTIONS(group_options, struct diff_settings) = {
    OPTION(0, "group-sort-idx", "N", struct diff_settings, request.view.sort_member,
           "Sort by, and draw, event N of the group, counting from 0"),
    METRIC_OPTION(0, struct diff_settings, request.view.metrics),
    OPTION_TABLE(struct diff_settings, request.view.metrics, topdown_options),
    OPTION_END,
};

static const struct option diff_options[] = {
    OPTION_WITH(0, "old", "FILE", struct diff_settings, request.paths[SIDE_OLD],
                "A recording of the old program, a folder of them, or a database's address. Repeat it for "
                "each run: with three or more on each side, changes are judged by the spread between runs",
                option_add_path),
    OPTION_WITH(0, "new", "FILE", struct diff_settings, request.paths[SIDE_NEW],
                "The same for the new program", option_add_path),
    OPTION_TABLE(struct diff_settings, request.input, label_filter_options),
    OPTION_TABLE(struct diff_settings, request.input, force_options),
    OPTION_HEADING("Comparison"),
    OPTION('s', "sort", "KEYS", struct diff_settings, request.view.sort,
           "What makes a row: any of comm, dso, sym, srcline, srcfile, host and the keys of labels (default: "
           "dso,sym)"),
    OPTION_WITH_ALL(
        'c', "compute", "TERMS", struct diff_settings,
        "delta-abs (default) for the change in each row's share, or absolute for that in its count. In "
        "perf's layout: delta, ratio, or wdiff:W1,W2 for the new period times W2 less the old times W1",
        set_computation),
    OPTION_CONSTANT(0, "absolute", struct diff_settings, request.terms, IN_COUNTS,
                    "The same as -c absolute, for recordings of the same work"),
    OPTION_WITH(0, "fail-above", "PERCENT", struct diff_settings, fail_above,
                "Exit with 2 if a row has clearly grown by more than this percentage, and with 1 if the "
                "result is inconclusive",
                option_set_percentage),
    OPTION(0, "percent-limit", "PERCENT", struct diff_settings, request.view.percent_limit,
           "Leave out rows that are below this share in both"),
    OPTION_CHOICE(0, "percentage", "BASE", struct diff_settings, request.view.percentage, percentage_bases,
                  "absolute (default) for shares of all samples, or relative for shares of those that the "
                  "filters keep"),
    OPTION_TABLE(struct diff_settings, request.view, merging_options),
    OPTION_ROWS_OF(struct diff_settings, group_options),
    OPTION(0, "no-metrics", NULL, struct diff_settings, request.view.shows_metrics,
           "Show only the metrics that --metric names"),
    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct diff_settings, request.format, difference_format_names,
                  DIFFERENCE_FORMATS_HELP),
    OPTION(0, "output", "FILE", struct diff_settings, request.output_path, "Write to this file"),
    OPTION_WITH('C', "comms", "NAMES", struct diff_settings, request.input.filter.of[DIMENSION_COMM].texts,
                "Only threads with these names", option_add_names),
    OPTION_TABLE(struct diff_settings, request.input, filter_options),
    OPTION_TABLE(struct diff_settings, request.input, symbol_options),
    OPTION_ROWS_OF(struct diff_settings, series_options),
    OPTION_END,
};

static void diff_settings_deinit(void *options)
{
    struct diff_settings *settings = options;
    diff_request_deinit(&settings->request);
}

static struct error *check_sides(const struct diff_request *request, const struct operands *operands)
{
    if (operands->count)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "%s is on neither side",
                                    is_address(operands->items[0]) ? "an address" : operands->items[0]),
                          "Put --old or --new before each recording, or name a folder of them.");
    if (!request->paths[SIDE_OLD].count)
        return error_new(ERROR_NEEDS_OPTION, "--new needs --old");
    return request->paths[SIDE_NEW].count ? NULL : error_new(ERROR_NEEDS_OPTION, "--old needs --new");
}

static struct error *choose_sides(struct diff_request *request, const struct operands *operands)
{
    if (request->paths[SIDE_OLD].count || request->paths[SIDE_NEW].count)
        return check_sides(request, operands);
    for (size_t i = 0; i < operands->count; i++)
        text_list_add(i < SIDE_COUNT ? &request->paths[i] : &request->further_paths, operands->items[i]);
    if (!operands->count)
        vector_push(&request->paths[SIDE_OLD], writer_old_path("perf.data"));
    return NULL;
}

static struct error *report_gate(const struct difference_gate *gate, int *exit_status)
{
    FOR_EACH (regression, &gate->regressions) {
        AUTO_FREE char *text = regression_text(regression);
        show_status("regression: %s, and the limit is %g%%", text, gate->limit);
        *exit_status = EXIT_REGRESSION;
    }
    if (!gate->doubts)
        return NULL;
    return error_hint(error_new(ERROR_CANNOT_JUDGE, "--fail-above cannot judge: %s", gate->doubts),
                      "Record the whole of each run, with the same events, at a rate that loses nothing.");
}

static bool wants_series(const struct diff_settings *settings)
{
    const struct series_style *style = &settings->style;
    return settings->request.further_paths.count || settings->series.computation != COMPUTE_DELTA_ABS ||
           settings->order != NO_ORDER || settings->series.only_baseline || style->shows_periods ||
           style->shows_formulas || style->separator;
}

static struct error *check_series(const struct diff_settings *settings, const struct operands *operands)
{
    const struct diff_request *request = &settings->request;
    TRY(options_refuse(operands, group_options, "in perf's layout"));
    size_t files = SIDE_COUNT + request->further_paths.count;
    if (settings->order != NO_ORDER && settings->order >= files)
        return error_new(ERROR_BAD_VALUE, "--order: the files are numbered from 0 to %zu", files - 1);
    if (settings->style.separator && !*settings->style.separator)
        return error_new(ERROR_BAD_VALUE, "-t needs a separator, such as -t,");
    const char *other = NULL;
    if (request->format != DIFFERENCE_TEXT)
        other = "--format";
    else if (request->terms == IN_COUNTS)
        other = "--absolute";
    else if (settings->fail_above >= 0 && request->further_paths.count)
        other = "--fail-above";
    if (!other)
        return NULL;
    struct error *error = error_new(ERROR_CONFLICTING_OPTIONS, "%s cannot go with %s", other,
                                    request->further_paths.count ? "more than two files" : "perf's layout");
    if (!request->further_paths.count)
        return error;
    return error_hint(error, "For several runs, put --old or --new before each, or name two folders.");
}

static void write_series(const struct diff_settings *settings, const struct diff_model *model,
                         struct output *output)
{
    AUTO_VECTOR(const struct difference_list *) lists = {0};
    AUTO_VECTOR(const char *) names = {0};
    vector_push(&lists, &model->differences);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        vector_push(&names, model->sides[side].collection.name);
    FOR_EACH (further, &model->further) {
        vector_push(&lists, &further->differences);
        vector_push(&names, further->side.collection.name);
    }
    struct series_report report = {lists.items, names.items, names.count, settings->series, settings->style};
    report.settings.order = settings->order == NO_ORDER ? 1 : settings->order;
    report.settings.percent_limit = settings->request.view.percent_limit;
    report.style.is_bare = settings->request.input.quiet;
    series_write(&report, output);
}

static struct error *run_diff(void *options, struct invocation *invocation)
{
    struct diff_settings *settings = options;
    struct diff_request *request = &settings->request;
    TRY(choose_sides(request, &invocation->operands));
    if (wants_series(settings))
        TRY(check_series(settings, &invocation->operands));
    SCOPED(diff_model) model = {0};
    TRY(diff_model_init(&model, request, &invocation->notes));

    struct difference_report report = diff_model_report(&model, request, &invocation->notes);
    SCOPED(difference_gate) gate = {0};
    if (settings->fail_above >= 0) {
        struct regression_limits limits = {.growth = settings->fail_above,
                                           .least_share = request->view.percent_limit};
        difference_gate_init(&gate, &model.differences, &model.doubts, limits);
        report.gate = &gate;
    }

    SCOPED(output) output = {0};
    TRY(output_open(&output, request->output_path, OUTPUT_REPLACE));
    if (wants_series(settings))
        write_series(settings, &model, &output);
    else
        difference_write(request->format, &report, &output);
    AUTO(error) output_error = output_finish(&output);
    TRY(report_gate(&gate, &invocation->exit_status));
    return TAKE(output_error);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show which functions changed between recordings",
    .usage = "[OPTIONS] [OLD [NEW...]]",
    .description = "Matches the rows of two recordings by name, so that they may be of different builds, and "
                   "shows how each event and metric has changed, the greatest change first. A change that "
                   "noise could explain is marked with ~. With several recordings on each side, the noise is "
                   "measured from the spread between them. The recordings are perf.data.old and perf.data "
                   "unless they are named, and a folder stands for the runs in it.",
    .examples =
        "# The last recording against the one before\n"
        "cohort diff\n"
        "# Three runs against three\n"
        "cohort diff --old a1.data --old a2.data --old a3.data --new b1.data --new b2.data --new b3.data\n"
        "# Fail a job if any function that matters is 10% slower, by two folders of runs\n"
        "cohort diff --absolute --percent-limit 1 --fail-above 10 --old main --new branch\n"
        "# Two releases of a service, by all that its hosts have pushed\n"
        "cohort diff 'clickhouse://localhost/profiles?version=1.3' "
        "'clickhouse://localhost/profiles?version=1.4'\n"
        "# A flame graph of the change\n"
        "cohort diff --format svg --output change.svg main.data branch.data",
    .operands = OPERANDS_WORDS,
    .options = diff_options,
    .settings_size = sizeof(struct diff_settings),
    .defaults =
        &(const struct diff_settings){.request = DIFF_REQUEST_DEFAULTS, .fail_above = -1, .order = NO_ORDER},
    .settings_deinit = diff_settings_deinit,
    .run = run_diff,
};
