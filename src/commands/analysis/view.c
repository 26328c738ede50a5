#include "commands/analysis/view.h"

#include "perfdata/access.h"
#include "store/rebuild.h"

#include <strings.h>

/* As in perf, a hierarchy is of the rows' own samples, but its call graphs still start at the root. */
struct error *view_settings_prepare_hierarchy(struct view_settings *settings, const struct operands *operands)
{
    if (settings->fields.count)
        return error_hint(error_new(ERROR_CONFLICTING_OPTIONS, "--hierarchy cannot go with -F"),
                          "Give the levels with --sort. -n and --show-total-period add columns.");
    if (operands_have_option(operands, "children"))
        return NULL;
    if (settings->children && !settings->has_order) {
        settings->graph.direction = FROM_THE_ROOT;
        settings->has_order = true;
    }
    settings->children = false;
    return NULL;
}

static bool find_number_column(const char *name, enum column_kind *kind)
{
    static const char *const names[] = {"overhead_children", "overhead", "overhead_sys",
                                        "overhead_us",       "sample",   "period"};
    for (*kind = 0; *kind < COUNT_OF(names); ++*kind)
        if (strcasecmp(name, names[*kind]) == 0)
            return true;
    return false;
}

/* NULL for a word that is no key, or that the user has given to a metric. */
static const struct dimension *key_named(const struct view_settings *settings, const char *word)
{
    const struct dimension *dimension = sort_key_named(word, settings->recorded_keys);
    bool yields = dimension && dimension->yields_to_metric && metric_list_find(&settings->metrics, word);
    return yields ? NULL : dimension;
}

/* By the metric; or if that is NULL, by the column. */
static struct ordering ordering_by(const struct metric *metric, enum column_kind kind, u32 member)
{
    if (metric)
        return (struct ordering){ORDER_BY_METRIC, member, metric};
    switch (kind) {
    case COLUMN_CHILDREN:
        return (struct ordering){ORDER_BY_PERIOD, .member = member};
    case COLUMN_KERNEL:
        return (struct ordering){ORDER_BY_KERNEL, .member = member};
    case COLUMN_USER:
        return (struct ordering){ORDER_BY_USER, .member = member};
    case COLUMN_SAMPLES:
        return (struct ordering){ORDER_BY_SAMPLES, .member = member};
    default:
        return (struct ordering){ORDER_BY_OWN_PERIOD, .member = member};
    }
}

/* The first word that is not a key says what orders the rows. Keys order them if they come first in -F. */
static void take_word(struct view *view, const struct view_settings *settings, const char *word,
                      struct text_list *keys, bool *has_ordering)
{
    struct ordering *ordering = &view->table.ordering;
    const struct metric *metric =
        key_named(settings, word) ? NULL : metric_list_find(&settings->metrics, word);
    enum column_kind kind;
    bool is_number = find_number_column(word, &kind);
    if (!metric && !is_number) {
        text_list_add(keys, word);
        return;
    }
    if (is_number && (kind == COLUMN_KERNEL || kind == COLUMN_USER))
        view->table.splits_modes = true;
    if (!*has_ordering)
        *ordering = ordering_by(metric, kind, ordering->member);
    *has_ordering = true;
}

static struct error *choose_keys(struct view *view, const struct view_settings *settings)
{
    SCOPED(text_list) keys = {0};
    bool has_ordering = false;
    FOR_EACH (word, &settings->sort)
        take_word(view, settings, *word, &keys, &has_ordering);
    if (!settings->sort.count && settings->fields.count && key_named(settings, settings->fields.items[0])) {
        view->table.ordering.kind = ORDER_BY_KEYS;
        has_ordering = true;
    }
    has_ordering |= settings->sort.count > 0;
    FOR_EACH (word, &settings->fields)
        take_word(view, settings, *word, &keys, &has_ordering);
    if (!keys.count)
        text_list_split(&keys, settings->default_keys, ",");
    FOR_EACH (key, &settings->added_keys)
        text_list_add(&keys, *key);
    return sort_key_list_parse(&view->table.keys, &keys, settings->recorded_keys);
}

static bool has_key_column(const struct view *view, size_t key)
{
    FOR_EACH (column, &view->layout.columns)
        if (column->kind == COLUMN_KEY && column->key == key)
            return true;
    return false;
}

