#include "render/script/script.h"
#include "commands/command.h"
#include "commands/options/input.h"
#include "perfdata/stat/stat_file.h"
#include "render/inspect/header.h"

struct script_settings {
    struct input_settings input;
    struct script_style style;
    enum { SCRIPT_TEXT, SCRIPT_JSON_LINES } format;
    const char *path;
    bool header;
    bool header_only;
};

static SETTER(choose_fields, struct script_style)
{
    return script_style_choose(field, value);
}

static const char *const formats[] = {"text", "jsonl", NULL};

OPTIONS(sample_options, struct script_settings) = {
    OPTION_WITH(
        'F', "fields", "FIELDS", struct script_settings, style,
        "Any of comm, pid, tid, cpu, time, period, event, trace, addr, ip, sym, symoff, dso, srcline, "
        "brstack, data_src, weight, ins_lat, retire_lat, phys_addr, data_page_size and code_page_size; or "
        "changes such as +pid,-period",
        choose_fields),
    OPTION('G', "hide-call-graph", NULL, struct script_settings, style.hides_stacks, "Print no stacks"),
    OPTION(0, "max-stack", "N", struct script_settings, style.max_stack, "Print only the innermost N frames"),
    OPTION(0, "ns", NULL, struct script_settings, style.shows_nanoseconds, "Print times to the nanosecond"),
    OPTION(0, "show-task-events", NULL, struct script_settings, style.shows_tasks,
           "Also print forks, execs, renamings and exits"),
    OPTION(0, "show-mmap-events", NULL, struct script_settings, style.shows_mappings, "Also print mappings"),
    OPTION(0, "show-switch-events", NULL, struct script_settings, style.shows_switches,
           "Also print context switches"),
    OPTION(0, "show-lost-events", NULL, struct script_settings, style.shows_losses, "Also print losses"),
    OPTION_END,
};

static const struct option script_options[] = {
    OPTION_TABLE(struct script_settings, input, input_options),
    OPTION_HEADING("Output"),
    OPTION_ROWS_OF(struct script_settings, sample_options),
    OPTION(0, "header", NULL, struct script_settings, header, "Print the recording's header first"),
    OPTION(0, "header-only", NULL, struct script_settings, header_only, "Print nothing else"),
    OPTION_CHOICE(0, "format", "FORMAT", struct script_settings, format, formats,
                  "text, or jsonl for one JSON object on each line"),
    OPTION('o', "output", "FILE", struct script_settings, path, "Write to this file"),
    OPTION_TABLE(struct script_settings, input, filter_options),
    OPTION_TABLE(struct script_settings, input, symbol_options),
    OPTION_END,
};

static void script_settings_deinit(void *options)
{
    struct script_settings *settings = options;
    input_settings_deinit(&settings->input);
}

static struct error *write_script(struct script_settings *settings, struct input *input,
                                  struct output *output, struct notes *notes)
{
    if (settings->header || settings->header_only)
        header_write(input->recording, output);
    if (settings->header_only)
        return NULL;
    if (recording_is_of_counts(input->recording))
        return script_write_counts(input->recording, settings->style.is_json, output);
    /* A bar would get in the way of the lines, or of a pager that shows them. */
    if (!output->owns_fd && !output_is_file(output))
        input->progress.next_time = UINT64_MAX;
    struct script_request request = {.style = &settings->style,
                                     .recording = input->recording,
                                     .binaries = input->binaries,
                                     .naming = input->naming,
                                     .filter = input->filter,
                                     .watcher = input_watch_samples(input)};
    struct error *error = script_write(&request, output, notes);
    progress_deinit(&input->progress);
    TRY(error);
    input_explain_filter(input, notes);
    return NULL;
}

static struct error *run_script(void *options, struct invocation *invocation)
{
    struct script_settings *settings = options;
    settings->style.is_json = settings->format == SCRIPT_JSON_LINES;
    if (settings->style.is_json &&
        (settings->header || settings->header_only || settings->style.choices[0].replaces))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "JSON lines have no header and all their fields; -F +srcline adds the source");
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    if (recording_is_of_counts(input.recording)) {
        TRY(options_refuse(&invocation->operands, sample_options, "on a file of counts"));
        TRY(options_refuse(&invocation->operands, filter_options, "on a file of counts"));
    }
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->path, &output));
    return output_finish_after(&output, write_script(settings, &input, &output, &invocation->notes));
}

const struct command script_command = {
    .name = "script",
    .summary = "Print the samples of a recording one by one",
    .usage = "[OPTIONS]",
    .description = "Prints each sample in time order, in the layout of perf script, which FlameGraph, "
                   "inferno and speedscope take as it is. "
                   "For a stat file it prints the counts.",
    .examples = "# Stacks for another tool\n"
                "cohort script | inferno-collapse-perf\n"
                "# Each sample with its group's values, for jq\n"
                "cohort script --format jsonl",
    .options = script_options,
    .settings_size = sizeof(struct script_settings),
    .defaults = &(const struct script_settings){.input = INPUT_DEFAULTS},
    .settings_deinit = script_settings_deinit,
    .run = run_script,
};
