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
    id_map_deinit(&table->texts_of_words);
    output_deinit(&table->scratch);
}

u32 context_table_compose(struct context_table *table, size_t place, const struct dimension_input *input)
{
    const struct dimension *dimension = table->dimensions.items[place];
    table->scratch.size = 0;
    if (dimension->take_text) {
        dimension->take_text(input, &table->scratch);
        return string_table_intern(&table->texts, output_peek(&table->scratch));
    }
    u64 word = dimension_take(dimension, input).number;
    u32 text = id_map_find(&table->texts_of_words, (u32)place, word);
    if (text == NO_ID) {
        dimension->write_word(word, &table->scratch);
        text = string_table_intern(&table->texts, output_peek(&table->scratch));
        id_map_set(&table->texts_of_words, (u32)place, word, text);
    }
    return text;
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

void context_table_name_thread(struct context_table *table, u64 thread, const char *name)
{
    id_map_set(&table->thread_names, 0, thread, string_table_intern(&table->texts, name));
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
