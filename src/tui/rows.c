/* The view of a table's rows, with their call trees folded under them. */
#include "base/escape.h"
#include "symbols/demangle.h"
#include "tui/state.h"

enum { MEASURED_ROWS = 200, LEAST_LAST_WIDTH = 28, LEAST_KEY_WIDTH = 7 };

static bool admits(const void *context, struct profile *profile, const struct subject *subject)
{
    const struct browser *browser = context;
    const struct table_settings *given = browser->settings.table;
    FOR_EACH (zoom, &browser->rows.zooms)
        if (zoom->key->value_of(profile, subject) != zoom->value)
            return false;
    return !given->admits || given->admits(given->context, profile, subject);
}

static void close_trees(struct rows_view *view)
{
    FOR_EACH (tree, &view->trees)
        call_node_deinit(tree);
    map_deinit(&view->trees);
}

void rows_deinit(struct rows_view *view)
{
    close_trees(view);
    grid_deinit(&view->grid);
    table_list_deinit(&view->tables);
    traces_deinit(&view->traces);
    report_layout_deinit(&view->layout);
    vector_deinit(&view->zooms);
    vector_deinit(&view->entries);
    vector_deinit(&view->shown);
    free(view->filter);
}

void rows_rebuild(struct browser *browser)
{
    struct rows_view *view = &browser->rows;
    close_trees(view);
    table_list_deinit(&view->tables);
    view->settings.admits = view->zooms.count ? admits : browser->settings.table->admits;
    view->settings.context = view->zooms.count ? browser : browser->settings.table->context;
    table_list_init(&view->tables, browser->profile, &view->traces, &view->settings);
    rows_relayout(browser);
}

static void add_nodes(struct browser *browser, const struct row *row, struct call_node *node, u32 depth)
{
    call_node_expand(node, current_table(browser));
    FOR_EACH (child, &node->children) {
        vector_push(&browser->rows.shown, (struct shown_line){row, child, depth});
        if (child->is_open)
            add_nodes(browser, row, child, depth + (node->children.count > 1 || child->children.count != 1));
    }
}

static bool passes_filter(struct table *table, const struct row *row, const char *filter)
{
    const struct sort_key_list *keys = &table->settings->keys;
    for (size_t i = 0; filter && i < keys->count; i++)
        if (keys->items[i]->text_of &&
            strcasestr(keys->items[i]->text_of(table->profile, row->values[i]), filter))
            return true;
    return !filter;
}

/* A tree starts with the row's own function, which needs no line of its own. */
static struct call_node *below_row(struct call_node *tree, struct table *table)
{
    call_node_expand(tree, table);
    return tree->children.count == 1 ? tree->children.items : tree;
}

static void list_lines(struct browser *browser)
{
    struct rows_view *view = &browser->rows;
    struct table *table = current_table(browser);
    u32 limit = browser->settings.layout->row_limit;
    view->shown.count = 0;
    FOR_EACH (row, &table->rows) {
        if (table_row_percent(table, row) < browser->settings.layout->percent_limit ||
            (limit && row >= table->rows.items + limit) || !passes_filter(table, row, view->filter))
            continue;
        vector_push(&view->shown, (struct shown_line){.row = row});
        struct call_node *tree = map_find(&view->trees, (u32)view->current, row->id);
        if (tree && tree->is_open)
            add_nodes(browser, row, below_row(tree, table), 0);
    }
}

void rows_relayout(struct browser *browser)
{
    struct rows_view *view = &browser->rows;
    struct table *table = current_table(browser);
    view->layout.columns.count = 0;
    FOR_EACH (column, &browser->settings.layout->columns) {
        struct column *copy = vector_push(&view->layout.columns, *column);
        copy->kind = column->kind == COLUMN_OVERHEAD ? browser->shown_number : column->kind;
    }
    grid_deinit(&view->grid);
    view->layout.is_tight = true;
    grid_init(&view->grid, table, &view->layout, table->rows.items, MIN(table->rows.count, MEASURED_ROWS));
    list_lines(browser);
}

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
                                                      !row || !view->traces.count ? " "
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
    struct places *places = &browser->profile->places;
    const struct call_node *node = line->node;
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
    x += draw_name(browser, y, x, fixed, places_function_name(places, node->function));
    screen_text(y, x, COLS, fixed ? fixed : LOOK_QUIET,
                places->functions.items[node->function].kind == FUNCTION_INLINED ? " (inlined)" : "");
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
    FOR_EACH (zoom, &view->zooms) {
        output_format(&title, " | %s: ", zoom->key->name);
        sort_key_label(zoom->key, browser->profile, zoom->value, &title);
    }
    if (view->filter)
        output_format(&title, " | /%s", view->filter);
    if (view->traces.count)
        output_text(&title, view->direction == TOWARDS_CALLERS ? " | callers" : " | callees");
    output_format(&title, " | %s samples, %s lost | %s", group_digits(samples).text,
                  group_digits(tally_lost(&browser->profile->replay.tally)).text, browser->settings.title);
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

