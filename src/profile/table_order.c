/* The order of a table's rows. */
#include "profile/table.h"

#include <math.h>

static double metric_rank(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->metrics.count; i++)
        if (table->metrics.items[i].metric == table->ordering.metric && !row_metrics(row)[i].withheld)
            return row_metrics(row)[i].value;
    return -INFINITY;
}

static int compare_keys(const struct table *table, const struct row *a, const struct row *b, size_t count)
{
    int order = 0;
    for (size_t i = 0; !order && i < count; i++) {
        const struct sort_key *key = table->settings->keys.items[i];
        if (a->values[i] != b->values[i])
            order = key->text_of ? strcmp(key->text_of(table->profile, a->values[i]),
                                          key->text_of(table->profile, b->values[i]))
                                 : COMPARE(a->values[i], b->values[i]);
    }
    return order;
}

/* Ties go to the other members in order, and then to the rows' arrival, so that the order is always the same.
 */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    const struct row *a = left, *b = right;
    const struct ordering *ordering = &table->ordering;
    const struct sort_key_list *keys = &table->settings->keys;
    u32 member = ordering->member;
    int order = compare_keys(table, a, b,
                             ordering->kind == ORDER_BY_KEYS
                                 ? keys->count
                                 : keys->count && (keys->items[0]->details & DETAIL_TIME));
    if (!order && ordering->kind == ORDER_BY_METRIC)
        order = COMPARE(metric_rank(table, b), metric_rank(table, a));
    if (!order && ordering->kind == ORDER_BY_SAMPLES)
        order = COMPARE(b->self[member].samples, a->self[member].samples);
    if (!order && a->children && ordering->kind != ORDER_BY_OWN_PERIOD)
        order = COMPARE(b->children[member].period, a->children[member].period);
    /* Among equals, a caller stands above what it calls. */
    if (!order && a->children && ordering->kind == ORDER_BY_PERIOD && a->children[member].period)
        order = COMPARE(a->self[member].period, b->self[member].period);
    if (!order)
        order = COMPARE(b->self[member].period, a->self[member].period);
    for (size_t i = 0; !order && i < table->events.count; i++)
        order = COMPARE((b->children ? b->children : b->self)[i].period,
                        (a->children ? a->children : a->self)[i].period);
    return order ? order : COMPARE(a->id, b->id);
}

void table_sort(struct table *table, struct ordering ordering)
{
    table->ordering = ordering;
    if (ordering.member >= table->events.count)
        table->ordering.member = 0;
    vector_sort_with(&table->rows, compare_rows, table);
}
