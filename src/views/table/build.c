#include "views/table/build.h"

#include "base/threads/ranges.h"
#include "views/table/order.h"
#include "views/table/sums.h"

/* In a table of just the time on the CPU, off it, and both. */
static u32 find_total_time(const struct table *table)
{
    enum { ON_CPU, OFF_CPU, TOTAL, MEMBERS };
    bool is_of_time = table->events.count == MEMBERS && event_is_clock(&table_event(table, ON_CPU)->attr) &&
                      table_event(table, OFF_CPU)->is_off_cpu && table_event(table, TOTAL)->is_off_cpu;
    return is_of_time ? TOTAL : NO_ID;
}

static bool can_be_smeared(const struct table *table)
{
    FOR_EACH_KEY (key, &table->settings->keys)
        if (!key->dimension->bounds_counter)
            return true;
    return false;
}

static bool has_wanted_name(const struct table *table, const struct row *row)
{
    const char *part = table->settings->name_part;
    return !part || strstr(code_function_in(table->code, row->frame)->name, part);
}

static bool has_enough_samples(const struct table *table, const struct row *row)
{
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += row_weights(row)[i].samples;
    return samples >= table->settings->least_samples;
}

static void take_from_totals(struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->events.count; i++) {
        table->totals[i].samples -= row->self[i].samples;
        table->totals[i].period -= row->self[i].period;
    }
}

struct row_judge {
    const struct table *table;
    struct keyed_row *rows;
};

enum verdict { ROW_STAYS, ROW_IS_TOO_LIGHT, ROW_IS_FILTERED };

static enum verdict judge_row(const struct table *table, const struct row *row)
{
    /* Rows that were made only to be compared with hold nothing. */
    if (!weights_have_samples(row_weights(row), table->events.count))
        return ROW_IS_TOO_LIGHT;
    if (!has_wanted_name(table, row))
        return ROW_IS_FILTERED;
    return has_enough_samples(table, row) ? ROW_STAYS : ROW_IS_TOO_LIGHT;
}

/* The key of each becomes its verdict. */
static void estimate_and_judge(void *context, struct range range)
{
    const struct row_judge *judge = context;
    for (size_t i = range.first; i < range.end; i++) {
        struct row row = row_from(judge->rows[i].row, &judge->table->format);
        table_estimate_row(judge->table, &row);
        judge->rows[i].key = judge_row(judge->table, &row);
    }
}

/* Returns how many rows stay. A name is a filter, and so changes relative percentages. A number of samples
 * only shortens the table. */
static size_t finish_rows(struct table *table, struct keyed_row *rows)
{
    enum { ROW_COST = 32, METRIC_COST = 256 };
    struct ranges ranges = ranges_for(table->row_id_limit, ROW_COST + METRIC_COST * table->metrics.count);
    parallel_for_ranges(ranges, estimate_and_judge, &(struct row_judge){table, rows});
    size_t kept = 0;
    for (size_t i = 0; i < table->row_id_limit; i++) {
        if (rows[i].key == ROW_STAYS) {
            rows[kept++] = rows[i];
        } else if (rows[i].key == ROW_IS_FILTERED && table->settings->is_relative) {
            struct row row = row_from(rows[i].row, &table->format);
            take_from_totals(table, &row);
        }
    }
    return kept;
}

static void set_member(struct table *table, u32 event, u32 member)
{
    while (table->members.count <= event)
        vector_push(&table->members, NO_ID);
    table->members.items[event] = member;
}

static void index_members(struct table *table)
{
    for (u32 member = 0; member < table->events.count; member++) {
        set_member(table, table->events.items[member], member);
        FOR_EACH (part, &table_event(table, member)->parts)
            set_member(table, *part, member);
    }
}

static bool has_any_value(const struct table *table, const struct topdown_tree *tree)
{
    FOR_EACH (node, tree)
        if (!table->metrics.items[node->binding].withheld)
            return true;
    return false;
}

static void find_topdown_tree(struct table *table)
{
    SCOPED(topdown_forest) forest;
    topdown_forest_init(&forest, &table->metrics, profile_events(table->profile));
    FOR_EACH (tree, &forest)
        if (!table->topdown.count && has_any_value(table, tree))
            table->topdown = TAKE(*tree);
    const struct metric_list *metrics = table->settings->metrics;
    table->shows_one_member = table->topdown.count && metrics && metrics->topdown.standing == TOPDOWN_ALONE;
}

/* The rows that a table is to have. They are sorted in a later step, so that the stacks can be freed first.
 */
struct unsorted_rows {
    struct keyed_row *items;
    size_t count;
};

static struct unsorted_rows fill_table(struct table *table)
{
    const struct table_settings *settings = table->settings;
    index_members(table);
    table->whole.events = NEW_ARRAY(struct sampled, table->events.count);
    table->totals = NEW_ARRAY(struct weight, table->events.count);
    if (!settings->is_relative)
        for (size_t i = 0; i < table->events.count; i++)
            table->totals[i] = profile_set_aside(table->profile, table->events.items[i]);
    struct evidence evidence = profile_evidence(table->profile, &table->events);
    if (settings->metrics)
        binding_list_init(&table->metrics, settings->metrics, &evidence);
    find_topdown_tree(table);

