/* Each criterion gives a row a number. Rows are sorted by one after another, from the weakest to the
 * strongest, as a sort keeps the order of equals. */
#include "views/table/order.h"

#include "base/containers/sort.h"
#include "base/threads/ranges.h"

#include <math.h>

enum { ROW_COST = 32 };

struct criterion {
    enum {
        FIRST_TO_ARRIVE,
        MOST_PERIOD, /* with children, if there are any */
        MOST_OWN_PERIOD,
        LEAST_OWN_PERIOD,
        MOST_IN_KERNEL,
        MOST_IN_USER,
        MOST_SAMPLES,
        HIGHEST_METRIC,
        LOWEST_VALUE,
    } kind;
    size_t index; /* of the member; or for LOWEST_VALUE, of the key */
};

struct row_sorter {
    const struct table *table;
    struct keyed_row *rows;
    size_t count;
    struct criterion criterion;
    struct id_map text_ranks; /* by value, if the criterion is a key of text */
    struct row *sorted;
};

/* By name, since each kind of core may have its own. */
static bool is_ordering_metric(const struct table *table, const struct metric *metric)
{
    return text_equal(metric->name, table->ordering.metric->name);
}

static double ordering_metric(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->metrics.count; i++)
        if (is_ordering_metric(table, table->metrics.items[i].metric) && !row_metrics(row)[i].withheld)
            return row_metrics(row)[i].value;
    return -INFINITY;
}

/* A number that rises with the value. */
static u64 rank_of_double(double value)
{
    double magnitude = fabs(value);
    return value < 0 ? BIT(63) - load_u64(&magnitude) : BIT(63) + load_u64(&magnitude);
}

static u64 rank_of(const struct row_sorter *sorter, struct stored_row *stored)
{
    struct row row = row_from(stored, &sorter->table->format);
    size_t index = sorter->criterion.index;
    switch (sorter->criterion.kind) {
    case MOST_PERIOD:
        return ~row_weights(&row)[index].period;
    case MOST_OWN_PERIOD:
        return ~row.self[index].period;
    case LEAST_OWN_PERIOD:
        return row.self[index].period;
    case MOST_IN_KERNEL:
        ASSUME(row.in_kernel);
        return ~row.in_kernel[index].period;
    case MOST_IN_USER:
        ASSUME(row.in_user);
        return ~row.in_user[index].period;
    case MOST_SAMPLES:
        return ~row.self[index].samples;
    case HIGHEST_METRIC:
        return ~rank_of_double(ordering_metric(sorter->table, &row));
    case LOWEST_VALUE:
        return sorter->text_ranks.count ? id_map_find(&sorter->text_ranks, 0, row.values[index])
                                        : row.values[index];
    default:
        return row.id;
    }
}

static void rank_rows(void *context, struct range range)
{
    const struct row_sorter *sorter = context;
    for (size_t i = range.first; i < range.end; i++)
        sorter->rows[i].key = rank_of(sorter, sorter->rows[i].row);
}

static int compare_values(const void *left, const void *right, void *context)
{
    const struct row_sorter *sorter = context;
    const struct table *table = sorter->table;
    return dimension_compare(table_dimension(table, sorter->criterion.index),
                             profile_value_names(table->profile), load_u64(left), load_u64(right));
}

/* Values that have the same text get the same rank. */
static void rank_texts(struct row_sorter *sorter)
{
    AUTO_VECTOR(u64) values = {0};
    for (size_t i = 0; i < sorter->count; i++) {
        u64 value = sorter->rows[i].row->values[sorter->criterion.index];
        if (id_map_intern(&sorter->text_ranks, 0, value, (u32)values.count) == values.count)
            vector_push(&values, value);
    }
    vector_sort_with(&values, compare_values, sorter);
    u32 rank = 0;
    FOR_EACH (value, &values) {
        if (value > values.items && compare_values(value - 1, value, sorter) != 0)
            rank++;
        id_map_set(&sorter->text_ranks, 0, *value, rank);
    }
}

static void sort_once(struct row_sorter *sorter, struct criterion criterion)
{
    sorter->criterion = criterion;
    if (criterion.kind == LOWEST_VALUE && table_dimension(sorter->table, criterion.index)->form == VALUE_TEXT)
        rank_texts(sorter);
    parallel_for_ranges(ranges_for(sorter->count, ROW_COST), rank_rows, sorter);
    id_map_deinit(&sorter->text_ranks);
    parallel_sort_by(sorter->rows, sorter->count, key);
}

