/* One grid, as each renderer draws it. */
#include "render/grid/markdown.h"
#include "render/grid/separated.h"
#include "render/grid/text.h"
#include "support/test.h"

static void fill(struct grid *grid)
{
    grid_add_column(grid, "Name", GRID_TEXTS);
    grid_add_column(grid, "N", GRID_NUMBERS);
    grid_add_column(grid, "Note", GRID_TEXTS);
    grid_add_cell(grid, TONE_PLAIN, "a,b|c\n");
    grid_add_cell(grid, TONE_HOT, "%d", -12);
    grid_add_cell(grid, TONE_PLAIN, "-x");
    grid_add_cell(grid, TONE_PLAIN, "\u4e2d");
    grid_add_cell(grid, TONE_PLAIN, "%d", 3);
    grid_add_cell(grid, TONE_PLAIN, "longer");
    grid_fit(grid);
}

TEST(text_lines_up_by_what_a_terminal_shows)
{
    SCOPED(grid) grid = {0};
    fill(&grid);
    SCOPED(output) output = {0};
    grid_write_text(&grid, "#", &output);
    assert_string_equal(output_peek(&output), "# Name         N  Note\n"
                                              "  a,b|c\\x0a  -12  -x\n"
                                              "  \u4e2d           3  longer\n");
}

TEST(a_hot_cell_is_red)
{
    SCOPED(grid) grid = {0};
    fill(&grid);
    SCOPED(output) output = {0};
    grid_write_row(&grid, 0, true, &output);
    assert_string_equal(output_peek(&output), "  a,b|c\\x0a  \033[31m-12\033[0m  -x");
}

TEST(csv_guards_texts_and_leaves_numbers_alone)
{
    SCOPED(grid) grid = {0};
    fill(&grid);
    SCOPED(output) output = {0};
    grid_write_separated_headings(&grid, (struct separation){",", SEPARATE_AS_CSV}, &output);
    grid_write_separated_row(&grid, 0, (struct separation){",", SEPARATE_AS_CSV}, &output);
    grid_write_separated_row(&grid, 0, (struct separation){",", SEPARATE_AS_PERF}, &output);
    assert_string_equal(output_peek(&output), "Name,N,Note\n"
                                              "\"a,b|c\\x0a\",-12,'-x\n"
                                              "a.b|c\\x0a,-12,-x\n");
}

TEST(markdown_escapes_its_markup)
{
    SCOPED(grid) grid = {0};
    fill(&grid);
    SCOPED(output) output = {0};
    grid_write_markdown(&grid, &output);
    assert_string_equal(output_peek(&output), "| Name | N | Note |\n"
                                              "| --- | ---: | --- |\n"
                                              "| `a,b\\|c\\x0a` | -12 | -x |\n"
                                              "| \u4e2d | 3 | longer |\n");
}

static void assert_markdown_line(const char *text, const char *expected)
{
    SCOPED(output) output = {0};
    markdown_write_line("", text, &output);
    assert_string_equal(output_peek(&output), expected);
}

TEST(markdown_makes_no_mention_emoji_or_link_of_a_name)
{
    assert_markdown_line("memcpy@plt grew:", "`memcpy@plt` grew:\n");
    assert_markdown_line("Vec::new::h1 and www.example.org", "`Vec::new::h1` and `www.example.org`\n");
    assert_markdown_line("a``b", "``` a``b ```\n");
    assert_markdown_line("by ~3.5%", "by \\~3.5%\n");
}

static enum tone write_place(void *context, struct grid_place place, struct output *text)
{
    output_format(text, "r%zup%zu", place.row, place.part);
    return TONE_PLAIN;
}

TEST(a_source_gives_each_part_under_one_heading)
{
    SCOPED(grid) grid = {.row_count = 2, .source.write_cell = write_place};
    struct grid_column *column = grid_add_column(&grid, "Two", GRID_NUMBERS);
    column->parts = 2;
    column->padding = 1;
    grid_fit(&grid);
    SCOPED(output) output = {0};
    grid_write_text(&grid, "#", &output);
    assert_string_equal(output_peek(&output), "#        Two\n"
                                              "   r0p0 r0p1\n"
                                              "   r1p0 r1p1\n");
}
