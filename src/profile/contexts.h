/* A context is the values that a sample had in the dimensions that are taken from samples: who was running,
 * on which CPU, and when. This table numbers the distinct ones. Any thread may read it while none adds to it.
 */
#pragma once

#include "profile/dimensions/dimension.h"

struct context_table {
    struct dimension_list dimensions;
    struct string_table tuples; /* a u64 for each dimension */
    struct string_table texts;
    struct id_map thread_names;   /* as in struct value_names */
    struct id_map texts_of_words; /* for dimensions with `write_word`, by their place and the word */
    struct output scratch;
};

/* It keeps those of the dimensions that are taken. */
void context_table_init(struct context_table *table, const struct dimension_list *dimensions);
void context_table_deinit(struct context_table *table);

/* For a dimension with `take_text` or `write_word`. */
u32 context_table_compose(struct context_table *table, size_t place, const struct dimension_input *input);

/* Takes one dimension's value, by its place in the table. Those of branches are 0 where there is none. */
static inline u64 context_table_take(struct context_table *table, size_t place,
                                     const struct dimension_input *input)
{
    const struct dimension *dimension = table->dimensions.items[place];
    if (dimension->source == FROM_BRANCH && !input->branch)
        return dimension->form == VALUE_TEXT ? string_table_intern(&table->texts, "") : 0;
    if (dimension->take_text || dimension->write_word)
        return context_table_compose(table, place, input);
    struct taken_value value = dimension->take_field
                                   ? dimension->take_field(dimension->trace_key, input, &table->scratch)
                                   : dimension_take(dimension, input);
    return value.text ? string_table_intern(&table->texts, value.text) : value.number;
}

u32 context_table_intern(struct context_table *table, const struct dimension_input *input);

/* The thread is a thread_value. */
void context_table_name_thread(struct context_table *table, u64 thread, const char *name);

static inline u64 context_table_value(const struct context_table *table, u32 context, size_t place)
{
    return load_u64(table->tuples.items[context].bytes + place * sizeof(u64));
}

/* Takes in the contexts of a table with the same dimensions, and returns the id that each has here, for the
 * caller to free. A thread that both name keeps the name that it has here. */
ALLOCATES u32 *context_table_merge(struct context_table *table, const struct context_table *other);