/* The one text that a filter leaves a key; or NULL. Callers have other code than the samples that passed. */
static const char *only_value_of(const struct view *view, size_t key, const struct filter_request *filter)
{
    const struct dimension *dimension = view->table.keys.items[key].dimension;
    const struct wanted_values *wanted = filter ? filter_request_for(filter, dimension) : NULL;
    if (!wanted || wanted->texts.count != 1 || (view->table.with_children && !dimension_is_taken(dimension)))
        return NULL;
    return wanted->texts.items[0];
}

/* As in perf, a column that a filter leaves only one value for becomes a caption, unless it is the last. */
static void add_key_column(struct view *view, size_t key, const struct filter_request *filter)
{
    if (has_key_column(view, key))
        return;
    const char *only = only_value_of(view, key, filter);
    if (only && view->table.keys.count > view->layout.captions.count + 1)
        vector_push(&view->layout.captions,
                    text_format("%s: %s", view->table.keys.items[key].dimension->name, only));
    else
        vector_push(&view->layout.columns, (struct column){COLUMN_KEY, .key = key});
}

static void add_named_column(struct view *view, const struct view_settings *settings, const char *word)
{
    const struct sort_key_list *keys = &view->table.keys;
    const struct dimension *dimension = key_named(settings, word);
    enum column_kind kind;
    if (dimension) {
        u32 key = sort_key_list_find(keys, dimension);
        /* perf's pid is shown by the column of the thread. */
        add_key_column(view,
                       keys->items[key].heading ? key : sort_key_list_find(keys, dimension_of(DIMENSION_TID)),
                       NULL);
    } else if (!find_number_column(word, &kind)) {
        vector_push(&view->layout.columns,
                    (struct column){COLUMN_METRICS, .metric = metric_list_find(&settings->metrics, word)});
    } else if (kind != COLUMN_CHILDREN || view->table.with_children) {
        vector_push(&view->layout.columns, (struct column){.kind = kind});
    }
}

static void choose_columns(struct view *view, const struct view_settings *settings,
                           const struct filter_request *filter)
{
    const bool is_shown[] = {
        [COLUMN_CHILDREN] = view->table.with_children,
        [COLUMN_OVERHEAD] = true,
        [COLUMN_KERNEL] = view->table.splits_modes,
        [COLUMN_USER] = view->table.splits_modes,
        [COLUMN_SAMPLES] = settings->show_samples,
        [COLUMN_PERIOD] = settings->show_period,
        [COLUMN_METRICS] = true,
        [COLUMN_BOTTLENECK] = true,
    };
    for (enum column_kind kind = 0; kind < COUNT_OF(is_shown) && !settings->fields.count; kind++)
        if (is_shown[kind])
            vector_push(&view->layout.columns, (struct column){.kind = kind});
    FOR_EACH (word, &settings->fields)
        add_named_column(view, settings, *word);
    for (size_t i = 0; i < view->table.keys.count; i++)
        add_key_column(view, i, filter);
}

static bool may_name_metric(const char *word)
{
    return !strchr(word, '=') && !dimension_named(word) && !find_number_column(word, &(enum column_kind){0});
}

static struct error *choose_metrics(struct view *view, struct view_settings *settings, struct notes *notes)
{
    struct dictionary *dictionary = &settings->metrics.dictionary;
    dictionary->is_for_sampling = !text_list_contains(&dictionary->event_names, "topdown-retiring");
    TRY(metric_list_resolve(&settings->metrics, notes));
    /* A metric that is named as a column or an order counts as asked for. */
    const struct text_list *lists[] = {&settings->sort, &settings->fields};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (word, lists[i])
            if (may_name_metric(*word) && !settings->of_memory)
                succeeded(metric_list_add(&settings->metrics, *word));
    if (settings->metrics.count && settings->metrics.items[0].is_requested &&
        settings->grouping == GROUPING_AS_RECORDED)
        view->table.grouping = GROUPING_ALL;
    if (settings->shows_metrics)
        metric_list_add_builtins(&settings->metrics);
    view->table.metrics = settings->branches || settings->of_memory ? NULL : &settings->metrics;
    return NULL;
}

/* As in perf, a list that starts with + adds to the default. */
static void extend_defaults(struct text_list *words, const char *defaults)
{
    if (!words->count || words->items[0][0] != '+')
        return;
    AUTO_FREE char *given = text_list_join(words, ",");
    text_list_deinit(words);
    text_list_split(words, defaults, ",");
    text_list_split(words, given + 1, ",");
}

