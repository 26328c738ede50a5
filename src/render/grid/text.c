#include "render/grid/text.h"

#include "base/io/escape.h"

/* NULL for the terminal's own colour. */
static const char *colour_of(enum tone tone)
{
    switch (tone) {
    case TONE_HOT:
        return "\033[31m";
    case TONE_WARM:
        return "\033[32m";
    case TONE_SOURCE:
        return "\033[34m";
    case TONE_RETIRING:
        return "\033[1;32m";
    case TONE_SPECULATION:
        return "\033[1;33m";
    case TONE_FRONTEND:
        return "\033[1;36m";
    case TONE_BACKEND:
        return "\033[1;31m";
    case TONE_OTHER_LOSS:
        return "\033[1;35m";
    default:
        return NULL;
    }
}

void tone_begin(enum tone tone, struct output *output)
{
    const char *colour = colour_of(tone);
    if (colour)
        output_text(output, colour);
}

void tone_end(enum tone tone, struct output *output)
{
    if (colour_of(tone))
        output_text(output, "\033[0m");
}

static bool is_last(const struct grid *grid, const struct grid_column *column)
{
    return column == vector_last(&grid->columns);
}

/* No line ends in padding. */
static void write_aligned(const struct grid *grid, const struct grid_column *column, const char *text,
                          size_t width, struct output *output)
{
    if (column->content == GRID_NUMBERS)
        output_padded(output, text, (int)width);
    else if (is_last(grid, column))
        output_escaped(output, text);
    else
        output_padded(output, text, -(int)width);
}

static void write_marked_gap(const struct grid *grid, const struct grid_column *column, const char *mark,
                             struct output *output)
{
    bool is_first = column == grid->columns.items;
    output_padded(output, is_first ? mark : "", -(int)column->gap);
}

void grid_write_headings(const struct grid *grid, const char *mark, struct output *output)
{
    FOR_EACH (column, &grid->columns) {
        if (column->is_optional && !*column->heading)
            continue;
        write_marked_gap(grid, column, mark, output);
        write_aligned(grid, column, column->heading, grid_column_width(column), output);
    }
}

void grid_write_rule(const struct grid *grid, const char *mark, struct output *output)
{
    FOR_EACH (column, &grid->columns) {
        size_t width = grid_column_width(column);
        if (is_last(grid, column))
            width = MIN(width, LONGEST_LAST_RULE);
        write_marked_gap(grid, column, mark, output);
        output_repeat(output, '.', width);
    }
}

/* As write_aligned, after a gap and in one step. */
static void write_plain(const struct grid *grid, const struct grid_column *column, struct grid_cell cell,
                        size_t gap, struct output *output)
{
    bool is_number = column->content == GRID_NUMBERS;
    size_t width = is_number || !is_last(grid, column) ? MAX(column->width, cell.size) : cell.size;
    char *room = output_reserve(output, gap + width);
    memset(room, ' ', gap + width);
    memcpy(room + gap + (is_number ? width - cell.size : 0), cell.text, cell.size);
    output->size += gap + width;
}

static void write_cell(struct grid *grid, struct grid_place place, bool has_colour, struct output *output)
{
    const struct grid_column *column = &grid->columns.items[place.column];
    struct grid_cell cell = grid_cell_at(grid, place);
    if (column->is_optional && !*cell.text)
        return;
    size_t gap = place.part == 0 ? column->gap : 0;
    if (!has_colour && grid_cell_is_plain(cell)) {
        write_plain(grid, column, cell, gap, output);
        return;
    }
    output_repeat(output, ' ', gap);
    enum tone tone = has_colour ? cell.tone : TONE_PLAIN;
    tone_begin(tone, output);
    write_aligned(grid, column, cell.text, column->width, output);
    tone_end(tone, output);
}

void grid_write_row(struct grid *grid, size_t row, bool has_colour, struct output *output)
{
    for (size_t column = 0; column < grid->columns.count; column++)
        for (size_t part = 0; part < grid->columns.items[column].parts; part++)
            write_cell(grid, (struct grid_place){row, column, part}, has_colour, output);
}

void grid_write_next_row(struct grid *grid, struct grid_line *line, size_t row, bool has_colour,
                         struct output *output)
{
    size_t column = 0;
    while (column < line->column_ends.count && grid_repeats(grid, row, column))
        column++;
    line->column_ends.count = column;
    line->text.size = column ? *vector_last(&line->column_ends) : 0;
    for (; column < grid->columns.count; column++) {
        for (size_t part = 0; part < grid->columns.items[column].parts; part++)
            write_cell(grid, (struct grid_place){row, column, part}, has_colour, &line->text);
        vector_push(&line->column_ends, line->text.size);
    }
    output_bytes(output, line->text.bytes, line->text.size);
}

void grid_line_deinit(struct grid_line *line)
{
    output_deinit(&line->text);
    vector_deinit(&line->column_ends);
}

void grid_write_text(struct grid *grid, const char *mark, struct output *output)
{
    bool has_colour = output_wants_colour(output);
    grid_write_headings(grid, mark, output);
    output_char(output, '\n');
    for (size_t row = 0; row < grid->row_count; row++) {
        grid_write_row(grid, row, has_colour, output);
        output_char(output, '\n');
    }
}
