#include "commands/report.h"

#include "perfdata/features/metrics.h"
#include "render/inspect/dump.h"
#include "render/inspect/header.h"

static const char *const formats[] = {"text", "csv", "json", "markdown", NULL};

OPTIONS(shape_options, struct report_settings) = {
    OPTION('H', "hierarchy", NULL, struct report_settings, is_hierarchy,
           "Nest the rows, with a level for each sort key; keys in braces, as in {comm,dso},sym, share one"),
    OPTION(0, "peek", "FUNCTION", struct report_settings, peeked,
           "Show only this function, between its callers and its callees"),
    OPTION_END,
};

const struct option report_options[] = {
    OPTION_TABLE(struct report_settings, input, input_options),
    OPTION_TABLE(struct report_settings, view, view_options),
    OPTION_TABLE(struct report_settings, view, recorded_view_options),
    OPTION_ROWS_OF(struct report_settings, shape_options),
    OPTION_TABLE(struct report_settings, input, filter_options),
    OPTION('U', "hide-unresolved", NULL, struct report_settings, input.filter.needs_symbol,
           "Only samples in code that has a name"),

    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct report_settings, format, formats,
                  "text, csv, json or markdown"),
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

/* The shape of the rows. */

static bool was_given(const struct operands *operands, const char *option)
{
    FOR_EACH (given, &operands->given)
        if (given->name && text_equal(given->name, option))
            return true;
    return false;
}

static bool asks_for_graph(const struct view_settings *view)
{
    return view->has_graph && view->graph.kind != GRAPH_NONE;
}

/* As in perf, a hierarchy is of the rows' own samples, but its call graphs still start at the root. */
static struct error *prepare_hierarchy(struct view_settings *view, const struct operands *operands)
{
    if (view->fields.count)
        return error_hint(error_new(ERROR_CONFLICTING_OPTIONS, "--hierarchy cannot go with -F"),
                          "Give the levels with --sort. -n and --show-total-period add columns.");
    if (was_given(operands, "children"))
        return NULL;
    if (view->children && !view->has_order) {
        view->graph.direction = FROM_THE_ROOT;
        view->has_order = true;
    }
    view->children = false;
    return NULL;
}

static struct error *prepare_peek(struct view_settings *view, const struct operands *operands)
{
    if (asks_for_graph(view) || view->branches || (!view->children && was_given(operands, "children")))
        return error_new(ERROR_CONFLICTING_OPTIONS, "--peek cannot go with -g, -b or --no-children");
    view->children = true;
    view->graph.kind = GRAPH_NONE;
    view->default_keys = "dso,symbol";
    if (!view->sort.count && !view->fields.count)
        text_list_split(&view->sort, view->default_keys, ",");
    text_list_add(&view->added_keys, "symbol");
    return NULL;
}

static struct error *prepare_markdown(struct report_settings *settings, const struct operands *operands)
{
    if (asks_for_graph(&settings->view))
        return error_hint(error_new(ERROR_CONFLICTING_OPTIONS, "--format markdown has no call graphs"),
                          "--peek FUNCTION gives a table of one function's callers and callees.");
    settings->view.graph.kind = GRAPH_NONE;
    settings->is_abridged = !was_given(operands, "percent-limit") && !settings->peeked;
    return NULL;
}

/* To what people read in a pull request. Only a flat table has all its lightest rows at its end. */
static void abridge(struct report_layout *layout)
{
    enum { LEAST_PERCENT = 1, MOST_ROWS = 50 };
    layout->percent_limit = LEAST_PERCENT;
    layout->limits_by_any_member = true;
    if (layout->shape == SHAPE_FLAT)
        layout->row_limit = MOST_ROWS;
}

static struct error *prepare_shape(struct report_settings *settings, const struct operands *operands)
{
    if (settings->is_hierarchy && settings->peeked)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--hierarchy cannot go with --peek");
    if (settings->is_hierarchy)
        TRY(prepare_hierarchy(&settings->view, operands));
    if (settings->peeked)
        TRY(prepare_peek(&settings->view, operands));
    return settings->format == FORMAT_MARKDOWN ? prepare_markdown(settings, operands) : NULL;
}

