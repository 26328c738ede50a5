#include "base/containers/sort.h"
#include "base/containers/string_table.h"
#include "base/cursor.h"
#include "base/io/escape.h"
#include "base/io/file.h"
#include "base/threads/parallel.h"
#include "support/test.h"

#include <sys/stat.h>

TEST(id_map_agrees_with_an_array)
{
    enum { SCOPES = 3, KEYS = 200 };
    u32 truth[SCOPES][KEYS];
    memset(truth, 0xff, sizeof truth);
    SCOPED(id_map) map = {0};
    u64 seed = 1;
    for (u32 step = 0; step < 50000; step++) {
        u32 scope = (u32)random_below(&seed, SCOPES);
        u64 key = random_below(&seed, KEYS);
        assert_int_equal(id_map_find(&map, scope, key << 40), truth[scope][key]);
        truth[scope][key] = random_below(&seed, 2) ? step : NO_ID;
        if (truth[scope][key] == NO_ID)
            id_map_remove(&map, scope, key << 40);
        else
            id_map_set(&map, scope, key << 40, step);
    }
}

TEST(sorting_keeps_equal_keys_in_order_whatever_was_sorted_already)
{
    u64 seed = 1;
    for (u32 round = 0; round < 60; round++) {
        u32 count = (u32)random_below(&seed, round % 10 ? 300 : 20000);
        u32 sorted = count - (u32)random_below(&seed, count / (1 + round % 12) + 1);
        AUTO_VECTOR(struct keyed_id) items = {0};
        u64 sum = 0;
        for (u32 i = 0; i < count; i++) {
            u64 key = (i < sorted ? i / 2 : random_below(&seed, count)) << round % 40;
            vector_push(&items, (struct keyed_id){key, i});
            sum += key * i;
        }
        vector_sort_by(&items, key);
        FOR_EACH (item, &items) {
            assert_true(item == items.items || item[-1].key < item->key ||
                        (item[-1].key == item->key && item[-1].id < item->id));
            sum -= item->key * item->id;
        }
        assert_int_equal(sum, 0);
    }
}

TEST(strings_keep_their_ids)
{
    SCOPED(string_table) table = {0};
    for (u32 round = 0; round < 2; round++) {
        for (u32 i = 0; i < 3000; i++) {
            AUTO_FREE char *text = text_format("%.*u", i ? (int)i : 0, i);
            assert_int_equal(string_table_intern(&table, text), i);
            assert_string_equal(string_table_text(&table, i), text);
        }
    }
    assert_int_equal(string_table_find(&table, "absent"), NO_ID);
}

TEST(cursor_stops_at_the_end_and_names_the_offset)
{
    const u8 bytes[] = {1, 0, 0, 0, 0xe5, 0x8e, 0x26, 0x7f, 9, 9};
    struct cursor cursor = cursor_over(bytes, sizeof bytes, 0x100);
    assert_int_equal(cursor_u32(&cursor), 1);
    assert_int_equal(cursor_uleb(&cursor), 624485);
    assert_int_equal(cursor_sleb(&cursor), -1);
    assert_ok(cursor_check(&cursor, "it"));
    assert_null(cursor_take_array(&cursor, BIT(63), 2));
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_fails(cursor_check(&cursor, "it"), ERROR_DAMAGED, "0x108");
}

TEST(numbers_and_times_are_read_whole)
{
    u64 value;
    assert_ok(text_to_u64(" 010\r", &value));
    assert_int_equal(value, 10);
    assert_ok(text_to_u64("0X1f", &value));
    assert_int_equal(value, 31);
    assert_fails(text_to_u64("-1", &value), ERROR_BAD_VALUE, "");
    assert_fails(text_to_u64("12k", &value), ERROR_BAD_VALUE, "");
    assert_fails(text_to_u64("99999999999999999999", &value), ERROR_BAD_VALUE, "too large");
    assert_int_equal(value, 31); /* a failure leaves it alone */
    assert_ok(text_to_duration("1.5", NS_PER_SECOND, &value));
    assert_int_equal(value, 1500000000);
    assert_ok(text_to_duration("20 ms", NS_PER_SECOND, &value));
    assert_int_equal(value, 20000000);
    assert_fails(text_to_duration("nan", 1, &value), ERROR_BAD_VALUE, "nan");
    assert_fails(text_to_duration("1e30", 1, &value), ERROR_BAD_VALUE, "too long");
}

TEST(near_names_are_suggested)
{
    SCOPED(text_list) known = {0};
    text_list_split(&known, "cycles, page-faults,,minor-faults,major-faults", ",");
    assert_fails(error_suggest(error_new(ERROR_UNKNOWN_EVENT, "no"), "cylces", &known), ERROR_UNKNOWN_EVENT,
                 "Did you mean cycles?");
    assert_fails(error_suggest(error_new(ERROR_UNKNOWN_EVENT, "no"), "faults", &known), ERROR_UNKNOWN_EVENT,
                 "page-faults, minor-faults or major-faults?");
    AUTO(error) far = error_suggest(error_new(ERROR_UNKNOWN_EVENT, "no"), "zebra", &known);
    assert_null(far->hint);
}

TEST(foreign_text_stays_text)
{
    const char *text = "a\033[0m\n\xff\xc2\x9b\xe6\x97\xa5";
    SCOPED(output) output = {0};
    output_escaped(&output, text);
    assert_string_equal(output_peek(&output), "a\\x1b[0m\\x0a\\xff\\xc2\\x9b\xe6\x97\xa5");
    assert_int_equal(escaped_width(text), 26);
}

TEST(digits_are_grouped)
{
    assert_string_equal(group_digits(999).text, "999");
    assert_string_equal(group_digits(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(group_decimals(-1234.567, 2).text, "-1,234.57");
}

TEST(a_replacement_shows_only_when_finished)
{
    const char *path = scratch_write_text("replaced", "old");
    for (int finish = 0; finish < 2; finish++) {
        struct output output;
        assert_ok(output_open(&output, path, OUTPUT_REPLACE));
        output_text(&output, "new");
        output_flush(&output);
        if (finish)
            assert_ok(output_finish(&output));
        output_deinit(&output);
        AUTO_FREE char *text = file_read_value("%s", path);
        assert_string_equal(text, finish ? "new" : "old");
    }
    SCOPED(output) full = {0};
    assert_ok(output_open(&full, "/dev/full", OUTPUT_REPLACE));
    output_text(&full, "text");
    assert_fails(output_finish(&full), ERROR_SYSTEM, "/dev/full: No space left");
}

TEST(a_fifo_is_refused_without_waiting)
{
    const char *path = scratch_path("fifo");
    assert_int_equal(mkfifo(path, 0600), 0);
    int fd;
    assert_fails(file_open_regular(path, &fd), ERROR_NOT_A_FILE, path);
}

static void add_index(void *context, size_t index)
{
    ((size_t *)context)[index] += index;
}

TEST(parallel_work_is_done_once)
{
    size_t done[1000] = {0};
    parallel_for(COUNT_OF(done), add_index, done);
    for (size_t i = 0; i < COUNT_OF(done); i++)
        assert_int_equal(done[i], i);
}
