#include "commands/report.h"

#include "commands/analysis/collection.h"
#include "commands/options/switching.h"
#include "render/inspect/dump.h"
#include "render/inspect/header.h"
#include "render/inspect/topology.h"
#include "views/table/build.h"

static const char *const formats[] = {"text", "csv", "json", "markdown", NULL};

OPTIONS(shape_options, struct report_settings) = {
    OPTION('H', "hierarchy", NULL, struct report_settings, is_hierarchy,
           "Nest the rows, with a level for each sort key; keys in braces, as in {comm,dso},sym, share one"),
    OPTION(0, "peek", "FUNCTION", struct report_settings, peeked,
           "Show only this function, between its callers and its callees"),
    OPTION_END,
};

static SETTER(add_socket, struct id_list)
{
    u32 socket;
    TRY(value_to_u32(value, &socket));
    vector_push(field, socket);
    return NULL;
}

OPTIONS(resolved_options, struct report_settings) = {
    OPTION('U', "hide-unresolved", NULL, struct report_settings, input.filter.needs_symbol,
           "Only samples in code that has a name"),
    OPTION_END,
};

const struct option report_row_options[] = {
    OPTION(0, "symbol-filter", "TEXT", struct report_settings, name_part,
           "Only the rows of functions with this in their names"),
    OPTION_WITH(0, "socket-filter", "N", struct report_settings, input.sockets,
                "Only the CPUs of this socket", add_socket),
    OPTION_TABLE(struct report_settings, input, callee_options),
    OPTION_TABLE(struct report_settings, view.switches, switching_options),
    OPTION(0, "raw-trace", NULL, struct report_settings, has_raw_traces,
           "Sort by a tracepoint's fields as they are stored, and not as the kernel prints them"),
    OPTION_END,
};

static const char *const counts_layouts[] = {"normal", "raw", NULL};

static SETTER(accept_file_order, struct report_settings)
{
    return option->is_negated ? error_new(ERROR_BAD_VALUE, "-D always keeps the order of the file") : NULL;
}

const struct option report_listing_options[] = {
    OPTION('I', "show-info", NULL, struct report_settings, shows_topology,
           "Print the header, with the machine's CPUs and NUMA nodes"),
    OPTION(0, "tasks", NULL, struct report_settings, lists_tasks,
           "Print only the threads, each below the one that made it"),
    OPTION(0, "mmaps", NULL, struct report_settings, lists_mappings, "The same, with what each had mapped"),
    OPTION('T', "threads", NULL, struct report_settings, shows_thread_counts,
           "After the rows, print what each thread counted, as 'record -s' keeps it"),
    OPTION_CHOICE(0, "pretty", "STYLE", struct report_settings, counts_layout, counts_layouts,
                  "For -T: normal (default), or raw for a line for each thread and event"),
    OPTION_WITH_ALL(0, "disable-order", NULL, struct report_settings,
                    "Keep -D in the order of the file. cohort always does", accept_file_order,
                    .can_be_negated = true),
    OPTION_END,
};

const struct option report_options[] = {
    OPTION_TABLE(struct report_settings, input, input_options),
    OPTION_TABLE(struct report_settings, input, merge_options),
    OPTION_TABLE(struct report_settings, view, view_options),
    OPTION_TABLE(struct report_settings, view, recorded_view_options),
    OPTION_ROWS_OF(struct report_settings, shape_options),
    OPTION_TABLE(struct report_settings, view, empty_event_options),
    OPTION_TABLE(struct report_settings, input, filter_options),
    OPTION_ROWS_OF(struct report_settings, resolved_options),
    OPTION_ROWS_OF(struct report_settings, report_row_options),

    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct report_settings, format, formats,
                  "text, csv, json or markdown"),
    OPTION('t', "field-separator", "SEPARATOR", struct report_settings, separator,
           "Put this between the columns of the text"),
    OPTION('o', "output", "FILE", struct report_settings, path, "Write to this file"),
    OPTION('q', "quiet", NULL, struct report_settings, quiet, "Print only the rows"),
    OPTION(0, "header", NULL, struct report_settings, header, "Print the recording's header first"),
    OPTION(0, "header-only", NULL, struct report_settings, header_only, "Print nothing else"),
    OPTION(0, "stats", NULL, struct report_settings, statistics,
           "Print only the number of records of each type"),
    OPTION('D', "dump-raw-trace", NULL, struct report_settings, dump,
           "Print every record, as 'cohort dump' does"),
    OPTION_ROWS_OF(struct report_settings, report_listing_options),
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