static struct error *check_keys(const struct sort_key_list *keys, const struct view_settings *settings,
                                struct notes *notes)
{
    FOR_EACH_KEY (key, keys)
        if (dimension_needs_branches(key->dimension) && !settings->branches)
            return error_hint(error_new(ERROR_NEEDS_OPTION,
                                        "'%s' is a key of branches, and the samples have none",
                                        key->dimension->name),
                              "Record with -b to have them.");
    bool has_time = sort_key_list_find(keys, dimension_of(DIMENSION_TIME)) != NO_ID;
    if (settings->time_quantum != USUAL_TIME_QUANTUM && !has_time)
        return error_new(ERROR_NEEDS_OPTION, "--time-quantum needs --sort time");
    if (settings->shows_nanoseconds && !has_time)
        note_unused_option("--ns", "without --sort time", notes);
    return NULL;
}

static void plan_profile(struct view *view, const struct view_settings *settings,
                         const struct filter_request *filter, bool has_stacks)
{
    view->profile = (struct profile_settings){.counts_branches = settings->branches,
                                              .weighs_by_latency = settings->of_memory,
                                              .weighs_by_wall_time = settings->by_wall_time,
                                              .follows_intervals = !settings->branches,
                                              .filter = filter,
                                              .parent = settings->parent,
                                              .needs_parent = settings->needs_parent,
                                              .switches = settings->switches,
                                              .max_stack = settings->max_stack,
                                              .time_steps.length = settings->time_quantum};
    view->profile.takes_outermost_parent = view->layout.graph.direction == FROM_THE_ROOT;
    if (view->table.with_children || view->layout.graph.kind != GRAPH_NONE)
        view->profile.stacks = STACKS_KEPT;
    else if (has_stacks)
        view->profile.stacks = STACKS_JUDGED;
    FOR_EACH_KEY (key, &view->table.keys)
        dimension_list_add(&view->profile.dimensions, key->dimension);
    if (view->table.splits_modes)
        profile_settings_want(&view->profile, DIMENSION_SYMBOL);
    if (view->table.call_key != CALLS_BY_FUNCTION)
        profile_settings_want(&view->profile, DIMENSION_SRCLINE);
    view->profile.keeps_addresses_apart = view->table.call_key == CALLS_BY_ADDRESS;
}

static struct error *choose_parent(struct view *view, struct view_settings *settings, u64 fields)
{
    const struct dimension *key = dimension_of(DIMENSION_PARENT);
    if (settings->parent)
        sort_key_list_add(&view->table.keys, key);
    if (!settings->needs_parent && sort_key_list_find(&view->table.keys, key) == NO_ID)
        return NULL;
    if (!fields_have_stack(fields))
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "a parent is sought in a stack, and the samples have none"),
            "Record with -g to have them.");
    return settings->parent ? NULL : name_pattern_add(&settings->parent, USUAL_PARENT);
}

#define KEYS_OF_ACCESSES "mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked"

static const char *default_keys_of_accesses(u64 fields)
{
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        return "local_weight," KEYS_OF_ACCESSES ",local_ins_lat";
    return fields & PERF_SAMPLE_WEIGHT ? "local_weight," KEYS_OF_ACCESSES : KEYS_OF_ACCESSES;
}

struct error *schema_check_accesses(const struct schema *schema)
{
    if (schema_sample_fields(schema) & PERF_SAMPLE_DATA_SRC)
        return NULL;
    return error_hint(error_new(ERROR_MISSING_FIELD, "the samples do not describe memory accesses"),
                      "Record with 'cohort mem record'.");
}

static struct error *turn_to_memory(struct view_settings *settings, const struct schema *schema,
                                    struct notes *notes)
{
    if (settings->branches)
        return error_new(ERROR_CONFLICTING_OPTIONS, "-b counts branches, and so cannot show memory accesses");
    if (settings->metrics.pending.count)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--metric needs counts of events, and memory accesses are weighted by latency");
    TRY(schema_check_accesses(schema));
    u64 fields = schema_sample_fields(schema);
    if (!(fields_implied_by(fields) & PERF_SAMPLE_WEIGHT))
        notes_add(notes, NOTE_MISSING_FIELD,
                  "The samples do not say their latency, so each weighs 1. Record with -W to have it.");
    settings->default_keys = default_keys_of_accesses(fields);
    if (settings->grouping == GROUPING_AS_RECORDED)
        settings->grouping = GROUPING_NONE;
    settings->shows_metrics = false;
    return NULL;
}

/* Leaves out the words that name metrics or columns of numbers. view_init reports what is wrong with the
 * rest. */
static void add_named_keys(struct sort_key_list *keys, const struct view_settings *settings,
                           const struct text_list *words)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (word, words) {
        const char *name = word == words->items && **word == '+' ? *word + 1 : *word;
        if (strpbrk(name, "{}") || key_named(settings, name))
            text_list_add(&names, name);
    }
    succeeded(sort_key_list_parse(keys, &names, settings->recorded_keys));
}

