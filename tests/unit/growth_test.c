/* What keeps large inputs quick gives the answers that a plain search does. */
#include "base/text.h"
#include "replay/time_ranges.h"
#include "support/test.h"
#include "symbols/kernel/kallsyms_pool.h"
#include "symbols/source/layered_ranges.h"

TEST(the_last_range_that_holds_an_address_owns_it)
{
    enum { RANGES = 60, ADDRESSES = 200 };
    u64 seed = 1;
    AUTO_FREE struct range_list ranges = {0};
    for (u32 owner = 0; owner < RANGES; owner++) {
        u64 start = random_below(&seed, ADDRESSES);
        vector_push(&ranges, (struct owned_range){start, start + 1 + random_below(&seed, 12), owner});
    }
    AUTO_FREE struct layered_ranges layers = {0};
    layered_ranges_init(&layers, &ranges);
    for (u64 address = 0; address < ADDRESSES + 20; address++) {
        u32 owner = NO_ID;
        FOR_EACH (range, &ranges)
            if (range->start <= address && address < range->end)
                owner = range->owner;
        assert_int_equal(layered_ranges_owner(&layers, address), owner);
    }
}

TEST(ranges_of_time_may_overlap_and_come_in_any_order)
{
    const u64 second = NS_PER_SECOND;
    SCOPED(time_ranges) ranges = {0};
    assert_true(time_ranges_hold(&ranges, second));
    assert_ok(time_ranges_parse(&ranges, "9, 3,6 2,4", (struct time_range){0, 20 * second}));
    assert_false(time_ranges_hold(&ranges, 2 * second - 1));
    assert_true(time_ranges_hold(&ranges, 2 * second));
    assert_true(time_ranges_hold(&ranges, 5 * second));
    assert_true(time_ranges_hold(&ranges, 6 * second));
    assert_false(time_ranges_hold(&ranges, 6 * second + 1));
    assert_true(time_ranges_hold(&ranges, UINT64_MAX));
    assert_int_equal(time_ranges_overlap(&ranges, 0, 10 * second), 5 * second + 1);
    assert_int_equal(time_edge_after(&(struct time_edges){.ranges = &ranges}, 3 * second), 4 * second + 1);
}

static const char kallsyms[] = "1000 T _text\n"
                               "1000 T startup\n"
                               "2000 t read_inode\t[ext4]\n"
                               "3000 t play\t[snd_hda]\n"
                               "2100 t write_inode\t[ext4]";

TEST(a_pool_makes_one_table_of_a_kernel)
{
    AUTO(kallsyms_pool) pool = kallsyms_pool_create();
    struct kallsyms_request request = {.text = {(const u8 *)kallsyms, strlen(kallsyms)}, .anchor = "_text"};
    struct kallsyms_table first = {0};
    struct kallsyms_table second = {0};
    assert_ok(kallsyms_pool_find(pool, &request, &first));
    assert_ok(kallsyms_pool_find(pool, &request, &second));
    assert_ptr_equal(first.symbols.items, second.symbols.items);
    symbol_table_deinit(&first.symbols);
    assert_int_equal(second.anchor, 0x1000);
    assert_string_equal(symbol_table_find(&second.symbols, 0x1001)->name, "startup");

    request.text.size = strlen("1000 T _text\n");
    assert_ok(kallsyms_pool_find(pool, &request, &first));
    assert_string_equal(symbol_table_find(&first.symbols, 0x1001)->name, "_text");
}

TEST(a_pool_reads_the_file_once_for_all_modules)
{
    AUTO(kallsyms_pool) pool = kallsyms_pool_create();
    struct kallsyms_request request = {
        .path = scratch_write_text("kallsyms", kallsyms), .module = "[ext4]", .anchor = "none"};
    struct kallsyms_table table = {0};
    assert_ok(kallsyms_pool_find(pool, &request, &table));
    assert_int_equal(table.symbols.count, 2);
    assert_string_equal(symbol_table_find(&table.symbols, 0x2100)->name, "write_inode");

    scratch_write_text("kallsyms", "");
    request.module = "[snd-hda]";
    assert_ok(kallsyms_pool_find(pool, &request, &table));
    assert_int_equal(table.symbols.count, 1);
    assert_string_equal(table.symbols.items[0].name, "play");
    request.module = "[absent]";
    assert_ok(kallsyms_pool_find(pool, &request, &table));
    assert_int_equal(table.symbols.count, 0);
}
