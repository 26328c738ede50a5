#include "render/grid/markdown.h"

#include "base/io/escape.h"

/* With these, GitHub also makes mentions, links to issues and emoji, which no backslash prevents. */
#define MARKUP_CHARACTERS "\\`*_[]<>|&~$!@#:="

static bool could_be_markup(const char *text, size_t length)
{
    return strcspn(text, MARKUP_CHARACTERS) < length || memmem(text, length, "www.", strlen("www."));
}

static void write_backticks(size_t count, struct output *output)
{
    for (size_t i = 0; i < count; i++)
        output_char(output, '`');
}

/* Only a bar means something in a code span, and only within a table. */
static void write_code_span(const char *text, size_t length, bool is_in_table, struct output *output)
{
    size_t longest_run = 0;
    for (size_t i = 0; i < length; i++)
        longest_run = MAX(longest_run, strspn(text + i, "`"));
    const char *padding = longest_run ? " " : "";
    write_backticks(longest_run + 1, output);
    output_text(output, padding);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '|' && is_in_table)
            output_char(output, '\\');
        output_char(output, text[i]);
    }
    output_text(output, padding);
    write_backticks(longest_run + 1, output);
}

/* A colon that ends a word is punctuation, and a tilde that starts a number is ours. */
static void write_word(const char *word, size_t length, bool is_in_table, struct output *output)
{
    size_t body = length && strchr(":,;.", word[length - 1]) ? length - 1 : length;
    size_t mark = strspn(word, "(");
    if (word[mark] == '~' && strspn(word + mark + 1, "+-0123456789.,%ms)") + mark + 1 >= body) {
        output_bytes(output, word, mark);
        output_char(output, '\\');
        output_bytes(output, word + mark, length - mark);
    } else if (could_be_markup(word, body)) {
        write_code_span(word, body, is_in_table, output);
        output_bytes(output, word + body, length - body);
    } else {
        output_bytes(output, word, length);
    }
}

static void write_words(const char *text, bool is_in_table, struct output *output)
{
    for (const char *next = text; *next;) {
        size_t length = strcspn(next, " ");
        write_word(next, length, is_in_table, output);
        size_t spaces = strspn(next + length, " ");
        output_bytes(output, next + length, spaces);
        next += length + spaces;
    }
}

void markdown_write_line(const char *prefix, const char *text, struct output *output)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    output_text(output, prefix);
    write_words(output_peek(&safe), false, output);
    output_char(output, '\n');
}

void markdown_write_list(const struct text_list *items, struct output *output)
{
    FOR_EACH (item, items)
        markdown_write_line("- ", *item, output);
    if (items->count)
        output_char(output, '\n');
}

void markdown_write_notes(const struct notes *notes, struct output *output)
{
    FOR_EACH (note, notes) {
        output_char(output, '\n');
        markdown_write_line("> Note: ", note->text, output);
    }
}

/* A name may have spaces, and reads best as one span. */
static void write_cell(const char *text, enum grid_content content, struct output *output)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    AUTO_FREE char *copy = output_take(&safe);
    const char *trimmed = text_trim(copy);
    output_text(output, "| ");
    if (content == GRID_TEXTS && could_be_markup(trimmed, strlen(trimmed)))
        write_code_span(trimmed, strlen(trimmed), true, output);
    else
        write_words(trimmed, true, output);
    output_char(output, ' ');
}

static void write_headings(const struct grid *grid, struct output *output)
{
    FOR_EACH (column, &grid->columns)
        for (size_t part = 0; part < column->parts; part++)
            write_cell(column->heading, GRID_NUMBERS, output);
    output_text(output, "|\n");
}

static void write_alignments(const struct grid *grid, struct output *output)
{
    FOR_EACH (column, &grid->columns)
        for (size_t part = 0; part < column->parts; part++)
            output_text(output, column->content == GRID_NUMBERS ? "| ---: " : "| --- ");
    output_text(output, "|\n");
}

static void write_row(struct grid *grid, size_t row, struct output *output)
{
    for (size_t column = 0; column < grid->columns.count; column++)
        for (size_t part = 0; part < grid->columns.items[column].parts; part++)
            write_cell(grid_cell_at(grid, (struct grid_place){row, column, part}).text,
                       grid->columns.items[column].content, output);
    output_text(output, "|\n");
}

void grid_write_markdown(struct grid *grid, struct output *output)
{
    write_headings(grid, output);
    write_alignments(grid, output);
    for (size_t row = 0; row < grid->row_count; row++)
        write_row(grid, row, output);
}
