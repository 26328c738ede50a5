#include "commands/options/view.h"

#include "commands/options/events.h"
#include "commands/options/input.h"

static struct error *take_graph_word(struct view_settings *settings, const char *word, bool *has_threshold)
{
    static const char *const kinds[] = {"none", "graph", "fractal", "flat", "folded"};
    struct graph_style *graph = &settings->graph;
    for (unsigned kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (text_equal(word, kinds[kind])) {
            graph->kind = kind;
            return NULL;
        }
    }
    if (text_equal(word, "caller") || text_equal(word, "callee")) {
        graph->direction = text_equal(word, "caller") ? FROM_THE_ROOT : TOWARDS_CALLERS;
        settings->has_order = true;
    } else if (text_equal(word, "percent")) {
        graph->value = COLUMN_OVERHEAD;
    } else if (text_equal(word, "period")) {
        graph->value = COLUMN_PERIOD;
    } else if (text_equal(word, "count")) {
        graph->value = COLUMN_SAMPLES;
    } else if (strchr("0123456789.", *word)) {
        bool is_second = *has_threshold;
        *has_threshold = true;
        return is_second ? value_to_u32(word, &graph->line_limit) : text_to_double(word, &graph->threshold);
    } else if (text_equal(word, "function")) {
        settings->call_key = CALLS_BY_FUNCTION;
    } else if (text_equal(word, "srcline")) {
        settings->call_key = CALLS_BY_LINE;
    } else if (text_equal(word, "address")) {
        settings->call_key = CALLS_BY_ADDRESS;
    } else {
        return error_hint(
            error_new(ERROR_BAD_VALUE, "cohort has no '%s' for call graphs", word),
            "Give any of graph, fractal, flat, folded or none; a threshold and a limit on "
            "lines; caller or callee; function, srcline or address; and percent, period or count.");
    }
    return NULL;
}

static struct error *take_graph_words(struct view_settings *settings, const char *text)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, ",");
    bool has_threshold = false;
    settings->has_graph = true;
    FOR_EACH (word, &words)
        TRY(take_graph_word(settings, *word, &has_threshold));
    return NULL;
}

static SETTER(set_sort_member, struct view_settings)
{
    field->has_sort_member = true;
    return value_to_u32(value, &field->sort_member);
}

static SETTER(set_graph, struct view_settings)
{
    return take_graph_words(field, value ? value : "");
}

static SETTER(invert_graph, struct view_settings)
{
    return take_graph_words(field, "caller");
}

static bool is_no_option(const char *word)
{
    return word[0] != '-';
}

static void list_keys(struct text_list *names, bool of_branches)
{
    SCOPED(text_list) all = {0};
    dimension_list_names(&all);
    FOR_EACH (name, &all)
        if (dimension_needs_branches(dimension_named(*name)) == of_branches)
            text_list_add(names, *name);
}

static void list_keys_of_samples(struct text_list *names)
{
    list_keys(names, false);
}

static void list_keys_of_branches(struct text_list *names)
{
    list_keys(names, true);
}

const char *const percentage_bases[] = {"absolute", "relative", NULL};

static SETTER(set_widths, struct id_list)
{
    enum { WIDEST = 10000 };
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, ",");
    field->count = 0;
    FOR_EACH (word, &words) {
        u32 width;
        TRY(value_to_u32(*word, &width));
        if (width > WIDEST)
            return error_new(ERROR_BAD_VALUE, "a column is at most %d wide", WIDEST);
        vector_push(field, width);
    }
    return field->count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

const struct option column_options[] = {
    OPTION_WITH('w', "column-widths", "WIDTHS", struct view_settings, widths,
                "The widths of the first columns, with 0 for as wide as needed; longer names are cut",
                set_widths),
    OPTION(0, "show-cpu-utilization|showcpuutilization", NULL, struct view_settings, shows_modes,
           "Split each row's share into the kernel (sys) and user space (usr)"),
    OPTION(0, "ns", NULL, struct view_settings, shows_nanoseconds,
           "Show the times of --sort time to the nanosecond"),
    OPTION_END,
};

const struct option empty_event_options[] = {
    OPTION(0, "skip-empty", NULL, struct view_settings, skips_empty, "Leave out events that have no samples"),
    OPTION_END,
};

