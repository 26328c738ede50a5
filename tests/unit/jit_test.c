/* What JIT compilers tell of their code: timelines, names and lines. */
#include "support/test.h"

#include "perfdata/features/description.h"
#include "symbols/jit/code.h"
#include "symbols/jit/names.h"

static u64 next_random(u64 *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return *state >> 33;
}

static void check_timeline(u64 addresses, u64 size_bits)
{
    enum { LOADS = 400 };
    u64 random = 16;
    SCOPED(jit_timeline) timeline = {0};
    for (u64 i = 0; i < LOADS; i++) {
        u64 largest = BIT(next_random(&random) % size_bits);
        struct jit_load load = {.time = i, .address = next_random(&random) % addresses};
        load.size = (u32)(1 + next_random(&random) % largest);
        jit_timeline_add(&timeline, load);
    }
    size_t found = 0;
    for (int i = 0; i < 5000; i++) {
        u64 address = next_random(&random) % addresses;
        u64 time = next_random(&random) % LOADS;
        const struct jit_load *before = NULL;
        const struct jit_load *after = NULL;
        FOR_EACH (load, &timeline) {
            if (address < load->address || address >= load->address + load->size)
                continue;
            if (load->time <= time)
                before = load;
            else if (!after)
                after = load;
        }
        size_t moment = jit_timeline_moment(&timeline, time);
        assert_ptr_equal(jit_timeline_before(&timeline, moment, address), before);
        assert_ptr_equal(jit_timeline_after(&timeline, moment, address), after);
        if (before && after)
            found++;
    }
    assert_true(found > 100);
}

TEST(a_timeline_finds_what_a_search_of_all_loads_finds)
{
    check_timeline(1 << 18, 15);
}

TEST(a_timeline_does_so_where_small_loads_are_crowded)
{
    check_timeline(500, 4);
}

TEST(names_are_tidied_as_their_languages_write_them)
{
    static const char *const names[][2] = {
        {"JS:*parse /app/a.js:7:15", "js::parse:/app/a.js:7"},
        {"LazyCompile:~get size /my app/a.js:7", "js::get size:/my app/a.js:7"},
        {"JS:+'parse file:///app/a.mjs:7:15", "js::parse:/app/a.mjs:7"},
        {"JS:open node:fs:9:3", "js::open:node:fs:9"},
        {"Eval:~ /app/a.js:1:30", "js::(anonymous):/app/a.js:1:30"},
        {"JS:add-3-turbofan", "js::add-3"},
        {"int[] org.app.Parser$Rule.<init>(int, java.lang.String)", "org.app.Parser$Rule.<init>"},
        {"void App$$Lambda$1/0x00007f0a1c000a08.run()", "App$$Lambda$1.run"},
        {"Builtin:ArrayMap", "Builtin:ArrayMap"},
        {"StubRoutines (2)", "StubRoutines (2)"},
        {"void [App] App.Program::Main(string[])", "void [App] App.Program::Main(string[])"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED(tidy_name) tidy = tidy_name_of(names[i][0]);
        assert_string_equal(tidy.name, names[i][1]);
    }
}

static void put_row(struct output *rows, u64 address, u32 line, const char *name, size_t length)
{
    put_u64(rows, address);
    put_u64(rows, line);
    output_bytes(rows, name, length);
    output_char(rows, '\0');
}

TEST(rows_of_v8_are_read_although_their_names_are_rubbish)
{
    enum { ADDRESS = 0x12340000, EXCESS = 64 };
    SCOPED(output) rows = {0};
    put_row(&rows, ADDRESS + EXCESS, 7, "\x92\0\0\x03\0\0\0\0\0", strlen("/app/a.js"));
    put_row(&rows, ADDRESS + EXCESS + 4, 90, "\x92\0\0\x03\0", strlen("/b.js"));
    put_row(&rows, ADDRESS + EXCESS + 8, 3, "file:///c.js", strlen("file:///c.js"));
    put_row(&rows, ADDRESS + EXCESS + 12, 8, "\x92\0\0\x03\0\0\0\0\0", strlen("/app/a.js"));
    put_row(&rows, ADDRESS + EXCESS + 14, 9, "\xff", 1);
    output_repeat(&rows, '\0', 5);
    struct dump_record record = {.number = 5, .bytes = {(const u8 *)rows.bytes, rows.size}};
    struct dump_record load = {.address = ADDRESS, .name = "JS:*f /app/a.js:7:1", .bytes.size = 16};
    SCOPED(string_table) texts = {0};
    AUTO_FREE struct jit_lines lines = {0};
    jit_lines_add(&lines, &record, &load, 100, &texts);
    assert_int_equal(lines.count, 5);
    assert_string_equal(lines.items[0].file, "/app/a.js");
    assert_null(lines.items[1].file);
    assert_string_equal(lines.items[2].file, "/c.js");
    assert_string_equal(lines.items[3].file, "/app/a.js");
    assert_int_equal(lines.items[3].offset, 112);
    assert_int_equal(lines.items[3].line, 8);
    assert_string_equal(lines.items[4].file, "/app/a.js");
}
