#include "profile/table.h"

/* Where an event's weights go. */
struct column {
    u32 table, member;
};

static void plan_tables(struct table_list *tables, const struct event_list *events, enum grouping grouping,
                        struct column *columns)
{
    u32 plain_table = NO_ID, group_table = NO_ID;
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        bool is_grouped = event_group_of(events, i)->size > 1 && grouping != GROUPING_NONE;
        u32 *table = is_grouped ? &group_table : &plain_table;
        if (is_grouped ? event->member == 0 : grouping != GROUPING_ALL)
            *table = NO_ID;
        columns[i].table = NO_ID;
        if (event_is_placeholder(event) && events->events.count > 1)
            continue;
        if (*table == NO_ID) {
            *table = (u32)tables->count;
            vector_push(tables, (struct table){.is_group = is_grouped});
        }
        struct id_list *members = &tables->items[*table].events;
        columns[i] = (struct column){*table, (u32)members->count};
        vector_push(members, i);
    }
}

static struct row *row_of(struct table *table, const struct subject *subject, u64 *values)
{
    for (size_t i = 0; i < table->keys->count; i++)
        values[i] = table->keys->items[i]->value_of(table->profile, subject);
    u32 id = string_table_intern_bytes(&table->row_values, values, table->keys->count * sizeof *values);
    if (id == table->rows.count) {
        size_t size = table->events.count * sizeof(struct weight);
        struct row row = {
            .values = (const void *)table->row_values.items[id].bytes,
            .self = memset(arena_allocate(&table->weights, size), 0, size),
        };
        vector_push(&table->rows, row);
    }
    return &table->rows.items[id];
}

void table_list_init(struct table_list *tables, struct profile *profile,
                     const struct table_settings *settings)
{
    *tables = (struct table_list){0};
    AUTO_FREE struct column *columns = NEW_ARRAY(struct column, profile->events->events.count);
    plan_tables(tables, profile->events, settings->grouping, columns);
    FOR_EACH (table, tables) {
        table->profile = profile;
        table->keys = &settings->keys;
        table->totals = NEW_ARRAY(struct weight, table->events.count);
    }

    AUTO_FREE u64 *values = NEW_ARRAY(u64, settings->keys.count);
    FOR_EACH (entry, &profile->entries) {
        struct column column = columns[entry->event];
        if (column.table >= tables->count)
            continue;
        struct table *table = &tables->items[column.table];
        struct subject subject = {profile_context(profile, entry->context), entry->location};
        weight_add(&row_of(table, &subject, values)->self[column.member], entry->weight);
        weight_add(&table->totals[column.member], entry->weight);
    }
    FOR_EACH (table, tables)
        table_sort(table, settings->sort_member);
}

void table_list_deinit(struct table_list *tables)
{
    FOR_EACH (table, tables) {
        id_list_deinit(&table->events);
        free(table->totals);
        vector_deinit(&table->rows);
        string_table_deinit(&table->row_values);
        arena_deinit(&table->weights);
    }
    vector_deinit(tables);
}

/* Ties go to the other members in order, and then to the keys, so that the order is always the same. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    const struct row *a = left, *b = right;
    int order = COMPARE(b->self[table->sorted_by].period, a->self[table->sorted_by].period);
    for (size_t i = 0; !order && i < table->events.count; i++)
        order = COMPARE(b->self[i].period, a->self[i].period);
    for (size_t i = 0; !order && i < table->keys->count; i++)
        order = COMPARE(a->values[i], b->values[i]);
    return order;
}

void table_sort(struct table *table, u32 member)
{
    table->sorted_by = member < table->events.count ? member : 0;
    vector_sort_with(&table->rows, compare_rows, table);
}
