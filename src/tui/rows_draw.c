/* Draws the view of a table's rows. */
#include "base/io/escape.h"
#include "symbols/demangle.h"
#include "tui/state.h"

enum { LEAST_LAST_WIDTH = 28, LEAST_KEY_WIDTH = 7 };

/* On a narrow screen the keys before the last give way, so that it can be read. */
static int key_room(const struct grid *grid)
{
    int room = COLS - LEAST_LAST_WIDTH, keys = 0;
    FOR_EACH (column, &grid->columns) {
        keys += column->kind == COLUMN_KEY;
        room -= column->kind == COLUMN_KEY ? 0 : (int)(column->width * column->cells) + 1;
    }
    room = room / MAX(keys - 1, 1) - 2;
    return room < LEAST_KEY_WIDTH ? 0 : MIN(room, LEAST_LAST_WIDTH);
}

static int draw_right(int y, int x, size_t width, enum look look, const char *text)
{
    SCOPED(output) padded = {0};
    output_padded(&padded, text, (int)width);
    return screen_text(y, x, (int)width, look, output_peek(&padded));
}

/* Where it does not fit, it loses the arguments of its templates first, unless the user is scrolling through
 * it. */
static int draw_name(const struct browser *browser, int y, int x, enum look look, const char *name)
{
    size_t shift = browser->rows.scroller.shift;
    AUTO_FREE char *shorter = name_shortened(name, shift ? SIZE_MAX : (size_t)MAX(COLS - x, 0));
    return screen_text(y, x, COLS, look, text_shifted(shorter, shift));
}

/* Without a row it draws the headings. */
static void draw_row(struct browser *browser, int y, const struct row *row, enum look fixed)
{
    struct rows_view *view = &browser->rows;
    const struct call_node *tree = row ? map_find(&view->trees, (u32)view->current, row->id) : NULL;
    int room = key_room(&view->grid), x = screen_text(y, 0, 1, fixed,
                                                      !row || !view->stacks.count ? " "
                                                      : tree && tree->is_open     ? "-"
                                                                                  : "+");
    FOR_EACH (column, &view->grid.columns) {
        bool is_last = column == vector_last(&view->grid.columns);
        if (column->kind == COLUMN_KEY) {
            const char *text = row ? grid_cell(&view->grid, column, row, 0) : column->heading;
            int width = is_last ? COLS : MIN((int)column->width, room);
            if (is_last)
                draw_name(browser, y, x + 1, fixed, text);
            else
                screen_text(y, x + 1, width, fixed, text);
            x += width ? width + 2 : 0;
            continue;
        }
        for (size_t i = 0; row && i < column->cells; i++) {
            bool is_share = column->kind < COLUMN_SAMPLES;
            enum look own = is_share ? look_of_percent(grid_percent(&view->grid, column, row, i))
                            : column->kind != COLUMN_METRICS           ? LOOK_PLAIN
                            : row_metrics(row)[column->index].withheld ? LOOK_QUIET
                                                                       : LOOK_METRIC;
            draw_right(y, x + (int)(i * column->width), column->width, fixed ? fixed : own,
                       grid_cell(&view->grid, column, row, i));
        }
        if (!row)
            draw_right(y, x, column->width * column->cells, fixed, column->heading);
        x += (int)(column->width * column->cells) + 1;
    }
}

static void draw_node(struct browser *browser, int y, const struct shown_line *line, enum look fixed)
{
    const struct table *table = current_table(browser);
    const struct call_node *node = line->node;
    const struct function *function = code_function(table->code, node->function);
    int x = 3 + MIN(2 * (int)line->depth, COLS / 3);
    x += screen_text(y, x, 2, fixed, !call_node_has_children(node) ? "  " : node->is_open ? "- " : "+ ");
    for (size_t i = 0; i < table->events.count; i++) {
        double percent = table_percent(table, i, node->weights[i]);
        AUTO_FREE char *text =
            browser->shown_number == COLUMN_OVERHEAD
                ? text_format("%6.2f%% ", percent)
                : text_format("%*llu ", browser->shown_number == COLUMN_SAMPLES ? 7 : 12,
                              browser->shown_number == COLUMN_SAMPLES ? node->weights[i].samples
                                                                      : node->weights[i].period);
        x += screen_text(y, x, COLS, fixed ? fixed : look_of_percent(percent), text);
    }
    x += draw_name(browser, y, x, fixed, function->name);
    screen_text(y, x, COLS, fixed ? fixed : LOOK_QUIET,
                function->kind == FUNCTION_INLINED ? " (inlined)" : "");
}

static void draw_title(struct browser *browser)
{
    const struct rows_view *view = &browser->rows;
    const struct table *table = current_table(browser);
    SCOPED(output) title = {0};
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++) {
        output_format(&title, i == table->ordering.member && table->events.count > 1 ? " [%s]" : " %s",
                      table_event(table, i)->name);
        samples += table->totals[i].samples;
    }
    if (view->tables.count > 1)
        output_format(&title, " (%zu of %zu)", view->current + 1, view->tables.count);
    FOR_EACH (zoom, &view->zooms)
        output_format(&title, " | %s: %s", zoom->dimension->name, zoom->label);
    if (view->filter)
        output_format(&title, " | /%s", view->filter);
    if (view->stacks.count)
        output_text(&title, view->direction == TOWARDS_CALLERS ? " | callers" : " | callees");
    output_format(&title, " | %s samples, %s lost | %s", group_digits(samples).text,
                  group_digits(sample_counts_lost(profile_sample_counts(browser->profile))).text,
                  browser->settings.title);
    screen_bar(0, LOOK_BAR, output_peek(&title));
}

void rows_draw(struct browser *browser)
{
    struct rows_view *view = &browser->rows;
    scroller_settle(&view->scroller, view->shown.count, list_height());
    draw_title(browser);
    screen_bar(1, LOOK_HEADING, "");
    draw_row(browser, 1, NULL, LOOK_HEADING);
    for (size_t i = view->scroller.top; i < MIN(view->shown.count, view->scroller.top + list_height()); i++) {
        int y = 2 + (int)(i - view->scroller.top);
        enum look fixed = i == view->scroller.cursor ? LOOK_SELECTED : LOOK_PLAIN;
        screen_bar(y, fixed, "");
        if (view->shown.items[i].node)
            draw_node(browser, y, &view->shown.items[i], fixed);
        else
            draw_row(browser, y, view->shown.items[i].row, fixed);
    }
    if (!view->shown.count)
        screen_text(3, 2, COLS, LOOK_QUIET,
                    view->filter ? "Nothing matches. Esc clears the search." : "No samples.");
}
