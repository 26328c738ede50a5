#include "profile/contexts.h"

void context_table_init(struct context_table *table, const struct dimension_list *dimensions)
{
    *table = (struct context_table){0};
    for (size_t i = 0; i < dimensions->count; i++)
        if (dimension_is_taken(dimensions->items[i]))
            dimension_list_add(&table->dimensions, dimensions->items[i]);
}

void context_table_deinit(struct context_table *table)
{
    string_table_deinit(&table->tuples);
    string_table_deinit(&table->texts);
    id_map_deinit(&table->thread_names);
}

static u32 intern_values(struct context_table *table, const u64 *values)
{
    return string_table_intern_bytes(&table->tuples, values, table->dimensions.count * sizeof *values);
}

u32 context_table_intern(struct context_table *table, const struct dimension_input *input)
{
    u64 values[DIMENSION_LIMIT] = {0};
    for (size_t i = 0; i < table->dimensions.count; i++)
        values[i] = context_table_take(table, i, input);
    return intern_values(table, values);
}

void context_table_name_thread(struct context_table *table, const struct tasks *tasks,
                               const struct thread *thread)
{
    id_map_set(&table->thread_names, 0, thread_value(thread->process->pid, thread->tid),
               string_table_intern(&table->texts, tasks_name_of(tasks, thread)));
}

static u32 adopt_text(struct context_table *table, const struct context_table *other, u32 text)
{
    return string_table_intern(&table->texts, string_table_text(&other->texts, text));
}

u32 *context_table_merge(struct context_table *table, const struct context_table *other)
{
    u32 *ids = NEW_ARRAY(u32, other->tuples.count);
    for (u32 context = 0; context < other->tuples.count; context++) {
        u64 values[DIMENSION_LIMIT] = {0};
        for (size_t i = 0; i < table->dimensions.count; i++) {
            values[i] = context_table_value(other, context, i);
            if (table->dimensions.items[i]->form == VALUE_TEXT)
                values[i] = adopt_text(table, other, (u32)values[i]);
        }
        ids[context] = intern_values(table, values);
    }
    FOR_EACH_SLOT (slot, &other->thread_names)
        id_map_intern(&table->thread_names, 0, slot->key, adopt_text(table, other, id_slot_id(slot)));
    return ids;
}
