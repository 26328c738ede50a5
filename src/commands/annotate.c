#include "commands/analysis/collection.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/options/code.h"
#include "commands/options/events.h"
#include "commands/options/output.h"
#include "render/inspect/dump.h"
#include "views/table/build.h"

struct annotate_settings {
    struct input_settings input;
    struct view_settings view;
    struct code_settings code;
    struct output_settings output;
    const char *symbol;
    bool ranks_lines;
    bool shows_jumps;
    bool skips_missing;
    bool dumps;
};

OPTIONS(function_options, struct annotate_settings) = {
    OPTION_TABLE(struct annotate_settings, view, grouping_options),
    OPTION_TABLE(struct annotate_settings, view, cell_options),
    OPTION_TABLE(struct annotate_settings, view, empty_event_options),
    OPTION('l', "print-line", NULL, struct annotate_settings, ranks_lines,
           "List the hottest source lines first"),
    OPTION('P', "full-paths", NULL, struct annotate_settings, input.naming.has_full_paths,
           "Show source files by their whole paths"),
    OPTION(0, "skip-missing", NULL, struct annotate_settings, skips_missing,
           "Leave out functions whose code cannot be read"),
    OPTION(0, "stdio2", NULL, struct annotate_settings, shows_jumps,
           "Print text with labels and arrows for jumps, in place of addresses"),
    OPTION_END,
};

static const struct option annotate_options[] = {
    OPTION_TABLE(struct annotate_settings, input, input_options),
    OPTION_TABLE(struct annotate_settings, input, merge_options),
    OPTION('s', "symbol", "SYMBOL", struct annotate_settings, symbol,
           "The function to annotate (default: all, the hottest first)"),
    OPTION_ROWS_OF(struct annotate_settings, function_options),
    OPTION('D', "dump-raw-trace", NULL, struct annotate_settings, dumps,
           "Print every record instead, as 'cohort dump' does"),
    OPTION_TABLE(struct annotate_settings, output, output_options),
    OPTION_TABLE(struct annotate_settings, code, code_options),
    OPTION_TABLE(struct annotate_settings, code, syntax_options),
    OPTION_TABLE(struct annotate_settings, input, filter_options),
    OPTION_TABLE(struct annotate_settings, input, detailed_naming_options),
    OPTION_END,
};

static void annotate_settings_deinit(void *options)
{
    struct annotate_settings *settings = options;
    input_settings_deinit(&settings->input);
    view_settings_deinit(&settings->view);
    source_texts_deinit(&settings->code.texts);
}

static struct error *refuse_symbol(const char *name, const struct profile *profile)
{
    if (!name)
        return error_new(ERROR_NO_SAMPLES, "no sample lies in a function whose start and end are known");
    SCOPED(text_list) known = {0};
    FOR_EACH (function, &profile_code(profile)->functions)
        if (function->symbol)
            text_list_add(&known, function->name);
    return error_hint(
        error_suggest(error_new(ERROR_UNKNOWN_FUNCTION, "no sample lies in a function named '%s'", name),
                      name, &known),
        "Its time may all be in what it calls, or it may be inlined in its callers. 'cohort "
        "report --no-children' lists the names.");
}

static struct error *write_annotations(const struct annotate_settings *settings,
                                       const struct browser_settings *how, const struct profile *profile,
                                       struct output *output)
{
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, NULL, how->table);
    struct annotation_report report = {.functions = {.tables = &tables,
                                                     .name = settings->symbol,
                                                     .percent_limit = how->layout->percent_limit,
                                                     .needs_code = settings->skips_missing,
                                                     .settings = &how->annotation},
                                       .style = &how->style,
                                       .notes = how->notes};
    bool has_any = settings->output.format == OUTPUT_AS_JSON ? annotations_write_json(&report, output)
                                                             : annotations_write_text(&report, output);
    if (!has_any && settings->skips_missing && settings->output.format != OUTPUT_AS_JSON)
        return NULL;
    return has_any ? NULL : refuse_symbol(settings->symbol, profile);
}

static struct error *browse(const struct browser_settings *how, const struct profile *profile,
                            const char *symbol)
{
    AUTO(browser) browser = NULL;
    TRY(browser_create(how, &browser));
    browser_show(browser, profile);
    if (!browser_annotate(browser, symbol))
        return refuse_symbol(symbol, profile);
    browser_run(browser, true);
    return NULL;
}

