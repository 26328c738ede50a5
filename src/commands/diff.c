#include "commands/diff.h"

#include "commands/command.h"
#include "commands/options/events.h"
#include "commands/process/messages.h"
#include "perfdata/write/writer.h"

enum { EXIT_REGRESSION = 2 };

struct diff_settings {
    struct diff_request request;
    double fail_above; /* negative if nothing is to fail */
};

/* A path may have commas. */
static SETTER(add_path, struct text_list)
{
    text_list_add(field, value);
    return NULL;
}

static SETTER(set_limit, double)
{
    size_t length = strlen(value);
    AUTO_FREE char *number = memory_copy(value, text_ends_with(value, "%") ? length - 1 : length);
    TRY(text_to_double(number, field));
    return *field < 0 ? error_new(ERROR_BAD_VALUE, "it cannot be less than 0") : NULL;
}

static const char *const terms[] = {"delta-abs", "absolute", NULL};

static const struct option diff_options[] = {
    OPTION_WITH(0, "old", "FILE", struct diff_settings, request.paths[SIDE_OLD],
        "A recording of the old program, or a folder of *.data files. Repeat it for each run: with three or more a side, changes are judged by the spread between runs", add_path),
    OPTION_WITH(0, "new", "FILE", struct diff_settings, request.paths[SIDE_NEW], "The same for the new program", add_path),
    OPTION_TABLE(struct diff_settings, request.input, force_options),
    OPTION_HEADING("Comparison"),
    OPTION('s', "sort", "KEYS", struct diff_settings, request.view.sort,
           "What makes a row: any of comm, dso, sym, srcline and srcfile (default: dso,sym)"),
    OPTION_CHOICE(
        'c', "compute", "TERMS", struct diff_settings, request.terms, terms,
        "delta-abs (default) for the change in each row's share, or absolute for that in its count"),
    OPTION_CONSTANT(0, "absolute", struct diff_settings, request.terms, IN_COUNTS,
                    "The same as -c absolute, for recordings of the same work"),
    OPTION_WITH(0, "fail-above", "PERCENT", struct diff_settings, fail_above,
                "Exit with 2 if a row has clearly grown by more than this much of itself, and with 1 if the "
                "recordings cannot tell",
                set_limit),
    OPTION(0, "group-sort-idx", "N", struct diff_settings, request.view.sort_member,
           "Sort by, and draw, member N, counting from 0"),
    OPTION(0, "percent-limit", "PERCENT", struct diff_settings, request.view.percent_limit,
           "Leave out rows that are below this share in both"),
    OPTION_TABLE(struct diff_settings, request.view, merging_options),
    METRIC_OPTION(0, struct diff_settings, request.view.metrics),
    OPTION_TABLE(struct diff_settings, request.view.metrics, topdown_options),
    OPTION(0, "no-metrics", NULL, struct diff_settings, request.view.shows_metrics,
           "Show no built-in metric that was not asked for"),
    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct diff_settings, request.format, difference_format_names,
                  DIFFERENCE_FORMATS_HELP),
    OPTION(0, "output", "FILE", struct diff_settings, request.output_path, "Write to this file"),
    OPTION_WITH('C', "comms", "NAMES", struct diff_settings, request.input.filter.of[DIMENSION_COMM].texts,
                "Only threads with these names", option_add_names),
    OPTION_TABLE(struct diff_settings, request.input, filter_options),
    OPTION_TABLE(struct diff_settings, request.input, symbol_options),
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
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "%s is on neither side", operands->items[0]),
                          "Put --old or --new before each recording, or name a folder of them.");
    if (!request->paths[SIDE_OLD].count)
        return error_new(ERROR_NEEDS_OPTION, "--new needs --old");
    return request->paths[SIDE_NEW].count ? NULL : error_new(ERROR_NEEDS_OPTION, "--old needs --new");
}

static struct error *choose_sides(struct diff_request *request, const struct operands *operands)
{
    if (request->paths[SIDE_OLD].count || request->paths[SIDE_NEW].count)
        return check_sides(request, operands);
    if (operands->count > SIDE_COUNT)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "diff takes two recordings"),
                          "For several runs, put --old or --new before each, or name two folders.");
    for (size_t side = 0; side < operands->count; side++)
        text_list_add(&request->paths[side], operands->items[side]);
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

static struct error *run_diff(void *options, struct invocation *invocation)
{
    struct diff_settings *settings = options;
    struct diff_request *request = &settings->request;
    TRY(choose_sides(request, &invocation->operands));
    SCOPED(diff_model) model = {0};
    TRY(diff_model_init(&model, request, &invocation->notes));

    struct difference_report report = diff_model_report(&model, request, &invocation->notes);
    SCOPED(difference_gate) gate = {0};
    if (settings->fail_above >= 0) {
        struct regression_limits limits = {.growth = settings->fail_above, .least_share = request->view.percent_limit};
        difference_gate_init(&gate, &model.differences, &model.doubts, limits);
        report.gate = &gate;
    }

    SCOPED(output) output = {0};
    TRY(output_open(&output, request->output_path, OUTPUT_REPLACE));
    difference_write(request->format, &report, &output);
    AUTO(error) output_error = output_finish(&output);
    TRY(report_gate(&gate, &invocation->exit_status));
    return TAKE(output_error);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two recordings",
    .usage = "[OPTIONS] [OLD [NEW]]",
    .description = "Matches the rows of two recordings by name, so that they may be of different builds, and "
                   "shows how each event and metric has changed, the greatest change first. "
                   "A change that noise could explain is marked with ~. With several runs a side, the noise is measured from their spread. The recordings are "
                   "perf.data.old and perf.data unless they are named, and a folder stands for the runs in it.",
    .examples = "# The last recording against the one before\n"
                "cohort diff\n"
                "# Three runs against three\n"
"cohort diff --old a1.data --old a2.data --old a3.data --new b1.data --new b2.data --new b3.data\n"
"# Fail a job if any function that matters is 10% slower, by two folders of runs\n"
                "cohort diff --absolute --percent-limit 1 --fail-above 10 --old main --new branch\n"
                "# A flame graph of the change\n"
                "cohort diff --format svg --output change.svg main.data branch.data",
    .operands = OPERANDS_WORDS,
    .options = diff_options,
    .settings_size = sizeof(struct diff_settings),
    .defaults =
        &(const struct diff_settings){.request = DIFF_REQUEST_DEFAULTS, .fail_above = -1},
    .settings_deinit = diff_settings_deinit,
    .run = run_diff,
};
