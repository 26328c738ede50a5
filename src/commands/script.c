#include "render/script/script.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/options/switching.h"
#include "commands/process/messages.h"
#include "perfdata/stat/stat_file.h"
#include "render/inspect/dump.h"
#include "render/inspect/header.h"
#include "render/inspect/topology.h"

struct script_settings {
    struct input_settings input;
    struct script_style style;
    enum { SCRIPT_TEXT, SCRIPT_JSON_LINES } format;
    const char *path;
    bool header;
    bool header_only;
    bool shows_topology;
    bool dumps;
    bool has_file_for_each_event;
    struct event_switches switches;
    struct place_choice places;
};

static SETTER(choose_fields, struct script_style)
{
    return script_style_choose(field, value);
}

static SETTER(set_time_origin, enum time_origin)
{
    if (*field != TIME_AS_RECORDED && *field != option->constant)
        return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of --reltime and --deltatime");
    *field = option->constant;
    return NULL;
}

static SETTER(accept_default, struct script_settings)
{
    return NULL;
}

static const char *const formats[] = {"text", "jsonl", NULL};

OPTIONS(text_options, struct script_settings) = {
    OPTION_WITH(0, "reltime", NULL, struct script_settings, style.time_origin,
                "Print times since the first line", set_time_origin, .constant = TIME_SINCE_FIRST_LINE),
    OPTION_WITH(0, "deltatime", NULL, struct script_settings, style.time_origin,
                "Print times since the line before", set_time_origin, .constant = TIME_SINCE_LAST_LINE),
    OPTION_WITH(0, "stop-bt", "NAMES", struct script_settings, style.last_functions,
                "End each stack at the first of these functions", option_add_names),
    OPTION(0, "show-kernel-path", NULL, struct script_settings, style.shows_kernel_path,
           "Print the path of the kernel's ELF file, if it is at hand, for [kernel.kallsyms]"),
    OPTION('L', "Latency", NULL, struct script_settings, style.is_narrow,
           "Print the name and the CPU narrowly, as in ftrace's latency format"),
    OPTION(0, "per-event-dump", NULL, struct script_settings, has_file_for_each_event,
           "Write each event's samples to a file RECORDING.EVENT.dump"),
    OPTION_END,
};

OPTIONS(sample_options, struct script_settings) = {
    OPTION_WITH(
        'F', "fields", "FIELDS", struct script_settings, style,
        "Any of comm, pid, tid, cpu, time, period, event, trace, addr, ip, sym, symoff, dso, dsoff, srcline, "
        "misc, iregs, uregs, brstack, brstacksym, brstackoff, data_src, weight, ins_lat, retire_lat, "
        "phys_addr, data_page_size and code_page_size; or "
        "changes such as +pid,-period. After hw:, sw: or trace: they are for that kind of event",
        choose_fields),
    OPTION('G', "hide-call-graph", NULL, struct script_settings, style.hides_stacks, "Print no stacks"),
    OPTION(0, "max-stack", "N", struct script_settings, style.max_stack, "Print only the innermost N frames"),
    OPTION(0, "ns", NULL, struct script_settings, style.shows_nanoseconds, "Print times to the nanosecond"),
    OPTION_ROWS_OF(struct script_settings, text_options),
    OPTION(0, "show-task-events", NULL, struct script_settings, style.shows_tasks,
           "Also print forks, execs, renamings and exits"),
    OPTION(0, "show-mmap-events", NULL, struct script_settings, style.shows_mappings, "Also print mappings"),
    OPTION(0, "show-switch-events", NULL, struct script_settings, style.shows_switches,
           "Also print context switches"),
    OPTION(0, "show-lost-events", NULL, struct script_settings, style.shows_losses, "Also print losses"),
    OPTION(0, "show-namespace-events", NULL, struct script_settings, style.shows_namespaces,
           "Also print the namespaces of tasks"),
    OPTION(0, "show-cgroup-events", NULL, struct script_settings, style.shows_cgroups,
           "Also print new cgroups"),
    OPTION(0, "show-bpf-events", NULL, struct script_settings, style.shows_bpf,
           "Also print BPF programs and other code that the kernel makes"),
    OPTION(0, "show-text-poke-events", NULL, struct script_settings, style.shows_text_pokes,
           "Also print the kernel's changes to its own code"),
    OPTION_END,
};

OPTIONS(choice_options, struct script_settings) = {
    OPTION_TABLE(struct script_settings, input, filter_options),
    OPTION(0, "addr-range", "BYTES", struct script_settings, places.range,
           "-S also takes addresses such as 0x4007a0; this matches that many bytes from each"),
    OPTION_TABLE(struct script_settings, switches, switching_options),
    OPTION_END,
};

static const struct option script_options[] = {
    OPTION_TABLE(struct script_settings, input, input_options),
    OPTION_HEADING("Output"),
    OPTION_ROWS_OF(struct script_settings, sample_options),
    OPTION(0, "header", NULL, struct script_settings, header, "Print the recording's header first"),
    OPTION(0, "header-only", NULL, struct script_settings, header_only, "Print nothing else"),
    OPTION('I', "show-info", NULL, struct script_settings, shows_topology,
           "With --header or --header-only, add where the CPUs and the memory lie"),
    OPTION_CHOICE(0, "format", "FORMAT", struct script_settings, format, formats,
                  "text, or jsonl for one JSON object on each line"),
    OPTION('o', "output", "FILE", struct script_settings, path, "Write to this file"),
    OPTION_ROWS_OF(struct script_settings, choice_options),
    OPTION_TABLE(struct script_settings, input, symbol_options),
    OPTION_HEADING("For perf's command lines"),
    OPTION('D', "dump-raw-trace|dump-unsorted-raw-trace", NULL, struct script_settings, dumps,
           "Print every record field by field instead, in the order of the file"),
    OPTION_WITH_ALL('a', "all-cpus", NULL, struct script_settings,
                    "Print the samples of all CPUs, as cohort does unless -C is given", accept_default),
    OPTION_WITH_ALL(0, "no-itrace", NULL, struct script_settings,
                    "Decode no hardware trace; cohort never does", accept_default),
    OPTION_END,
};