static struct error *shape_view(struct view *view, const struct report_settings *settings)
{
    if (settings->peeked && !view->table.with_children)
        return error_hint(error_new(ERROR_MISSING_FIELD, "--peek: the samples have no stacks"),
                          "Record with -g to have them.");
    if (settings->is_hierarchy)
        view->layout.shape = SHAPE_HIERARCHY;
    if (settings->peeked)
        view->layout.shape = SHAPE_PEEK;
    if (settings->is_abridged)
        abridge(&view->layout);
    return NULL;
}

/* A name may be given as a report shows it. */
static struct error *find_peeked(const struct code_table *code, const char *given, struct id_list *functions)
{
    static const char *const remarks[] = {" (recursive)", " (inlined)"};
    AUTO_FREE char *copy = text_copy(given);
    char *name = text_trim(copy);
    if (text_after(name, "[.] ") || text_after(name, "[k] "))
        name += strlen("[.] ");
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (text_ends_with(name, remarks[i]))
            name[strlen(name) - strlen(remarks[i])] = '\0';
    if (!*name)
        return error_new(ERROR_BAD_VALUE, "--peek needs the name of a function");
    code_find_functions(code, name, functions);
    if (functions->count)
        return NULL;
    SCOPED(text_list) known = {0};
    FOR_EACH (function, &code->functions)
        text_list_add(&known, function->name);
    return error_suggest(error_new(ERROR_UNKNOWN_FUNCTION, "--peek: no stack has a function '%s'", name),
                         name, &known);
}

/* Writing. */

static struct error *write_tables(struct report_settings *settings, struct input *input,
                                  struct output *output, struct notes *notes)
{
    static void (*const writers[])(const struct report *, struct output *) = {
        report_write_text, report_write_csv, report_write_json, report_write_markdown};
    const struct recording *recording = input->recording;
    if (settings->format == FORMAT_CSV || (settings->format == FORMAT_JSON && !settings->view.has_graph))
        settings->view.graph.kind = GRAPH_NONE;
    if (!settings->view.of_memory)
        feature_add_metrics(recording, &settings->view.metrics, notes);
    AUTO(trace_keys) trace_keys = trace_keys_create(recording);
    settings->view.trace_keys = trace_keys;
    SCOPED(view) view = {.layout = {.separator = settings->separator, .quiet = settings->quiet}};
    TRY(view_init(&view, &settings->view, &recording->schema, input->filter, notes));
    TRY(shape_view(&view, settings));
    bool is_for_people = settings->format == FORMAT_TEXT || settings->format == FORMAT_MARKDOWN;
    view.table.adds_up_time = is_for_people && !settings->separator;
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
    SCOPED(id_list) peeked = {0};
    if (settings->peeked)
        TRY(find_peeked(profile_code(profile), settings->peeked, &peeked));
    view.layout.peeked = &peeked;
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
    const struct option *const only_for_rows[] = {view_options, recorded_view_options, shape_options,
                                                  filter_options};
    for (size_t i = 0;
         i < COUNT_OF(only_for_rows) && (settings->dump || settings->statistics || settings->header_only);
         i++)
        TRY(options_refuse(&invocation->operands, only_for_rows[i], "with -D, --stats or --header-only"));
    if (settings->input.filter.needs_symbol &&
        (settings->dump || settings->statistics || settings->header_only))
        return error_new(ERROR_NO_EFFECT, "-U has no effect with -D, --stats or --header-only");
    TRY(prepare_shape(settings, &invocation->operands));
    bool prints = needs_text || settings->format != FORMAT_TEXT || settings->path || settings->quiet ||
                  settings->peeked;
    TRY(code_settings_choose_tui(&settings->code, prints, &settings->uses_tui));
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->path, &output));
    output.colour = settings->code.colour;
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
                "# Each command, its binaries below it, and their functions below those\n"
                "cohort report --hierarchy --stdio\n"
                "# Who calls malloc, and what it calls\n"
                "cohort report --peek malloc\n"
                "# Samples by thread and binary, for a script\n"
                "cohort report -i other.data --sort tid,dso --format json",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .defaults = &(
        const struct report_settings){.input = INPUT_DEFAULTS, .view = VIEW_DEFAULTS, .code = CODE_DEFAULTS},
    .settings_deinit = report_settings_deinit,
    .run = run_report,
};
