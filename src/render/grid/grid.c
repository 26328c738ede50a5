#include "render/grid/grid.h"

#include "base/io/escape.h"
#include "base/threads/ranges.h"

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

struct grid grid_borrow(const struct grid *grid)
{
    return (struct grid){grid->columns, grid->row_count, grid->source, grid->kept, .is_borrowed = true};
}

void grid_deinit(struct grid *grid)
{
    output_deinit(&grid->scratch);
    if (grid->is_borrowed)
        return;
    FOR_EACH (column, &grid->columns)
        free(column->heading);
    vector_deinit(&grid->columns);
    FOR_EACH (cell, &grid->kept)
        free(cell->text);
    vector_deinit(&grid->kept);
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

void grid_skip_to_last_column(struct grid *grid)
{
    while ((grid->kept.count + 1) % grid->columns.count)
        grid_add_cell(grid, TONE_PLAIN, "%s", "");
}

struct grid_cell grid_cell_at(struct grid *grid, struct grid_place place)
{
    if (!grid->source.write_cell) {
        const struct kept_cell *kept = &grid->kept.items[place.row * grid->columns.count + place.column];
        return (struct grid_cell){kept->text, strlen(kept->text), kept->tone};
    }
    grid->scratch.size = 0;
    enum tone tone = grid->source.write_cell(grid->source.context, place, &grid->scratch);
    return (struct grid_cell){output_peek(&grid->scratch), grid->scratch.size, tone};
}

/* Without a branch for each byte, as nearly every cell is plain. In a word, a byte below the space gets its
 * high bit by the subtraction, and DEL by the addition. */
bool grid_cell_is_plain(struct grid_cell cell)
{
    const u64 ones = UINT64_MAX / UINT8_MAX;
    const u64 high_bits = ones << 7;
    if (cell.size < sizeof(u64)) {
        bool is_plain = true;
        for (size_t i = 0; i < cell.size; i++)
            is_plain &= (u8)(cell.text[i] - ' ') <= '~' - ' ';
        return is_plain;
    }
    u64 outside = 0;
    for (size_t i = 0; i < cell.size; i += sizeof(u64)) {
        u64 word = load_u64(cell.text + MIN(i, cell.size - sizeof(u64)));
        outside |= word | (word + ones) | (word - ones * ' ');
    }
    return !(outside & high_bits);
}

struct fitting {
    const struct grid *grid;
    size_t column;
    size_t widths[MOST_RANGES];
};

static void measure_cells(void *context, struct range rows)
{
    struct fitting *fitting = context;
    SCOPED(grid) grid = grid_borrow(fitting->grid);
    const struct grid_column *column = &grid.columns.items[fitting->column];
    size_t widest = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        if (row > 0 && grid_repeats(&grid, row, fitting->column))
            continue;
        for (size_t part = 0; part < column->parts; part++) {
            struct grid_cell cell = grid_cell_at(&grid, (struct grid_place){row, fitting->column, part});
            size_t width = grid_cell_is_plain(cell) ? cell.size : escaped_width(cell.text);
            widest = MAX(widest, column->padding + width);
        }
    }
    fitting->widths[rows.index] = widest;
}

void grid_fit_column(struct grid *grid, size_t column, size_t row_count)
{
    enum { CELL_COST = 64 };
    struct ranges ranges = {MIN(row_count, grid->row_count), 1};
    if (grid->source.is_for_any_thread)
        ranges = ranges_for(ranges.item_count, CELL_COST);
    struct fitting fitting = {grid, .column = column};
    parallel_for_ranges(ranges, measure_cells, &fitting);
    struct grid_column *fitted = &grid->columns.items[column];
    for (size_t i = 0; i < ranges.count; i++)
        fitted->width = MAX(fitted->width, fitting.widths[i]);
}

void grid_fit(struct grid *grid)
{
    for (size_t column = 0; column < grid->columns.count; column++)
        grid_fit_column(grid, column, grid->row_count);
}