const struct option cell_options[] = {
    OPTION_WITH_ALL(0, "group-sort-idx", "N", struct view_settings,
                    "Sort by event N of the group, counting from 0; a smaller group sorts by its first event",
                    set_sort_member),
    OPTION('n', "show-nr-samples", NULL, struct view_settings, show_samples, "Show the number of samples"),
    OPTION(0, "show-total-period", NULL, struct view_settings, show_period, "Show the number of events"),
    OPTION(0, "no-metrics", NULL, struct view_settings, shows_metrics,
           "Show only the metrics that --metric names"),
    OPTION(0, "percent-limit", "PERCENT", struct view_settings, percent_limit,
           "Leave out functions and calls below this share"),
    OPTION_END,
};

const struct option view_options[] = {
    OPTION_HEADING("Rows and columns"),
    OPTION_WITH(
        's', "sort", "KEYS", struct view_settings, sort,
        "What makes a row: any of {}; in report, trace or a tracepoint's field; and a metric to sort by",
        option_add_texts, .list_words = list_keys_of_samples),
    OPTION('F', "fields", "FIELDS", struct view_settings, fields,
           "The columns, in order: sort keys, metrics, overhead, overhead_children, overhead_sys, "
           "overhead_us, sample and period"),
    OPTION_ROWS_OF(struct view_settings, cell_options),
    OPTION_ROWS_OF(struct view_settings, column_options),
    OPTION(0, "children", NULL, struct view_settings, children,
           "With stacks, add the Children column: a function's samples together with its callees' (default; "
           "--no-children does not)"),
    OPTION(0, "max-stack", "N", struct view_settings, max_stack, "Use only the innermost N frames"),
    OPTION_WITH('p', "parent", "REGEX", struct view_settings, parent,
                "Add the key parent: the first function in the stack that matches, in the order of the call "
                "graphs (default: " USUAL_PARENT ")",
                option_add_pattern),
    OPTION('x', "exclude-other", NULL, struct view_settings, needs_parent, "Only samples that have a parent"),
    OPTION_END,
};

const struct option merging_options[] = {
    OPTION_CONSTANT(0, "hybrid-merge", struct view_settings, merging, MERGING_ON,
                    "Add up the kinds of core of a hybrid CPU (default in diff)"),
    OPTION_CONSTANT(0, "no-hybrid-merge", struct view_settings, merging, MERGING_OFF,
                    "Keep the kinds of core apart (default in other text)"),
    OPTION_END,
};

const struct option grouping_options[] = {
    OPTION_CONSTANT(0, "group", struct view_settings, grouping, GROUPING_ALL,
                    "Put events side by side even if they were not recorded as a group"),
    OPTION_CONSTANT(0, "no-group", struct view_settings, grouping, GROUPING_NONE,
                    "Give each event of a group its own table"),
    OPTION_ROWS_OF(struct view_settings, merging_options),
    METRIC_OPTION(0, struct view_settings, metrics),
    OPTION_TABLE(struct view_settings, metrics, topdown_options),
    OPTION_END,
};

const struct option recorded_view_options[] = {
    OPTION(0, "latency", NULL, struct view_settings, by_wall_time,
           "Weight samples by wall time: each counts less when more threads were running"),
    OPTION_ROWS_OF(struct view_settings, grouping_options),
    OPTION_CHOICE(0, "percentage", "BASE", struct view_settings, percentage, percentage_bases,
                  "With a filter: absolute (default) for shares of all samples, or relative"),
    OPTION_WITH(0, "time-quantum", "TIME", struct view_settings, time_quantum,
                "The step of --sort time (default: 100ms)", option_set_seconds),
    OPTION_WITH('b', "branch-stack", NULL, struct view_settings, branches,
                "Count the branches in the samples; adds the keys {}", option_set_flag,
                .list_words = list_keys_of_branches),
    OPTION(0, "mem-mode", NULL, struct view_settings, of_memory,
           "Show memory accesses, weighted by latency, as 'cohort mem report' does"),
    OPTION_WITH_ALL(
        'g', "call-graph", "STYLE", struct view_settings,
        "graph (default), fractal, flat, folded or none; then perhaps a threshold (0.5), caller or "
        "callee, function, srcline or address, and percent, period or count",
        set_graph, .claims = is_no_option),
    OPTION_WITH_ALL('G', "inverted", NULL, struct view_settings, "The same as -g caller", invert_graph),
    OPTION_END,
};

void view_settings_deinit(struct view_settings *settings)
{
    text_list_deinit(&settings->sort);
    text_list_deinit(&settings->fields);
    text_list_deinit(&settings->added_keys);
    metric_list_deinit(&settings->metrics);
    name_pattern_cleanup(&settings->parent);
    id_list_deinit(&settings->widths);
}
