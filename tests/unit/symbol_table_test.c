/* Searches in a table of symbols with aliases, nesting and gaps, against a walk through all of it. */
#include "support/test.h"
#include "symbols/symbol_table.h"

enum { SYMBOLS = 3000, FIRST_ADDRESS = 0x1000, ADDRESSES = 60000 };

static void fill_at_random(struct symbol_table *table)
{
    u64 seed = 1;
    for (int i = 0; i < SYMBOLS; i++) {
        u64 size = 1 + random_below(&seed, i % 10 ? 12 : 60);
        symbol_table_add(table, FIRST_ADDRESS + random_below(&seed, ADDRESSES), size, "f", BINDING_GLOBAL);
    }
    symbol_table_finish(table);
}

TEST(a_guide_changes_no_answer)
{
    SCOPED(symbol_table) plain = {0};
    SCOPED(symbol_table) guided = {0};
    fill_at_random(&plain);
    fill_at_random(&guided);
    symbol_table_add_guide(&guided);
    assert_non_null(guided.guide.symbols_before);
    for (u64 address = 0; address < 2 * FIRST_ADDRESS + ADDRESSES; address++) {
        const struct symbol *wanted = symbol_table_find(&plain, address);
        const struct symbol *found = symbol_table_find(&guided, address);
        assert_int_equal(found ? found->start : 0, wanted ? wanted->start : 0);
    }
    assert_null(symbol_table_find(&guided, UINT64_MAX));
}

TEST(all_addresses_of_a_stretch_are_in_one_symbol)
{
    SCOPED(symbol_table) table = {0};
    fill_at_random(&table);
    size_t stretches = 0;
    for (u64 address = FIRST_ADDRESS; address < FIRST_ADDRESS + ADDRESSES; address++) {
        struct stretch stretch = symbol_table_stretch(&table, address);
        assert_in_range(address, stretch.start, stretch.end - 1);
        assert_ptr_equal(symbol_table_find(&table, address), symbol_table_find(&table, stretch.start));
        stretches += stretch.start == address ? 1 : 0;
    }
    assert_in_range(stretches, table.count, 2 * table.count);
}
