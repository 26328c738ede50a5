/* CPython's objects, made up in this process and read as those of another would be. */
#include "runtimes/python/frame.h"
#include "runtimes/python/lines.h"
#include "support/test.h"
#include "symbols/interpreted.h"

#include <unistd.h>

/* One unit on the first line, two on the next, one with no line, one 70 lines on, and one 3 lines back. */
static const u8 line_table[] = {0x80, 0x05, 0xd9, 0x04, 0x08, 0xf8, 0xe8,
                                0x4c, 0x02, 0xf0, 0x07, 0x00, 0x01, 0x02};

TEST(each_form_of_entry_gives_its_line)
{
    static const u32 lines[] = {10, 11, 11, 0, 81, 78, 0};
    for (size_t unit = 0; unit < COUNT_OF(lines); unit++)
        assert_int_equal(python_line_of_unit((struct span){line_table, sizeof line_table}, 10, unit),
                         lines[unit]);
}

/* As CPython 3.11 lays them out. */
struct objects {
    u64 code[32];
    u64 name[16];
    u64 file[16];
    u64 lines[8];
    u64 frame[16];
};

enum { CODE_TYPE = 0x123400 };

static void make_objects(struct objects *objects)
{
    enum { ASCII_STATE = 0x64, WIDE_STATE = 0x28 };
    static const u16 wide_name[] = {'f', 0x20ac};
    *objects = (struct objects){.code = {1, CODE_TYPE, 6, [9] = 10},
                                .name = {1, 0, COUNT_OF(wide_name), 0, WIDE_STATE},
                                .file = {1, 0, strlen("a.py"), 0, ASCII_STATE},
                                .lines = {1, 0, sizeof line_table}};
    memcpy(&objects->name[9], wide_name, sizeof wide_name);
    memcpy(&objects->file[6], "a.py", sizeof "a.py");
    memcpy(&objects->lines[4], line_table, sizeof line_table);
    objects->code[CODE_FILE / sizeof(u64)] = (uintptr_t)objects->file;
    objects->code[CODE_QUALIFIED_NAME / sizeof(u64)] = (uintptr_t)objects->name;
    objects->code[CODE_LINE_TABLE / sizeof(u64)] = (uintptr_t)objects->lines;
    objects->frame[4] = (uintptr_t)objects->code;
    objects->frame[FRAME_INSTRUCTION / sizeof(u64)] = (uintptr_t)&objects->code[24];
}

struct reading {
    struct python_codes codes;
    struct process_memory memory;
    struct interpreter_frame frame;
};

static void reading_deinit(struct reading *reading)
{
    python_codes_deinit(&reading->codes);
    process_memory_deinit(&reading->memory);
}

static bool read_frame(struct reading *reading, const struct objects *objects)
{
    struct cpython cpython = {.version = 0x030b, .code_header_size = 184};
    struct python_process process = {python_layout_of(&cpython), CODE_TYPE, &reading->memory};
    process_memory_begin(&reading->memory, (u32)getpid());
    return interpreter_frame_at(&reading->codes, &process, (uintptr_t)objects->frame, &reading->frame);
}

static const char *name_read(const struct reading *reading)
{
    return string_table_text(&reading->codes.names, reading->frame.code.function);
}

TEST(a_code_object_that_takes_the_address_of_another_has_its_own_name)
{
    struct objects objects;
    make_objects(&objects);
    SCOPED(reading) reading = {0};
    assert_true(read_frame(&reading, &objects));
    assert_string_equal(name_read(&reading), "py::f\u20ac:a.py");
    assert_int_equal(python_code_line(&reading.codes, &reading.frame.code, reading.frame.instruction), 81);

    objects.code[CODE_QUALIFIED_NAME / sizeof(u64)] = (uintptr_t)objects.file;
    assert_true(read_frame(&reading, &objects));
    assert_string_equal(name_read(&reading), "py::a.py:a.py");
}

TEST(a_scribble_anywhere_gives_a_bounded_name_or_none)
{
    static const u64 scribbles[] = {0, 1, 0x7fffffff, UINT64_MAX, BIT(40), BIT(63)};
    size_t refused = 0;
    for (size_t word = 0; word < sizeof(struct objects) / sizeof(u64); word++) {
        for (size_t i = 0; i < COUNT_OF(scribbles); i++) {
            struct objects objects;
            make_objects(&objects);
            memcpy((u8 *)&objects + word * sizeof(u64), &scribbles[i], sizeof(u64));
            SCOPED(reading) reading = {0};
            if (read_frame(&reading, &objects))
                assert_in_range(strlen(name_read(&reading)), strlen("py:::"), 8200);
            else
                refused++;
        }
    }
    assert_true(refused > 0);
}

TEST(a_build_with_another_header_is_not_known)
{
    assert_non_null(python_layout_of(&(struct cpython){.version = 0x030d, .code_header_size = 200}));
    assert_null(python_layout_of(&(struct cpython){.version = 0x030d, .code_header_size = 216}));
    assert_null(python_layout_of(&(struct cpython){.version = 0x030f, .code_header_size = 208}));
}

TEST(a_function_is_found_by_the_end_of_its_qualified_name)
{
    const char *name = "py::Parser.parse:/a:b/parser.py";
    assert_string_equal(interpreted_file_in(name), "/a:b/parser.py");
    assert_true(interpreted_name_is(name, "parse"));
    assert_true(interpreted_name_is(name, "Parser.parse"));
    assert_false(interpreted_name_is(name, "arse"));
    assert_false(interpreted_name_is(name, "Parser"));
}