struct sort_key_list view_settings_named_keys(const struct view_settings *settings)
{
    struct sort_key_list keys = {0};
    add_named_keys(&keys, settings, &settings->sort);
    add_named_keys(&keys, settings, &settings->fields);
    return keys;
}

static bool names_key_of_branches(const struct view_settings *settings)
{
    struct sort_key_list keys = view_settings_named_keys(settings);
    FOR_EACH_KEY (key, &keys)
        if (dimension_needs_branches(key->dimension))
            return true;
    return false;
}

struct error *view_settings_check_for_database(const struct view_settings *settings)
{
    if (settings->branches || names_key_of_branches(settings))
        return rebuild_refuse("branch stacks");
    return settings->of_memory ? rebuild_refuse("memory accesses") : NULL;
}

/* perf needs no -b for a recording of branches, so its users ask for them by their keys alone. */
static void turn_to_branches(struct view_settings *settings, const struct schema *schema)
{
    bool is_implied = names_key_of_branches(settings);
    if (is_implied && (schema_sample_fields(schema) & PERF_SAMPLE_BRANCH_STACK))
        settings->branches = true;
    if (settings->branches)
        settings->default_keys = "comm,dso_from,symbol_from,symbol_to,cycles";
}

struct error *view_init(struct view *view, struct view_settings *settings, const struct schema *schema,
                        const struct filter_request *filter, struct notes *notes)
{
    TRY(event_switches_check(&settings->switches, &schema->list));
    turn_to_branches(settings, schema);
    if (settings->of_memory)
        TRY(turn_to_memory(settings, schema, notes));
    extend_defaults(&settings->sort, settings->default_keys);
    extend_defaults(&settings->fields, "overhead_children,overhead");
    u64 fields = schema_sample_fields(schema);
    bool has_stacks = fields_have_stack(fields) && !settings->branches;
    if (settings->branches && !(fields & PERF_SAMPLE_BRANCH_STACK))
        return error_hint(error_new(ERROR_MISSING_FIELD, "-b: the samples have no branch stacks"),
                          "Record with -b to have them.");
    if (settings->by_wall_time && (settings->of_memory || settings->branches))
        return error_new(ERROR_CONFLICTING_OPTIONS, "--latency cannot go with --mem-mode or -b");
    if (!settings->time_quantum)
        return error_new(ERROR_BAD_VALUE, "--time-quantum must be more than 0");
    if (settings->has_graph && settings->graph.kind != GRAPH_NONE && !has_stacks)
        notes_add(notes, NOTE_NO_STACKS,
                  "The samples have no stacks, so there are no call graphs. Record with -g to have them.");

    view->table =
        (struct table_settings){.grouping = settings->grouping,
                                .kinds = settings->merging == MERGING_ON ? KINDS_ADDED : KINDS_APART,
                                .ordering.member = settings->sort_member,
                                .with_children = settings->children && has_stacks,
                                .splits_modes = settings->shows_modes,
                                .skips_empty = settings->skips_empty,
                                .call_key = has_stacks ? settings->call_key : CALLS_BY_FUNCTION,
                                .is_relative = settings->percentage == PERCENTAGE_RELATIVE};
    TRY(choose_metrics(view, settings, notes));
    TRY(choose_keys(view, settings));
    TRY(choose_parent(view, settings, fields));
    TRY(check_keys(&view->table.keys, settings, notes));
    sort_key_list_explain(&view->table.keys, fields_implied_by(fields), notes);

    struct graph_style *graph = &view->layout.graph;
    *graph = settings->graph;
    graph->kind = has_stacks ? graph->kind : GRAPH_NONE;
    graph->threshold = MAX(graph->threshold, settings->percent_limit);
    if (!settings->has_order)
        graph->direction = view->table.with_children ? FROM_THE_ROOT : TOWARDS_CALLERS;
    view->layout.percent_limit = settings->percent_limit;
    view->layout.widths = &settings->widths;
    view->layout.shows_nanoseconds = settings->shows_nanoseconds;
    choose_columns(view, settings, filter);

    plan_profile(view, settings, filter, has_stacks);
    return NULL;
}

void view_deinit(struct view *view)
{
    report_layout_deinit(&view->layout);
}

void view_offer_all_kinds(struct view *view, const struct view_settings *settings)
{
    if (settings->merging == MERGING_USUAL)
        view->table.kinds = KINDS_ADDED_THEN_APART;
}
