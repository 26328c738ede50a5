#include "tui/grid_draw.h"

#include "base/io/escape.h"
#include "symbols/demangle.h"

enum { MARK_WIDTH = 1, NUMBER_GAP = 1, TEXT_GAP = 2, LEAST_LAST_WIDTH = 28, LEAST_TEXT_WIDTH = 7 };

/* One row of the screen, while it is drawn from left to right. */
struct pen {
    const struct grid *grid;
    const struct scroller *scroller;
    int y;
    int x;
    int text_room; /* for each column of texts but the last */
};

/* On a narrow screen the texts before the last give way, so that the last can be read. */
static int room_for_texts(const struct grid *grid)
{
    int room = COLS - LEAST_LAST_WIDTH;
    int text_columns = 0;
    FOR_EACH (column, &grid->columns) {
        if (column->content == GRID_TEXTS)
            text_columns++;
        else
            room -= (int)grid_column_width(column) + NUMBER_GAP;
    }
    int each = room / MAX(text_columns - 1, 1) - TEXT_GAP;
    return each < LEAST_TEXT_WIDTH ? 0 : MIN(each, LEAST_LAST_WIDTH);
}

/* A name that does not fit loses the arguments of its templates and its outer scopes first, unless the user
 * scrolls through it. */
int grid_draw_name(int y, int x, enum look look, const char *name, const struct scroller *scroller)
{
    size_t room = scroller->shift ? SIZE_MAX : (size_t)MAX(COLS - x, 0);
    AUTO_FREE char *shorter = name_shortened(name, room);
    return screen_text(y, x, COLS, look, scroller_shifted(scroller, shorter));
}

static void draw_text(struct pen *pen, const struct grid_column *column, enum look look, const char *text)
{
    if (column == vector_last(&pen->grid->columns)) {
        grid_draw_name(pen->y, pen->x + 1, look, text, pen->scroller);
        return;
    }
    int width = MIN((int)column->width, pen->text_room);
    if (width == 0)
        return;
    AUTO_FREE char *shorter = name_shortened(text, (size_t)width);
    screen_text(pen->y, pen->x + 1, width, look, shorter);
    pen->x += width + TEXT_GAP;
}

static void draw_number(struct pen *pen, size_t width, enum look look, const char *text)
{
    SCOPED(output) padded = {0};
    output_padded(&padded, text, (int)width);
    screen_text(pen->y, pen->x, (int)width, look, output_peek(&padded));
    pen->x += (int)width;
}

void grid_draw_headings(const struct grid *grid, const struct scroller *scroller)
{
    struct pen pen = {grid, scroller, HEADINGS_Y, MARK_WIDTH, room_for_texts(grid)};
    screen_bar(HEADINGS_Y, LOOK_HEADING, " ");
    FOR_EACH (column, &grid->columns) {
        if (column->content == GRID_TEXTS) {
            draw_text(&pen, column, LOOK_HEADING, column->heading);
        } else {
            draw_number(&pen, grid_column_width(column), LOOK_HEADING, column->heading);
            pen.x += NUMBER_GAP;
        }
    }
}

void grid_draw_row(struct grid *grid, size_t row, int y, bool is_selected, const struct scroller *scroller)
{
    struct pen pen = {grid, scroller, y, MARK_WIDTH, room_for_texts(grid)};
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        for (size_t part = 0; part < column->parts; part++) {
            struct grid_cell cell = grid_cell_at(grid, (struct grid_place){row, i, part});
            enum look look = is_selected ? LOOK_SELECTED : look_of_tone(cell.tone);
            if (column->content == GRID_TEXTS)
                draw_text(&pen, column, look, cell.text);
            else
                draw_number(&pen, column->width, look, cell.text);
        }
        if (column->content == GRID_NUMBERS)
            pen.x += NUMBER_GAP;
    }
}