    table->format = row_format_for((struct row_needs){
        .key_count = settings->keys.count,
        .member_count = table->events.count,
        .metric_count = table->metrics.count,
        .modes = settings->splits_modes,
        .children = settings->with_children,
        .evidence = table->metrics.count || settings->keeps_evidence,
    });
    struct keyed_row *rows = table_add_up(table);
    if (!can_be_smeared(table))
        table->whole.intervals = 0;
    table->total_time = settings->adds_up_time ? find_total_time(table) : NO_ID;
    return (struct unsorted_rows){rows, finish_rows(table, rows)};
}

/* Frees the list. */
static void give_rows(struct table *table, struct unsorted_rows rows)
{
    table_set_rows(table, rows.items, rows.count, table->settings->ordering);
    free(rows.items);
}

static struct unsorted_rows fill_like(struct table *table, const struct table *model,
                                      const struct table_settings *settings)
{
    *table = (struct table){.profile = model->profile,
                            .code = model->code,
                            .settings = settings,
                            .stacks = model->stacks,
                            .is_group = model->is_group};
    vector_assign(&table->events, &model->events);
    event_items_copy(&table->own, &model->own);
    return fill_table(table);
}

void table_init_like(struct table *table, const struct table *model, const struct table_settings *settings)
{
    give_rows(table, fill_like(table, model, settings));
}

/* Unless all are empty. */
static void drop_empty_tables(struct table_list *tables)
{
    bool has_samples = false;
    FOR_EACH (table, tables)
        if (table_sample_count(table))
            has_samples = true;
    size_t kept = 0;
    FOR_EACH (table, tables) {
        if (has_samples && !table_sample_count(table))
            table_deinit(table);
        else
            tables->items[kept++] = *table;
    }
    tables->count = kept;
}

/* Unless all are empty. The table is filled anew. */
static void drop_empty_members(struct table *table, struct unsorted_rows *rows)
{
    SCOPED(id_list) sampled = {0};
    for (size_t i = 0; i < table->events.count; i++)
        if (table->totals[i].samples)
            vector_push(&sampled, table->events.items[i]);
    if (!sampled.count || sampled.count == table->events.count)
        return;
    free(rows->items);
    SCOPED(table) whole = *table;
    vector_assign(&whole.events, &sampled);
    *rows = fill_like(table, &whole, whole.settings);
}

/* Returns the rows of each table, for finish_tables. */
static struct unsorted_rows *fill_tables(struct table_list *tables, const struct profile *profile,
                                         const struct weighted_stacks *stacks,
                                         const struct table_settings *settings)
{
    *tables = (struct table_list){0};
    SCOPED(table_plan) plan;
    table_plan_init(&plan, profile, settings->metrics, settings->grouping, settings->kinds);
    FOR_EACH (planned, &plan)
        vector_push(tables, (struct table){.events = TAKE(planned->events), .is_group = planned->is_group});
    /* For a few tables it is quicker to pass over what is not theirs. */
    enum { FEW_TABLES = 8 };
    SCOPED(event_index) index = {0};
    if (tables->count > FEW_TABLES)
        event_index_init(&index, profile, stacks);
    struct unsorted_rows *rows = NEW_ARRAY(struct unsorted_rows, tables->count);
    for (size_t i = 0; i < tables->count; i++) {
        struct table *table = &tables->items[i];
        table->own = event_index_select(&index, profile, &table->events);
        table->profile = profile;
        table->code = profile_code(profile);
        table->settings = settings;
        table->stacks = stacks;
        rows[i] = fill_table(table);
        if (settings->skips_empty)
            drop_empty_members(table, &rows[i]);
    }
    return rows;
}

static void finish_tables(struct table_list *tables, const struct unsorted_rows *rows,
                          const struct profile *profile, const struct table_settings *settings)
{
    for (size_t i = 0; i < tables->count; i++)
        give_rows(&tables->items[i], rows[i]);
    /* Such as that of the leader which Intel's loads need. */
    if (profile_settings(profile)->weighs_by_latency || settings->skips_empty)
        drop_empty_tables(tables);
}

void table_list_init(struct table_list *tables, const struct profile *profile,
                     const struct weighted_stacks *stacks, const struct table_settings *settings)
{
    AUTO_FREE struct unsorted_rows *rows = fill_tables(tables, profile, stacks, settings);
    finish_tables(tables, rows, profile, settings);
}

/* The stacks are gone before the sorted rows take their room. */
void table_list_init_flat(struct table_list *tables, const struct profile *profile,
                          const struct table_settings *settings)
{
    struct weighted_stacks stacks = {0};
    if (settings->with_children)
        weighted_stacks_init_abridged(&stacks, profile);
    AUTO_FREE struct unsorted_rows *rows = fill_tables(tables, profile, &stacks, settings);
    weighted_stacks_deinit(&stacks);
    FOR_EACH (table, tables)
        table->stacks = NULL;
    finish_tables(tables, rows, profile, settings);
}