static bool asks_for_graph(const struct view_settings *view)
{
    return view->has_graph && view->graph.kind != GRAPH_NONE;
}

static struct error *prepare_peek(struct view_settings *view, const struct operands *operands)
{
    if (asks_for_graph(view) || view->branches ||
        (!view->children && operands_have_option(operands, "children")))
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
    settings->is_abridged = !operands_have_option(operands, "percent-limit") && !settings->peeked;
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
    if (settings->name_part && (settings->is_hierarchy || settings->peeked))
        return error_hint(
            error_new(ERROR_CONFLICTING_OPTIONS, "--symbol-filter cannot go with --hierarchy or --peek"),
            "Choose the samples with -S or --focus.");
    if (settings->is_hierarchy)
        TRY(view_settings_prepare_hierarchy(&settings->view, operands));
    if (settings->peeked)
        TRY(prepare_peek(&settings->view, operands));
    return settings->format == FORMAT_MARKDOWN ? prepare_markdown(settings, operands) : NULL;
}

static struct error *shape_view(struct view *view, const struct report_settings *settings)
{
    if (settings->peeked && !view->table.with_children)
        return error_hint(error_new(ERROR_MISSING_FIELD, "--peek: the samples have no stacks"),
                          "Record with -g to have them.");
    if (settings->name_part && sort_key_list_find(&view->table.keys, dimension_of(DIMENSION_SYMBOL)) == NO_ID)
        return error_new(ERROR_NEEDS_OPTION, "--symbol-filter needs symbol among the keys of --sort");
    view->table.name_part = settings->name_part;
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

static bool may_have_metrics(const struct view *view, const struct schema *schema)
{
    size_t events = 0;
    FOR_EACH (event, &schema->list.events)
        events += event_is_placeholder(event) ? 0 : 1;
    const struct metric_list *metrics = view->table.metrics;
    return events > 1 || (metrics && metrics->count && metrics->items[0].is_requested);
}

/* Printed tables ask less of a profile than the terminal interface may. */
static void promise_little(struct view *view, const struct schema *schema)
{
    view->profile.shows_only_functions = !may_have_metrics(view, schema);
    view->profile.shows_no_call_trees =
        view->layout.shape == SHAPE_FLAT && view->layout.graph.kind == GRAPH_NONE;
}

static struct error *write_tables(struct report_settings *settings, struct collection *collection,
                                  struct output *output, struct notes *notes)
{
    static void (*const writers[])(const struct report *, struct output *) = {
        report_write_text, report_write_csv, report_write_json, report_write_markdown};
    const struct input *lone = collection_lone_input(collection);
    const struct schema *schema = collection_schema(collection);
    if (settings->format == FORMAT_CSV || (settings->format == FORMAT_JSON && !settings->view.has_graph))
        settings->view.graph.kind = GRAPH_NONE;
    if (!settings->view.of_memory)
        collection_add_metrics(collection, &settings->view.metrics, notes);
    AUTO(trace_keys) trace_keys = lone ? trace_keys_create(lone->recording, settings->has_raw_traces) : NULL;
    settings->view.recorded_keys = (struct recorded_keys){trace_keys, &collection->label_keys};
    if (collection->stored.count)
        TRY(view_settings_check_for_database(&settings->view));
    SCOPED(view) view = {.layout = {.separator = settings->separator, .quiet = settings->quiet}};
    TRY(view_init(&view, &settings->view, schema, input_settings_filter(&settings->input), notes));
    TRY(shape_view(&view, settings));
    bool is_for_people = settings->format == FORMAT_TEXT || settings->format == FORMAT_MARKDOWN;
    view.table.adds_up_time = is_for_people && !settings->separator;
    if (view.table.adds_up_time && !settings->view.has_sort_member)
        view.table.ordering.member = NO_ID;
    struct time_steps *steps = &view.profile.time_steps;
    steps->start = lone ? lone->recording->first_time - lone->recording->first_time % steps->length : 0;