/* Ties go to the other members in order, and then to the rows' arrival, so that the order is always the same.
 */
static void sort_by_periods(struct row_sorter *sorter)
{
    const struct table *table = sorter->table;
    struct ordering ordering = table->ordering;
    bool has_children = table->settings->with_children;
    bool is_by_own = has_children && ordering.kind == ORDER_BY_OWN_PERIOD;
    sort_once(sorter, (struct criterion){.kind = FIRST_TO_ARRIVE});
    for (size_t member = table->events.count; member--;)
        if (member != ordering.member || is_by_own)
            sort_once(sorter, (struct criterion){MOST_PERIOD, member});
    /* Among equals, a caller stands above what it calls. */
    bool has_callers_first = ordering.kind == ORDER_BY_PERIOD;
    if (has_children)
        sort_once(sorter, (struct criterion){has_callers_first ? LEAST_OWN_PERIOD : MOST_OWN_PERIOD,
                                             ordering.member});
    if (!is_by_own)
        sort_once(sorter, (struct criterion){MOST_PERIOD, ordering.member});
}

static void sort_as_asked(struct row_sorter *sorter)
{
    const struct table *table = sorter->table;
    u32 member = table->ordering.member;
    switch (table->ordering.kind) {
    case ORDER_BY_KEYS:
        for (size_t key = table->settings->keys.count; key--;)
            sort_once(sorter, (struct criterion){LOWEST_VALUE, key});
        break;
    case ORDER_BY_METRIC:
        sort_once(sorter, (struct criterion){.kind = HIGHEST_METRIC});
        break;
    case ORDER_BY_KERNEL:
        sort_once(sorter, (struct criterion){MOST_IN_KERNEL, member});
        break;
    case ORDER_BY_USER:
        sort_once(sorter, (struct criterion){MOST_IN_USER, member});
        break;
    case ORDER_BY_SAMPLES:
        sort_once(sorter, (struct criterion){MOST_SAMPLES, member});
        break;
    default:
        break;
    }
}

static void sort_rows(struct row_sorter *sorter)
{
    const struct table *table = sorter->table;
    if (sorter->count < 2)
        return;
    sort_by_periods(sorter);
    sort_as_asked(sorter);
    if (table->settings->keys.count && table_dimension(table, 0)->orders_rows)
        sort_once(sorter, (struct criterion){LOWEST_VALUE, 0});
}

static void copy_sorted(void *context, struct range range)
{
    const struct row_sorter *sorter = context;
    for (size_t i = range.first; i < range.end; i++)
        sorter->sorted[i] = row_from(sorter->rows[i].row, &sorter->table->format);
}

static void sort_into(const struct table *table, struct keyed_row *rows, size_t count, struct row *sorted)
{
    struct row_sorter sorter = {table, rows, count, .sorted = sorted};
    sort_rows(&sorter);
    parallel_for_ranges(ranges_for(count, ROW_COST), copy_sorted, &sorter);
}

void table_sort_rows(const struct table *table, struct row *rows, size_t count)
{
    AUTO_FREE struct keyed_row *keyed = memory_for_array(count, sizeof *keyed);
    for (size_t i = 0; i < count; i++)
        keyed[i].row = row_stored(&rows[i], &table->format);
    sort_into(table, keyed, count, rows);
}

static void set_ordering(struct table *table, struct ordering ordering)
{
    table->ordering = ordering;
    if (ordering.member >= table->events.count)
        table->ordering.member = table->total_time == NO_ID ? 0 : table->total_time;
}

void table_sort(struct table *table, struct ordering ordering)
{
    set_ordering(table, ordering);
    table_sort_rows(table, table->rows.items, table->rows.count);
}

void table_set_rows(struct table *table, struct keyed_row *rows, size_t count, struct ordering ordering)
{
    set_ordering(table, ordering);
    table->rows.items = memory_for_array(count, sizeof *table->rows.items);
    table->rows.count = count;
    table->rows.capacity = count;
    sort_into(table, rows, count, table->rows.items);
}