static struct error *dump_records(const struct annotate_settings *settings, const struct input *input,
                                  struct invocation *invocation)
{
    const struct operands *operands = &invocation->operands;
    if (settings->symbol)
        return error_new(ERROR_NO_EFFECT, "a symbol has no effect with -D");
    const struct option *const only_for_code[] = {function_options, listing_options, syntax_options,
                                                  filter_options};
    for (size_t i = 0; i < COUNT_OF(only_for_code); i++)
        TRY(options_refuse(operands, only_for_code[i], "with -D"));
    options_note_unused(operands, detailed_naming_options, "with -D", &invocation->notes);
    SCOPED(output) output = {0};
    TRY(input_open_output(input, settings->output.path, &output));
    return output_finish_after(&output, dump_write(input->recording, &output));
}

static struct error *check_input(const struct annotate_settings *settings)
{
    bool reads_database = is_address(settings->input.path);
    FOR_EACH (path, &settings->input.merged)
        reads_database |= is_address(*path);
    if (reads_database)
        return error_hint(
            error_new(ERROR_WRONG_KIND,
                      "annotate needs the addresses of samples, and a database keeps only their functions"),
            "Read the recordings themselves, with -i or --merge.");
    return settings->dumps && settings->input.merged.count
               ? error_new(ERROR_CONFLICTING_OPTIONS, "-D is for one recording, and not for --merge")
               : NULL;
}

static struct error *run_annotate(void *options, struct invocation *invocation)
{
    struct annotate_settings *settings = options;
    if (invocation->operands.count > (settings->symbol ? 0 : 1))
        return error_new(ERROR_WRONG_OPERANDS, "annotate takes one symbol");
    settings->symbol = invocation->operands.count ? invocation->operands.items[0] : settings->symbol;
    if (settings->output.format == OUTPUT_AS_JSON && (settings->shows_jumps || settings->dumps))
        return error_new(ERROR_CONFLICTING_OPTIONS, "--stdio2 and -D are only for --format text");
    bool needs_text = settings->output.path || settings->output.format || settings->ranks_lines ||
                      settings->shows_jumps || settings->dumps;
    bool uses_tui;
    TRY(code_settings_choose_tui(&settings->code, needs_text, &uses_tui));
    TRY(check_input(settings));
    SCOPED(collection) collection = {0};
    TRY(collection_open(&collection, &settings->input, &invocation->notes));
    if (settings->dumps)
        return dump_records(settings, collection_lone_input(&collection), invocation);
    TRY(collection_check_output(&collection, settings->output.path));
    collection_add_metrics(&collection, &settings->view.metrics, &invocation->notes);

    text_list_split(&settings->view.sort, "dso,symbol", ",");
    settings->view.children = false;
    settings->view.graph.kind = GRAPH_NONE;
    SCOPED(view) view = {0};
    TRY(view_init(&view, &settings->view, collection_schema(&collection),
                  input_settings_filter(&settings->input), &invocation->notes));
    view.profile.stacks = STACKS_IGNORED;
    if (uses_tui)
        view_offer_all_kinds(&view, &settings->view);
    AUTO(profile) profile = NULL;
    TRY(collection_build_profile(&collection, view.profile, view.table.metrics, &invocation->notes,
                                 &profile));

    struct browser_settings how = code_settings_for_view(
        &settings->code, &view, collection_some_recording(&collection), &invocation->notes);
    how.title = collection.name;
    how.annotation.with_source |=
        settings->ranks_lines || uses_tui || settings->output.format == OUTPUT_AS_JSON;
    how.style.ranks_lines = settings->ranks_lines;
    how.style.shows_jumps = settings->shows_jumps;
    how.style.shows_samples = settings->view.show_samples;
    how.style.shows_period = settings->view.show_period;
    if (uses_tui)
        return browse(&how, profile, settings->symbol);
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output.path, OUTPUT_REPLACE));
    output.colour = settings->code.colour;
    return output_finish_after(&output, write_annotations(settings, &how, profile, &output));
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show a function's samples on its source and instructions",
    .usage = "[OPTIONS] [SYMBOL]",
    .description = "Disassembles a function, with its source between the instructions, and shows each "
                   "instruction's share of every event, and its metrics. Because of skid, a sample often "
                   "lands a few instructions after the one that caused it.",
    .examples = "# The hottest function, in the terminal interface\n"
                "cohort annotate\n"
                "# The hottest lines of one function, and then its code\n"
                "cohort annotate --stdio -l -M intel parse_number",
    .operands = OPERANDS_WORDS,
    .options = annotate_options,
    .settings_size = sizeof(struct annotate_settings),
    .defaults = &(const struct annotate_settings){.input = INPUT_DEFAULTS,
                                                  .view = VIEW_DEFAULTS,
                                                  .code = CODE_DEFAULTS},
    .settings_deinit = annotate_settings_deinit,
    .run = run_annotate,
};
