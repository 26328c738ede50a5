#include "commands/report.h"

#include "perfdata/features/metrics.h"
#include "render/inspect/dump.h"
#include "render/inspect/header.h"

static const char *const formats[] = {"text", "csv", "json", NULL};

const struct option report_options[] = {
    OPTION_TABLE(struct report_settings, input, input_options),
    OPTION_TABLE(struct report_settings, view, view_options),
    OPTION_TABLE(struct report_settings, view, recorded_view_options),
    OPTION_TABLE(struct report_settings, input, filter_options),
    OPTION('U', "hide-unresolved", NULL, struct report_settings, input.filter.needs_symbol,
           "Only samples in code that has a name"),

    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct report_settings, format, formats, "text, csv or json"),
    OPTION('t', "field-separator", "SEPARATOR", struct report_settings, separator,
           "Put this between the columns of the text"),
    OPTION('o', "output", "FILE", struct report_settings, path, "Write to this file"),
    OPTION('q', "quiet", NULL, struct report_settings, quiet, "Print the rows alone"),
    OPTION(0, "header", NULL, struct report_settings, header, "Print the recording's header first"),
    OPTION(0, "header-only", NULL, struct report_settings, header_only, "Print nothing else"),
    OPTION(0, "stats", NULL, struct report_settings, statistics,
           "Print only the number of records of each type"),
    OPTION('D', "dump-raw-trace", NULL, struct report_settings, dump,
           "Print every record, as 'cohort dump' does"),
    OPTION_TABLE(struct report_settings, code, code_options),
    OPTION_TABLE(struct report_settings, code, syntax_options),

    OPTION_TABLE(struct report_settings, input, symbol_options),
    OPTION_END,
};

void report_settings_deinit(void *options)
{
    struct report_settings *settings = options;
    input_settings_deinit(&settings->input);
    view_settings_deinit(&settings->view);
    source_texts_deinit(&settings->code.texts);
}

static struct error *write_tables(struct report_settings *settings, struct input *input,
                                  struct output *output, struct notes *notes)
{
    static void (*const writers[])(const struct report *, struct output *) = {
        report_write_text, report_write_csv, report_write_json};
    const struct recording *recording = input->recording;
    if (settings->format == FORMAT_CSV || (settings->format == FORMAT_JSON && !settings->view.has_graph))
        settings->view.graph.kind = GRAPH_NONE;
    if (!settings->view.of_memory)
        feature_add_metrics(recording, &settings->view.metrics, notes);
    AUTO(trace_keys) trace_keys = trace_keys_create(recording);
    settings->view.trace_keys = trace_keys;
    SCOPED(view) view = {.layout = {.separator = settings->separator, .quiet = settings->quiet}};
    TRY(view_init(&view, &settings->view, &recording->schema, input->filter, notes));
    view.table.adds_up_time = settings->format == FORMAT_TEXT && !settings->separator;
    if (view.table.adds_up_time && !settings->view.has_sort_member)
        view.table.ordering.member = NO_ID;
    struct time_steps *steps = &view.profile.time_steps;
    steps->start = recording->first_time - recording->first_time % steps->length;

    AUTO(profile) profile = NULL;
    TRY(input_build_profile(input, view.profile, notes, &profile));
    if (settings->uses_tui) {
        view_offer_all_kinds(&view, &settings->view);
        struct browser_settings how = code_settings_for_view(&settings->code, &view, recording, notes);
        how.annotation.with_source = true;
        AUTO(browser) browser = NULL;
        TRY(browser_create(&how, &browser));
        browser_show(browser, profile);
        browser_run(browser, true);
        return NULL;
    }
    SCOPED(weighted_stacks) stacks;
    weighted_stacks_init(&stacks, profile);
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, &stacks, &view.table);
    writers[settings->format](&(struct report){&tables, &view.layout, profile, notes}, output);
    return NULL;
}

static struct error *write_report(struct report_settings *settings, struct input *input,
                                  struct output *output, struct notes *notes)
{
    if (settings->dump)
        return dump_write(input->recording, output);
    if (settings->header || settings->header_only)
        header_write(input->recording, output);
    if (settings->statistics)
        header_write_statistics(input->recording, output);
    return settings->header_only || settings->statistics ? NULL
                                                         : write_tables(settings, input, output, notes);
}

struct error *run_report(void *options, struct invocation *invocation)
{
    struct report_settings *settings = options;
    bool needs_text = settings->dump || settings->statistics || settings->header || settings->header_only ||
                      settings->separator;
    if (needs_text && settings->format != FORMAT_TEXT)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-D, -t, --stats and --header are only for --format text");
    if (settings->separator && !*settings->separator)
        return error_new(ERROR_BAD_VALUE, "-t needs a separator, such as -t,");
    const struct option *const only_for_rows[] = {view_options, recorded_view_options, filter_options};
    for (size_t i = 0;
         i < COUNT_OF(only_for_rows) && (settings->dump || settings->statistics || settings->header_only);
         i++)
        TRY(options_refuse(&invocation->operands, only_for_rows[i], "with -D, --stats or --header-only"));
    if (settings->input.filter.needs_symbol &&
        (settings->dump || settings->statistics || settings->header_only))
        return error_new(ERROR_NO_EFFECT, "-U has no effect with -D, --stats or --header-only");
    TRY(code_settings_choose_tui(
        &settings->code, needs_text || settings->format != FORMAT_TEXT || settings->path || settings->quiet,
        &settings->uses_tui));
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->path, &output));
    return output_finish_after(&output, write_report(settings, &input, &output, &invocation->notes));
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the samples of a recording fell",
    .usage = "[OPTIONS]",
    .description = "Reads a recording from cohort, perf or simpleperf and shows its hottest functions, with "
                   "one column for each member of a group and one for each metric that they have earned. "
                   "Percentages weigh each sample by its period.",
    .examples = "# The hottest functions in perf.data\n"
                "cohort report\n"
                "# A group's members side by side, sorted by the second\n"
                "cohort report --group --group-sort-idx 1 --stdio\n"
                "# The source lines with the worst cycles per instruction\n"
                "cohort report --sort srcline,cpi --stdio\n"
                "# Samples by thread and binary, for a script\n"
                "cohort report -i other.data --sort tid,dso --format json",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .defaults = &(
        const struct report_settings){.input = INPUT_DEFAULTS, .view = VIEW_DEFAULTS, .code = CODE_DEFAULTS},
    .settings_deinit = report_settings_deinit,
    .run = run_report,
};
