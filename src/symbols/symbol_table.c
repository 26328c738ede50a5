#include "symbols/symbol_table.h"

#include "base/containers/sort.h"

enum {
    LAST_SYMBOL_SIZE = 4096, /* if it states none */
    DEEPEST_NESTING = 8,     /* how many symbols a search steps back over, to find one that encloses them */
};

static inline size_t count_underscores(const char *name)
{
    size_t count = 0;
    while (name[count] == '_')
        count++;
    return count;
}

static bool is_better_name(const struct symbol *a, const struct symbol *b)
{
    if (!a->size != !b->size)
        return a->size;
    if (a->binding != b->binding)
        return a->binding > b->binding;
    if (a->is_dynamic != b->is_dynamic)
        return b->is_dynamic;
    size_t a_underscores = count_underscores(a->name), b_underscores = count_underscores(b->name);
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    return strlen(a->name) > strlen(b->name);
}

void symbol_table_finish(struct symbol_table *table)
{
    vector_sort_by(table, start);
    size_t kept = 0;
    u64 sized_end = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct symbol symbol = table->items[i];
        /* A label inside a function does not take its place. */
        if (!symbol.size && symbol.start < sized_end)
            continue;
        sized_end = symbol.size ? symbol.start + symbol.size : sized_end;
        /* Among aliases of no size, as all of the kernel's are, this makes the last one win. */
        if (!symbol.size) {
            u64 gap = i + 1 < table->count ? table->items[i + 1].start - symbol.start : LAST_SYMBOL_SIZE;
            symbol.size = (u32)MIN(gap, UINT32_MAX);
        }
        if (!kept || table->items[kept - 1].start != symbol.start)
            table->items[kept++] = symbol;
        else if (is_better_name(&symbol, &table->items[kept - 1]))
            table->items[kept - 1] = symbol;
    }
    table->count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address)
{
    size_t candidates = vector_count_up_to(table, start, address);
    for (size_t back = 1; back <= MIN(candidates, DEEPEST_NESTING); back++) {
        const struct symbol *symbol = &table->items[candidates - back];
        if (address - symbol->start < symbol->size)
            return symbol;
    }
    return NULL;
}

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(table);
    arena_deinit(&table->names);
}
