#include "render/report.h"
#include "commands/command.h"
#include "commands/input_options.h"

enum report_format { FORMAT_TEXT, FORMAT_JSON };

struct report_settings {
    struct input_settings input;
    struct text_list sort;
    enum grouping grouping;
    u32 sort_member;
    enum report_format format;
    const char *output;
    bool stdio, show_samples, show_period, quiet;
};

static struct error *set_grouping(const struct option *option, void *field, const char *value)
{
    *(enum grouping *)field = text_equal(option->name, "group") ? GROUPING_ALL : GROUPING_NONE;
    return NULL;
}

static const struct option report_options[] = {
    OPTION_TABLE(struct report_settings, input, input_options),

    OPTION_HEADING("Rows and columns"),
    OPTION('s', "sort", "KEYS", struct report_settings, sort,
           "What makes a row: any of comm, pid, tid, dso, sym and cpu (default: comm,dso,sym)"),
    OPTION_WITH(0, "group", NULL, struct report_settings, grouping,
                "Put events side by side even if they were not recorded as a group", .set = set_grouping),
    OPTION_WITH(0, "no-group", NULL, struct report_settings, grouping,
                "Give each member of a group its own table", .set = set_grouping),
    OPTION(0, "group-sort-idx", "N", struct report_settings, sort_member,
           "Sort by member N, counting from 0; a group with no such member sorts by its first"),
    OPTION('n', "show-nr-samples", NULL, struct report_settings, show_samples, "Show the number of samples"),
    OPTION(0, "show-total-period", NULL, struct report_settings, show_period, "Show the number of events"),

    OPTION_HEADING("Output"),
    OPTION(0, "stdio", NULL, struct report_settings, stdio, "Print the report as text"),
    OPTION_CHOICE(0, "format", "FORMAT", struct report_settings, format, text_or_json, "text or json"),
    OPTION('o', "output", "FILE", struct report_settings, output, "Write to this file"),
    OPTION('q', "quiet", NULL, struct report_settings, quiet, "Print the rows alone"),

    OPTION_TABLE(struct report_settings, input, symbol_options),
    OPTION_END,
};

static void table_settings_deinit(struct table_settings *layout)
{
    sort_key_list_deinit(&layout->keys);
}

static struct error *run_report(void *options, struct invocation *invocation)
{
    struct report_settings *settings = options;
    struct notes *notes = &invocation->notes;
    if (!settings->sort.count)
        text_list_split(&settings->sort, "comm,dso,symbol", ",");
    SCOPED(table_settings) layout = {.grouping = settings->grouping, .sort_member = settings->sort_member};
    TRY(sort_key_list_parse(&layout.keys, &settings->sort));

    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, notes));
    sort_key_list_explain(&layout.keys, &input.recording->schema, notes);

    AUTO(profile) profile = NULL;
    TRY(profile_build(input.binaries, &(struct profile_settings){sort_key_list_details(&layout.keys)},
                      &profile));
    profile_explain(profile, notes);
    if (!profile->replay.tally.samples)
        notes_add(notes, "%s has no samples.", input.recording->name);

    SCOPED(table_list) tables;
    table_list_init(&tables, profile, &layout);
    struct report report = {
        .tables = &tables,
        .tally = &profile->replay.tally,
        .notes = notes,
        .show_samples = settings->show_samples,
        .show_period = settings->show_period,
        .quiet = settings->quiet,
    };
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output, OUTPUT_REPLACE));
    (settings->format == FORMAT_JSON ? report_write_json : report_write_text)(&report, &output);
    return output_finish(&output);
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the samples of a recording fell",
    .usage = "[OPTIONS]",
    .description =
        "Reads a recording from cohort, perf or simpleperf and shows its hottest functions, with one column "
        "for each member of a group. Percentages weigh each sample by its period.",
    .examples = "# The hottest functions in perf.data\n"
                "cohort report --stdio\n"
                "# A group's members side by side, sorted by the second\n"
                "cohort report --group --group-sort-idx 1 --stdio\n"
                "# Samples by thread and binary, for a script\n"
                "cohort report -i other.data --sort tid,dso --format json",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .defaults = &(const struct report_settings){.input = INPUT_DEFAULTS},
    .run = run_report,
};
