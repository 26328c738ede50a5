#include "render/grid/grid.h"

#include "base/io/escape.h"

enum { USUAL_GAP = 2 };

/* perf's thresholds, in percent. */
#define LEAST_HOT 5.0
#define LEAST_WARM 0.5

struct kept_cell {
    char *text;
    enum tone tone;
};

enum tone tone_of_percent(double percent)
{
    if (percent >= LEAST_HOT)
        return TONE_HOT;
    if (percent >= LEAST_WARM)
        return TONE_WARM;
    return percent > 0 ? TONE_PLAIN : TONE_QUIET;
}

void grid_deinit(struct grid *grid)
{
    FOR_EACH (column, &grid->columns)
        free(column->heading);
    vector_deinit(&grid->columns);
    FOR_EACH (cell, &grid->kept)
        free(cell->text);
    vector_deinit(&grid->kept);
    output_deinit(&grid->scratch);
}

struct grid_column *grid_add_column(struct grid *grid, const char *heading, enum grid_content content)
{
    struct grid_column column = {
        .heading = text_copy(heading),
        .content = content,
        .parts = 1,
        .width = escaped_width(heading),
        .gap = USUAL_GAP,
    };
    return vector_push(&grid->columns, column);
}

void grid_add_cell(struct grid *grid, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    grid->scratch.size = 0;
    output_format_list(&grid->scratch, format, arguments);
    va_end(arguments);

    vector_push(&grid->kept, (struct kept_cell){text_copy(output_peek(&grid->scratch)), tone});
    grid->row_count = grid->kept.count / grid->columns.count;
}

struct grid_cell grid_cell_at(struct grid *grid, struct grid_place place)
{
    if (!grid->source.write_cell) {
        const struct kept_cell *kept = &grid->kept.items[place.row * grid->columns.count + place.column];
        return (struct grid_cell){kept->text, kept->tone};
    }
    grid->scratch.size = 0;
    enum tone tone = grid->source.write_cell(grid->source.context, place, &grid->scratch);
    return (struct grid_cell){output_peek(&grid->scratch), tone};
}

void grid_fit_column(struct grid *grid, size_t column, size_t row_count)
{
    struct grid_column *fitted = &grid->columns.items[column];
    for (size_t row = 0; row < MIN(row_count, grid->row_count); row++) {
        for (size_t part = 0; part < fitted->parts; part++) {
            struct grid_cell cell = grid_cell_at(grid, (struct grid_place){row, column, part});
            size_t needed = fitted->padding + escaped_width(cell.text);
            fitted->width = MAX(fitted->width, needed);
        }
    }
}

void grid_fit(struct grid *grid)
{
    for (size_t column = 0; column < grid->columns.count; column++)
        grid_fit_column(grid, column, grid->row_count);
}
