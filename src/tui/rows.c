/* The view of a table's rows, with their call trees folded under them: what it lists, and its keys. */
#include "tui/state.h"

enum { MEASURED_ROWS = 200 };

static bool zoom_admits(const struct zoom *zoom, const struct profile *profile, struct subject subject)
{
    u64 value = profile_value(profile, zoom->dimension, subject);
    if (!zoom->text)
        return value == zoom->number;
    return text_equal(dimension_text(zoom->dimension, profile_value_names(profile), value), zoom->text);
}

static bool admits(const void *context, const struct profile *profile, struct subject subject)
{
    const struct browser *browser = context;
    const struct table_settings *given = browser->settings.table;
    FOR_EACH (zoom, &browser->rows.zooms)
        if (!zoom_admits(zoom, profile, subject))
            return false;
    return !given->admits || given->admits(given->context, profile, subject);
}

static void zoom_out(struct rows_view *view)
{
    struct zoom *zoom = &view->zooms.items[--view->zooms.count];
    free(zoom->text);
    free(zoom->label);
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
    weighted_stacks_deinit(&view->stacks);
    report_layout_deinit(&view->layout);
    while (view->zooms.count)
        zoom_out(view);
    vector_deinit(&view->zooms);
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
    table_list_init(&view->tables, browser->profile, &view->stacks, &view->settings);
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
        if (table_dimension(table, i)->form == VALUE_TEXT && strcasestr(table_text(table, row, i), filter))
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

/* Zooming in twice on one dimension zooms out again. */
static void toggle_zoom(struct browser *browser, const struct dimension *dimension, u64 value)
{
    struct rows_view *view = &browser->rows;
    if (view->zooms.count && vector_last(&view->zooms)->dimension == dimension) {
        zoom_out(view);
    } else {
        const struct value_names *names = profile_value_names(browser->profile);
        SCOPED(output) label = {0};
        dimension_write_label(dimension, names, value, &label);
        char *text =
            dimension->form == VALUE_TEXT ? text_copy(dimension_text(dimension, names, value)) : NULL;
        vector_push(&view->zooms, (struct zoom){dimension, value, text, output_take(&label)});
    }
    view->scroller.cursor = 0;
    rows_rebuild(browser);
}

static void zoom_to_thread(struct browser *browser, const struct row *row)
{
    const struct sort_key_list *keys = &browser->rows.settings.keys;
    u32 key = sort_key_list_find(keys, dimension_of(DIMENSION_TID));
    if (key == NO_ID)
        key = sort_key_list_find(keys, dimension_of(DIMENSION_COMM));
    if (key == NO_ID)
        browser->status = "Sort by comm or tid to zoom to a thread.";
    else
        toggle_zoom(browser, keys->items[key].dimension, row->values[key]);
}

static void zoom_to_binary(struct browser *browser, const struct row *row)
{
    const struct dimension *dso = dimension_of(DIMENSION_DSO);
    if (row->frame == NO_ID)
        browser->status = "These rows have no binary.";
    else
        toggle_zoom(browser, dso, dso->of_frame(profile_code(browser->profile), row->frame));
}

static void open_code(struct browser *browser, struct shown_line line)
{
    u32 function = NO_ID;
    if (line.node)
        function = line.node->function;
    else if (line.row->frame != NO_ID)
        function = code_frame(profile_code(browser->profile), line.row->frame).function;
    if (function == NO_ID || !code_open_function(browser, function))
        browser->status = "This has no symbol, so there is no code to show.";
}

static bool take_row_key(struct browser *browser, struct shown_line line, int key)
{
    bool opens = key == '\n' || key == KEY_RIGHT || key == '+' || key == 'e' || key == 'E';
    if (opens && browser->rows.stacks.count) {
        toggle_calls(browser, line, key == 'E');
    } else if (key == 'a' || key == '\n' || key == KEY_RIGHT) {
        open_code(browser, line);
    } else if (key == 't') {
        zoom_to_thread(browser, line.row);
    } else if (key == 'd') {
        zoom_to_binary(browser, line.row);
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
        zoom_out(view);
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