    if (!settings->uses_tui)
        promise_little(&view, schema);

    AUTO(profile) profile = NULL;
    TRY(collection_build_profile(collection, view.profile, view.table.metrics, notes, &profile));
    if (settings->uses_tui) {
        view_offer_all_kinds(&view, &settings->view);
        struct browser_settings how =
            code_settings_for_view(&settings->code, &view, collection_some_recording(collection), notes);
        how.title = collection->name;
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
    if (view.table.with_children)
        heap_release_idle();
    SCOPED(weighted_stacks) stacks = {0};
    SCOPED(table_list) tables;
    if (view.layout.shape == SHAPE_FLAT && view.layout.graph.kind == GRAPH_NONE) {
        table_list_init_flat(&tables, profile, &view.table);
    } else {
        weighted_stacks_init(&stacks, profile);
        table_list_init(&tables, profile, &stacks, &view.table);
    }
    writers[settings->format](&(struct report){&tables, &view.layout, profile, notes}, output);
    return NULL;
}

static struct error *write_tasks(const struct report_settings *settings, struct input *input,
                                 struct output *output)
{
    SCOPED(task_tree) tree = {0};
    TRY(task_tree_build(&tree, input->recording, input->binaries));
    task_tree_write(&tree, settings->lists_mappings, output);
    return NULL;
}

static struct error *write_thread_counts(const struct report_settings *settings,
                                         const struct recording *recording, struct output *output,
                                         struct notes *notes)
{
    SCOPED(thread_counts) counts = {0};
    TRY(thread_counts_build(&counts, recording));
    if (counts.rows.count)
        thread_counts_write(&counts, &recording->schema.list, settings->counts_layout, output);
    else
        notes_add(notes, NOTE_MISSING_FIELD,
                  "%s has no counts of threads. Record with -s to have those of the threads that the command "
                  "starts.",
                  recording->name);
    return NULL;
}

static bool lists_tasks(const struct report_settings *settings)
{
    return settings->lists_tasks || settings->lists_mappings;
}

static bool shows_rows(const struct report_settings *settings)
{
    return !settings->dump && !settings->statistics && !settings->header_only && !lists_tasks(settings);
}

static struct error *write_report(struct report_settings *settings, struct collection *collection,
                                  struct output *output, struct notes *notes)
{
    struct input *input = collection_lone_input(collection);
    if (!input)
        return write_tables(settings, collection, output, notes);
    if (settings->dump)
        return dump_write(input->recording, output);
    if (settings->header || settings->header_only || settings->shows_topology)
        header_write(input->recording, output);
    if (settings->shows_topology)
        header_write_topology(input->recording, output);
    if (settings->statistics)
        header_write_statistics(input->recording, output);
    if (lists_tasks(settings))
        TRY(write_tasks(settings, input, output));
    if (shows_rows(settings))
        TRY(write_tables(settings, collection, output, notes));
    return settings->shows_thread_counts ? write_thread_counts(settings, input->recording, output, notes)
                                         : NULL;
}

/* Whether some option asks for what only plain text has. */
static bool needs_text(const struct report_settings *settings)
{
    return !shows_rows(settings) || settings->header || settings->separator || settings->shows_topology ||
           settings->shows_thread_counts;
}

#define WITHOUT_ROWS "with -D, --stats, --tasks or --header-only"

static struct error *refuse_row_options(const struct report_settings *settings,
                                        const struct operands *operands)
{
    const struct option *const only_for_rows[] = {view_options,   recorded_view_options, shape_options,
                                                  filter_options, resolved_options,      report_row_options};
    for (size_t i = 0; i < COUNT_OF(only_for_rows); i++)
        TRY(options_refuse(operands, only_for_rows[i], WITHOUT_ROWS));
    if (operands_have_option(operands, "skip-empty") && !settings->view.skips_empty)
        return error_new(ERROR_NO_EFFECT, "--no-skip-empty has no effect " WITHOUT_ROWS);
    return NULL;
}

static struct error *check_settings(const struct report_settings *settings, const struct operands *operands)
{
    if (needs_text(settings) && settings->format != FORMAT_TEXT)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-D, -t, -T, -I, --stats, --tasks and --header are only for --format text");
    bool needs_one_recording = !shows_rows(settings) || settings->header || settings->shows_topology ||
                               settings->shows_thread_counts || settings->has_raw_traces;
    if (needs_one_recording && input_settings_are_merged(&settings->input))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-D, -T, -I, --stats, --tasks, --header and --raw-trace are for one recording, and "
                         "not for --merge or a database");
    if (settings->separator && !*settings->separator)
        return error_new(ERROR_BAD_VALUE, "-t needs a separator, such as -t,");
    if (settings->counts_layout != COUNTS_BY_THREAD && !settings->shows_thread_counts)
        return error_new(ERROR_NEEDS_OPTION, "--pretty needs -T");
    if (settings->dump &&
        (lists_tasks(settings) || settings->shows_topology || settings->shows_thread_counts))
        return error_new(ERROR_CONFLICTING_OPTIONS, "-D cannot go with -T, -I, --tasks or --mmaps");
    if (settings->format == FORMAT_CSV || settings->format == FORMAT_JSON)
        TRY(options_refuse(operands, column_options, "on CSV or JSON"));
    return shows_rows(settings) ? NULL : refuse_row_options(settings, operands);
}

static void note_unused_options(const struct report_settings *settings, struct invocation *invocation)
{
    const struct operands *operands = &invocation->operands;
    struct notes *notes = &invocation->notes;
    if (!settings->uses_tui)
        code_options_note_unused(operands, "outside the terminal interface; 'cohort annotate' prints code",
                                 notes);
    if (settings->format == FORMAT_CSV && asks_for_graph(&settings->view))
        note_unused_option("-g", "on CSV, which has no call graphs", notes);
    if (settings->format != FORMAT_TEXT && settings->code.colour == COLOUR_ALWAYS)
        note_unused_option("--stdio-color", "on any format but text", notes);
    if (settings->dump && settings->header_only)
        note_unused_option("--header-only", "with -D", notes);
    if (shows_rows(settings))
        return;
    options_note_unused(operands, symbol_options, WITHOUT_ROWS, notes);
    if (settings->separator)
        note_unused_option("-t", WITHOUT_ROWS, notes);
}

struct error *run_report(void *options, struct invocation *invocation)
{
    struct report_settings *settings = options;
    TRY(check_settings(settings, &invocation->operands));
    TRY(prepare_shape(settings, &invocation->operands));
    bool prints = needs_text(settings) || settings->format != FORMAT_TEXT || settings->path ||
                  settings->quiet || settings->peeked;
    TRY(code_settings_choose_tui(&settings->code, prints, &settings->uses_tui));
    note_unused_options(settings, invocation);
    SCOPED(collection) collection = {0};
    TRY(collection_open(&collection, &settings->input, &invocation->notes));
    SCOPED(output) output = {0};
    TRY(collection_open_output(&collection, settings->path, &output));
    output.colour = settings->code.colour;
    return output_finish_after(&output, write_report(settings, &collection, &output, &invocation->notes));
}

const struct command report_command = {
    .name = "report",
    .summary = "Show the functions with the most samples, and their callers",
    .usage = "[OPTIONS]",
    .description = "Reads a recording from cohort, perf or simpleperf and shows its hottest functions, with "
                   "a column for each event of a group, and for each metric whose events were measured "
                   "together. Each sample is weighted by its period.",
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
                "cohort report -i other.data --sort tid,dso --format json\n"
                "# The functions that cost most on many machines, and on which\n"
                "cohort report --merge recordings --sort sym,host --hierarchy --stdio\n"
                "# The same from a database that 'cohort push' has filled\n"
                "cohort report -i 'clickhouse://localhost:8123/profiles?service=api&since=1h'",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .defaults = &(
        const struct report_settings){.input = INPUT_DEFAULTS, .view = VIEW_DEFAULTS, .code = CODE_DEFAULTS},
    .settings_deinit = report_settings_deinit,
    .run = run_report,
};
