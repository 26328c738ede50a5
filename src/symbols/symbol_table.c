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
    bool a_has_size = a->size > 0;
    bool b_has_size = b->size > 0;
    if (a_has_size != b_has_size)
        return a_has_size;
    if (a->binding != b->binding)
        return a->binding > b->binding;
    if (a->is_dynamic != b->is_dynamic)
        return b->is_dynamic;
    size_t a_underscores = count_underscores(a->name);
    size_t b_underscores = count_underscores(b->name);
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    return strlen(a->name) > strlen(b->name);
}

/* Among aliases of no size, as all of the kernel's are, only the last gets one, and so wins. */
static u32 distance_to_next(const struct symbol_table *table, size_t index)
{
    if (index + 1 == table->count)
        return LAST_SYMBOL_SIZE;
    u64 distance = table->items[index + 1].start - table->items[index].start;
    return (u32)MIN(distance, UINT32_MAX);
}

void symbol_table_finish(struct symbol_table *table)
{
    vector_sort_by(table, start);
    size_t kept = 0;
    u64 sized_end = 0; /* of the last symbol that states its size */
    for (size_t i = 0; i < table->count; i++) {
        struct symbol symbol = table->items[i];
        /* A label inside a function does not take its place. */
        if (!symbol.size && symbol.start < sized_end)
            continue;
        symbol.has_guessed_size = !symbol.size;
        if (symbol.size)
            sized_end = symbol.start + symbol.size;
        else
            symbol.size = distance_to_next(table, i);

        bool is_alias = kept && table->items[kept - 1].start == symbol.start;
        if (!is_alias)
            table->items[kept++] = symbol;
        else if (is_better_name(&symbol, &table->items[kept - 1]))
            table->items[kept - 1] = symbol;
    }
    table->count = kept;
}

void symbol_table_add_guide(struct symbol_table *table)
{
    enum { SMALLEST_TABLE = 1024 };
    if (table->count < SMALLEST_TABLE || table->is_borrowed || table->guide.symbols_before)
        return;
    u64 first = table->items[0].start;
    u64 extent = vector_last(table)->start - first;
    struct symbol_guide guide = {0};
    while (extent >> guide.step_bits >= table->count)
        guide.step_bits++;
    guide.step_count = (extent >> guide.step_bits) + 1;
    guide.symbols_before = NEW_ARRAY(u32, guide.step_count + 1);
    FOR_EACH (symbol, table)
        guide.symbols_before[((symbol->start - first) >> guide.step_bits) + 1]++;
    for (size_t step = 0; step < guide.step_count; step++)
        guide.symbols_before[step + 1] += guide.symbols_before[step];
    table->guide = guide;
}

/* How many symbols start at the address or below it. */
static inline size_t count_candidates(const struct symbol_table *table, u64 address)
{
    const struct symbol_guide *guide = &table->guide;
    if (!guide->symbols_before || address < table->items[0].start)
        return vector_count_up_to(table, start, address);
    u64 step = (address - table->items[0].start) >> guide->step_bits;
    if (step >= guide->step_count)
        return table->count;
    u32 before = guide->symbols_before[step];
    return before +
           count_up_to(table->items + before, guide->symbols_before[step + 1] - before, start, address);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address)
{
    size_t candidates = count_candidates(table, address);
    for (size_t back = 1; back <= MIN(candidates, DEEPEST_NESTING); back++) {
        const struct symbol *symbol = &table->items[candidates - back];
        if (address - symbol->start < symbol->size)
            return symbol;
    }
    return NULL;
}

struct stretch symbol_table_stretch(const struct symbol_table *table, u64 address)
{
    size_t candidates = count_candidates(table, address);
    struct stretch stretch = {candidates ? table->items[candidates - 1].start : 0,
                              candidates < table->count ? table->items[candidates].start : UINT64_MAX};
    for (size_t back = 1; back <= MIN(candidates, DEEPEST_NESTING); back++) {
        const struct symbol *symbol = &table->items[candidates - back];
        u64 end = symbol->start + symbol->size;
        if (address < end)
            stretch.end = MIN(stretch.end, end);
        else
            stretch.start = MAX(stretch.start, end);
    }
    return stretch;
}

void symbol_table_deinit(struct symbol_table *table)
{
    if (table->is_borrowed)
        *table = (struct symbol_table){0};
    free(TAKE(table->guide).symbols_before);
    vector_deinit(table);
    arena_deinit(&table->names);
}
