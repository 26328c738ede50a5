/* A table as it is shown: columns with headings, over rows of cells that each have a text and a tone. A grid
 * knows nothing of what it shows, nor of how it is drawn. The files beside this one draw any grid as text,
 * CSV or Markdown, and tui/grid_draw.c draws it on the screen.
 *
 * A short table adds its cells one by one, and the grid keeps them. A long one gives a source instead, which
 * is asked for each cell when that is drawn. Zero is the empty grid. A grid is for one thread, but see
 * grid_borrow. */
#pragma once

#include "base/io/output.h"
#include "base/text.h"

enum grid_content {
    GRID_NUMBERS, /* they stand on the right, and are ours, so CSV need not quote them */
    GRID_TEXTS,   /* they stand on the left */
};

/* What a cell's colour is to say. Each renderer chooses the colour. */
enum tone {
    TONE_PLAIN,
    TONE_QUIET,
    TONE_WARM,
    TONE_HOT,
    TONE_METRIC,
    TONE_SOURCE,

    /* The bottleneck of a top-down tree. */
    TONE_RETIRING,
    TONE_SPECULATION,
    TONE_FRONTEND,
    TONE_BACKEND,
    TONE_OTHER_LOSS,
};

enum tone tone_of_percent(double percent);

struct grid_column {
    char *heading;
    enum grid_content content;
    size_t parts; /* the cells under the heading in each row, such as one for each member of a group */

    /* These matter only where the columns line up. */
    size_t width;     /* of each cell: at first that of the heading. A longer cell pushes the rest aside. */
    size_t gap;       /* the spaces before the column: at first 2 */
    size_t padding;   /* the spaces that fitting keeps before each cell */
    bool is_optional; /* an empty cell leaves out the gap too */
};

struct grid_place {
    size_t row;
    size_t column;
    size_t part;
};

struct grid_cell {
    const char *text; /* not yet escaped or padded */
    size_t size;
    enum tone tone;
};

struct grid_source {
    void *context;
    enum tone (*write_cell)(void *context, struct grid_place place, struct output *text);
    /* True only if a column's cells are as in the row above, which saves writing them. May be NULL. */
    bool (*repeats)(void *context, size_t row, size_t column);
    bool is_for_any_thread; /* so a column is fitted on every core */
};

struct grid {
    VECTOR(struct grid_column) columns;
    size_t row_count;
    struct grid_source source; /* zero where the cells are kept */

    VECTOR(struct kept_cell) kept;
    struct output scratch;
    bool is_borrowed;
};

void grid_deinit(struct grid *grid);

/* The same grid for another thread to draw, if its source is for any thread. Neither may change until this
 * one has been deinitialised. */
struct grid grid_borrow(const struct grid *grid);

/* Adds a column of one part, with a copy of the heading. The caller may adjust it until the next is added. */
struct grid_column *grid_add_column(struct grid *grid, const char *heading, enum grid_content content);

/* For a grid without a source, whose columns have one part: adds the next cell, row by row. */
PRINTF(3) void grid_add_cell(struct grid *grid, enum tone tone, const char *format, ...);

/* Adds empty cells until the next cell is the last of its row. */
void grid_skip_to_last_column(struct grid *grid);

/* Widens a column to hold the cells of the first so many rows; or every column, to hold all its cells. */
void grid_fit_column(struct grid *grid, size_t column, size_t row_count);
void grid_fit(struct grid *grid);

/* The text is valid until the next call. */
struct grid_cell grid_cell_at(struct grid *grid, struct grid_place place);

/* Whether it is all printable ASCII, which needs no escapes and is as wide as it is long. */
bool grid_cell_is_plain(struct grid_cell cell);

static inline bool grid_repeats(const struct grid *grid, size_t row, size_t column)
{
    return grid->source.repeats && grid->source.repeats(grid->source.context, row, column);
}

/* The width of all its parts. */
static inline size_t grid_column_width(const struct grid_column *column)
{
    return column->width * column->parts;
}
