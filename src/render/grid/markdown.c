#include "render/grid/markdown.h"

#include "base/io/escape.h"

#define MARKUP_CHARACTERS "\\`*_[]<>|&~$!"

static void write_cell(const char *text, struct output *output)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    output_text(output, "| ");
    for (const char *next = output_peek(&safe); *next; next++) {
        if (strchr(MARKUP_CHARACTERS, *next))
            output_char(output, '\\');
        output_char(output, *next);
    }
    output_char(output, ' ');
}

static void write_headings(const struct grid *grid, struct output *output)
{
    FOR_EACH (column, &grid->columns)
        for (size_t part = 0; part < column->parts; part++)
            write_cell(column->heading, output);
    output_text(output, "|\n");
}

static void write_alignments(const struct grid *grid, struct output *output)
{
    FOR_EACH (column, &grid->columns)
        for (size_t part = 0; part < column->parts; part++)
            write_cell(column->content == GRID_NUMBERS ? "---:" : "---", output);
    output_text(output, "|\n");
}

static void write_row(struct grid *grid, size_t row, struct output *output)
{
    for (size_t column = 0; column < grid->columns.count; column++)
        for (size_t part = 0; part < grid->columns.items[column].parts; part++)
            write_cell(grid_cell_at(grid, (struct grid_place){row, column, part}).text, output);
    output_text(output, "|\n");
}

void grid_write_markdown(struct grid *grid, struct output *output)
{
    write_headings(grid, output);
    write_alignments(grid, output);
    for (size_t row = 0; row < grid->row_count; row++)
        write_row(grid, row, output);
}
