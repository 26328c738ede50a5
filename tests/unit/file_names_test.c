/* A source file is named by as little of its path as tells it from the others. */
#include "profile/code/file_names.h"
#include "support/test.h"

/* A table with a frame in each of the files, which are separated by spaces. */
static struct code_table table_of(const char *paths)
{
    struct code_table code = {.naming.with_lines = true};
    SCOPED(text_list) list = {0};
    text_list_split(&list, paths, " ");
    FOR_EACH (path, &list) {
        struct frame frame = {.line = 7};
        frame.path = string_table_intern(&code.texts, *path);
        frame.file_name = string_table_intern(&code.texts, text_base_name(*path));
        vector_push(&code.frames, frame);
    }
    return code;
}

static void assert_names(const struct code_table *code, const char *expected)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (frame, &code->frames)
        text_list_add(&names, code_text(code, frame->file_name));
    AUTO_FREE char *joined = text_list_join(&names, " ");
    assert_string_equal(joined, expected);
}

TEST(only_names_that_clash_get_folders)
{
    static const char *const cases[][2] = {
        {"/p/a/mod.rs /p/main.rs", "mod.rs main.rs"},
        {"/p/a/mod.rs /p/b/mod.rs /p/main.rs", "a/mod.rs b/mod.rs main.rs"},
        {"/x/src/lib.rs /y/src/lib.rs /y/ffi/lib.rs", "x/src/lib.rs y/src/lib.rs ffi/lib.rs"},
        {"/p/a/../x.h /p/b/..//./x.h", "x.h x.h"},
        {"x.h /x.h a/x.h /p/a/x.h ../x.h", "x.h /x.h a/x.h p/a/x.h ../x.h"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(code_table) code = table_of(cases[i][0]);
        code_tables_name_files((struct code_table *[]){&code}, 1);
        assert_names(&code, cases[i][1]);
    }
}

TEST(tables_agree_although_they_have_other_files_and_folders)
{
    SCOPED(code_table) before = table_of("/old/a/mod.rs /old/main.rs");
    SCOPED(code_table) after = table_of("/new/a/mod.rs /new/b/mod.rs /new/main.rs");
    code_tables_name_files((struct code_table *[]){&before, &after}, 2);
    assert_names(&before, "a/mod.rs main.rs");
    assert_names(&after, "a/mod.rs b/mod.rs main.rs");
    assert_string_equal(code_text(&before, before.frames.items[0].place), "a/mod.rs:7");
}