static void toggle_calls(struct browser *browser, struct shown_line line, bool follows_hottest)
{
    struct rows_view *view = &browser->rows;
    struct table *table = current_table(browser);
    struct call_node *node =
        line.node ? line.node : map_entry(&view->trees, (u32)view->current, line.row->id);
    if (!node->weights)
        call_trees_init(node, table, line.row, 1, view->direction);
    node->is_open = follows_hottest || !node->is_open;
    /* A chain that does not fork opens as a whole. */
    for (node = line.node ? node : below_row(node, table); call_node_expand(node, table),
        node->children.count == 1 || (follows_hottest && node->children.count);
         node->is_open = true)
        node = node->children.items;
    list_lines(browser);
}

static void zoom_in(struct browser *browser, const struct row *row, bool to_thread)
{
    struct rows_view *view = &browser->rows;
    const struct sort_key_list *keys = &view->settings.keys;
    struct zoom zoom = {0};
    for (size_t i = 0; to_thread && i < keys->count; i++)
        if (text_equal(keys->items[i]->name, "tid") ||
            (text_equal(keys->items[i]->name, "comm") && !zoom.key))
            zoom = (struct zoom){keys->items[i], row->values[i]};
    if (!to_thread && row->frame != NO_ID)
        zoom = (struct zoom){
            sort_key_find("dso"),
            sort_key_find("dso")->value_of(browser->profile, &(struct subject){.frame = row->frame})};
    if (!zoom.key) {
        browser->status =
            to_thread ? "Sort by comm or tid to zoom to a thread." : "These rows have no binary.";
        return;
    }
    if (view->zooms.count && vector_last(&view->zooms)->key == zoom.key)
        view->zooms.count--;
    else
        vector_push(&view->zooms, zoom);
    view->scroller.cursor = 0;
    rows_rebuild(browser);
}

static bool take_row_key(struct browser *browser, struct shown_line line, int key)
{
    bool opens = key == '\n' || key == KEY_RIGHT || key == '+' || key == 'e' || key == 'E';
    if (opens && browser->rows.traces.count) {
        toggle_calls(browser, line, key == 'E');
    } else if (key == 'a' || key == '\n' || key == KEY_RIGHT) {
        struct row place = {
            .frame = line.node ? places_frame_of_function(&browser->profile->places, line.node->function)
                               : line.row->frame};
        if (!code_open_row(browser, &place))
            browser->status = "This has no symbol, so there is no code to show.";
    } else if (key == 't' || key == 'd') {
        zoom_in(browser, line.row, key == 't');
    } else if (key == 'w') {
        browser_explain_metrics(browser, line.node ? NULL : row_metrics(line.row));
    } else {
        return false;
    }
    return true;
}

bool rows_take_key(struct browser *browser, int key)
{
    struct rows_view *view = &browser->rows;
    bool goes_back = key == KEY_ESCAPE || key == KEY_LEFT;
    if (scroller_move(&view->scroller, key, view->shown.count, list_height()))
        return true;
    if (goes_back && view->filter) {
        text_replace(&view->filter, NULL);
    } else if (goes_back && view->zooms.count) {
        view->zooms.count--;
        rows_rebuild(browser);
    } else if (key == '\t' || key == KEY_BTAB) {
        view->current = (view->current + (key == '\t' ? 1 : view->tables.count - 1)) % view->tables.count;
    } else if (key == 'r' || key == 'C' || goes_back) {
        view->direction = key != 'r'                           ? view->direction
                          : view->direction == TOWARDS_CALLERS ? TOWARDS_CALLEES
                                                               : TOWARDS_CALLERS;
        while (view->scroller.cursor < view->shown.count && view->shown.items[view->scroller.cursor].node)
            view->scroller.cursor--;
        close_trees(view);
    } else {
        scroller_settle(&view->scroller, view->shown.count, list_height());
        return view->shown.count && take_row_key(browser, view->shown.items[view->scroller.cursor], key);
    }
    rows_relayout(browser);
    return true;
}