static void script_settings_deinit(void *options)
{
    struct script_settings *settings = options;
    input_settings_deinit(&settings->input);
    text_list_deinit(&settings->style.last_functions);
    place_choice_deinit(&settings->places);
}

static struct error *write_script(struct script_settings *settings, struct input *input,
                                  struct output *output, struct notes *notes)
{
    bool has_header = settings->header || settings->header_only;
    if (has_header)
        header_write(input->recording, output);
    if (has_header && settings->shows_topology)
        header_write_topology(input->recording, output);
    if (settings->header_only)
        return NULL;
    if (settings->dumps)
        return dump_write(input->recording, output);
    if (recording_is_of_counts(input->recording))
        return script_write_counts(input->recording, settings->style.is_json, output);
    /* A bar would get in the way of the lines, or of a pager that shows them. */
    if (!output->owns_fd && !output_is_file(output))
        input->progress.next_time = UINT64_MAX;
    SCOPED(event_files) files = {0};
    if (settings->has_file_for_each_event)
        TRY(event_files_open(&files, input->is_standard_input ? "perf.data" : input->recording->name,
                             &input->recording->schema.list));
    struct script_request request = {.style = &settings->style,
                                     .recording = input->recording,
                                     .binaries = input->binaries,
                                     .naming = input->naming,
                                     .filter = input->filter,
                                     .places = settings->places.addresses.count ? &settings->places : NULL,
                                     .switches = settings->switches,
                                     .event_files = settings->has_file_for_each_event ? &files : NULL,
                                     .watcher = input_watch_samples(input)};
    struct error *error = script_write(&request, output, notes);
    progress_deinit(&input->progress);
    TRY(error);
    TRY(event_files_finish(&files));
    for (u32 i = 0; i < files.outputs.count; i++)
        show_status("wrote %s", string_table_text(&files.paths, i));
    input_explain_filter(input, notes);
    return NULL;
}

static struct error *refuse_sample_options(const struct operands *operands, const char *where)
{
    TRY(options_refuse(operands, sample_options, where));
    return options_refuse(operands, choice_options, where);
}

static bool asks_for_text_fields(const struct script_style *style)
{
    u64 only_in_text = BIT(FIELD_IREGS) | BIT(FIELD_UREGS) | BIT(FIELD_MISC) | BIT(FIELD_DSOFF);
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        if (style->choices[kind].added & only_in_text)
            return true;
    return false;
}

static struct error *check_settings(const struct script_settings *settings, const struct operands *operands)
{
    if (settings->places.range && !settings->places.addresses.count)
        return error_new(ERROR_NEEDS_OPTION, "--addr-range needs an address in -S, such as -S 0x4007a0");
    if (settings->dumps)
        TRY(refuse_sample_options(operands, "with -D"));
    if (!settings->style.is_json)
        return NULL;
    if (settings->header || settings->header_only || settings->style.choices[0].replaces)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "JSON lines have no header and all their fields; -F +srcline adds the source");
    if (settings->dumps || asks_for_text_fields(&settings->style))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-D and the fields dsoff, misc, iregs and uregs are only for text");
    return options_refuse(operands, text_options, "on JSON lines");
}

static void note_unused_options(const struct script_settings *settings, const struct recording *recording,
                                struct invocation *invocation)
{
    const struct operands *operands = &invocation->operands;
    struct notes *notes = &invocation->notes;
    if (settings->shows_topology && !settings->header && !settings->header_only)
        note_unused_option("-I", "without --header or --header-only", notes);
    if (settings->header_only) {
        const struct option *const only_for_samples[] = {sample_options, choice_options, symbol_options};
        for (size_t i = 0; i < COUNT_OF(only_for_samples); i++)
            options_note_unused(operands, only_for_samples[i], "with --header-only", notes);
        if (settings->dumps)
            note_unused_option("-D", "with --header-only", notes);
    } else if (settings->dumps) {
        options_note_unused(operands, symbol_options, "with -D", notes);
    } else if (recording_is_of_counts(recording)) {
        options_note_unused(operands, symbol_options, "on a file of counts", notes);
    } else if (settings->style.hides_stacks) {
        if (settings->style.max_stack)
            note_unused_option("--max-stack", "with -G", notes);
        if (settings->style.last_functions.count)
            note_unused_option("--stop-bt", "with -G", notes);
    }
}

static struct error *run_script(void *options, struct invocation *invocation)
{
    struct script_settings *settings = options;
    settings->style.is_json = settings->format == SCRIPT_JSON_LINES;
    place_choice_take(&settings->places, &settings->input.filter.of[DIMENSION_SYMBOL].texts);
    TRY(check_settings(settings, &invocation->operands));
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    if (recording_is_of_counts(input.recording))
        TRY(refuse_sample_options(&invocation->operands, "on a file of counts"));
    note_unused_options(settings, input.recording, invocation);
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->path, &output));
    return output_finish_after(&output, write_script(settings, &input, &output, &invocation->notes));
}

const struct command script_command = {
    .name = "script",
    .summary = "Print the samples of a recording one by one",
    .usage = "[OPTIONS]",
    .description = "Prints each sample in time order, in the layout of perf script, which FlameGraph, "
                   "inferno and speedscope read. For a stat file it prints the counts.",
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
