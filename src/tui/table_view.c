#include "tui/table_view.h"

#include "render/report/columns.h"
#include "tui/grid_draw.h"

enum { FITTED_ROWS = 200 };

/* A row of the table, or a node of its call tree. */
struct shown_line {
    const struct row *row;
    struct call_node *node; /* or NULL */
    u32 depth;
};

/* A text is kept as such, since its number may be another in the next profile. */
struct zoom {
    const struct dimension *dimension;
    u64 number;
    char *text; /* NULL for a dimension of numbers */
    char *label;
};

struct table_view {
    const char *title;
    const struct table_settings *given_settings;
    const struct report_layout *layout;
    const struct profile *profile;

    /* What the user has chosen. */
    struct table_settings settings;
    size_t current;
    enum column_kind number;
    enum tree_direction direction;
    VECTOR(struct zoom) zooms;
    char *search;
    struct scroller scroller;

    /* What follows from that. */
    struct weighted_stacks stacks;
    struct table_list tables;
    MAP(struct call_node) trees; /* by the table and the id of the row */
    struct report_columns columns;
    VECTOR(struct shown_line) shown;
};

const struct table_list *table_view_tables(const struct table_view *view)
{
    return &view->tables;
}

struct table *table_view_current(const struct table_view *view)
{
    return &view->tables.items[view->current];
}

bool table_view_has_stacks(const struct table_view *view)
{
    return view->stacks.count > 0;
}

/* Call trees. */

bool table_view_has_open_tree(const struct table_view *view)
{
    FOR_EACH (tree, &view->trees)
        if (tree->is_open)
            return true;
    return false;
}

/* NULL unless the row is open. */
static struct call_node *open_tree_of(const struct table_view *view, const struct row *row)
{
    struct call_node *tree = map_find(&view->trees, (u32)view->current, row->id);
    return tree && tree->is_open ? tree : NULL;
}

static void drop_trees(struct table_view *view)
{
    FOR_EACH (tree, &view->trees)
        call_node_deinit(tree);
    map_deinit(&view->trees);
}

/* A tree starts with the row's own function, which needs no line of its own. */
static struct call_node *below_row(struct call_node *tree, struct table *table)
{
    call_node_expand(tree, table);
    return tree->children.count == 1 ? tree->children.items : tree;
}

/* Opens the chain below a node for as long as it does not fork; or through every fork, by the hottest way. */
static void open_chain(struct call_node *node, struct table *table, bool follows_hottest)
{
    for (;;) {
        call_node_expand(node, table);
        bool forks = node->children.count > 1;
        if (!node->children.count || (forks && !follows_hottest))
            return;
        node = &node->children.items[0];
        node->is_open = true;
    }
}

/* The lines. */

/* A chain that does not fork is not indented. */
static void list_nodes(struct table_view *view, const struct row *row, struct call_node *node, u32 depth)
{
    call_node_expand(node, table_view_current(view));
    FOR_EACH (child, &node->children) {
        vector_push(&view->shown, (struct shown_line){row, child, depth});
        bool is_in_chain = node->children.count == 1 && child->children.count == 1;
        if (child->is_open)
            list_nodes(view, row, child, is_in_chain ? depth : depth + 1);
    }
}

static bool row_holds(const struct table *table, const struct row *row, const char *text)
{
    for (size_t i = 0; i < table->settings->keys.count; i++)
        if (table_dimension(table, i)->form == VALUE_TEXT && strcasestr(table_text(table, row, i), text))
            return true;
    return false;
}

static bool shows_row(const struct table_view *view, const struct row *row)
{
    const struct table *table = table_view_current(view);
    size_t place = (size_t)(row - table->rows.items);
    if (view->layout->row_limit && place >= view->layout->row_limit)
        return false;
    if (table_row_percent(table, row) < view->layout->percent_limit)
        return false;
    return !view->search || row_holds(table, row, view->search);
}

static void list_lines(struct table_view *view)
{
    struct table *table = table_view_current(view);
    view->shown.count = 0;
    FOR_EACH (row, &table->rows) {
        if (!shows_row(view, row))
            continue;
        vector_push(&view->shown, (struct shown_line){.row = row});
        struct call_node *tree = open_tree_of(view, row);
        if (tree)
            list_nodes(view, row, below_row(tree, table), 0);
    }
}

static void lay_out(struct table_view *view)
{
    SCOPED(report_layout) layout = {.is_tight = true};
    vector_assign(&layout.columns, &view->layout->columns);
    FOR_EACH (column, &layout.columns)
        if (column->kind == COLUMN_OVERHEAD)
            column->kind = view->number;
    const struct table *table = table_view_current(view);
    report_columns_deinit(&view->columns);
    report_columns_init(&view->columns, table, &layout, table->rows.items, table->rows.count, FITTED_ROWS);
    list_lines(view);
}

/* Zooming. */

static bool zoom_admits(const struct zoom *zoom, const struct profile *profile, struct subject subject)
{
    u64 value = profile_value(profile, zoom->dimension, subject);
    if (!zoom->text)
        return value == zoom->number;
    return text_equal(dimension_text(zoom->dimension, profile_value_names(profile), value), zoom->text);
}

static bool admits_when_zoomed(const void *context, const struct profile *profile, struct subject subject)
{
    const struct table_view *view = context;
    const struct table_settings *given = view->given_settings;
    FOR_EACH (zoom, &view->zooms)
        if (!zoom_admits(zoom, profile, subject))
            return false;
    return !given->admits || given->admits(given->context, profile, subject);
}

static void remake_tables(struct table_view *view)
{
    drop_trees(view);
    table_list_deinit(&view->tables);
    if (view->zooms.count) {
        view->settings.admits = admits_when_zoomed;
        view->settings.context = view;
    } else {
        view->settings.admits = view->given_settings->admits;
        view->settings.context = view->given_settings->context;
    }
    table_list_init(&view->tables, view->profile, &view->stacks, &view->settings);
    lay_out(view);
}

static void push_zoom(struct table_view *view, const struct dimension *dimension, u64 value)
{
    const struct value_names *names = profile_value_names(view->profile);
    SCOPED(output) label = {0};
    dimension_write_label(dimension, names, value, &label);
    struct zoom zoom = {dimension, value, .label = output_take(&label)};
    if (dimension->form == VALUE_TEXT)
        zoom.text = text_copy(dimension_text(dimension, names, value));
    vector_push(&view->zooms, zoom);
}

static void pop_zoom(struct table_view *view)
{
    struct zoom *zoom = vector_last(&view->zooms);
    free(zoom->text);
    free(zoom->label);
    view->zooms.count--;
}

/* Zooming in twice on one dimension zooms out again. */
static void toggle_zoom(struct table_view *view, const struct dimension *dimension, u64 value)
{
    if (view->zooms.count && vector_last(&view->zooms)->dimension == dimension)
        pop_zoom(view);
    else
        push_zoom(view, dimension, value);
    view->scroller.cursor = 0;
    remake_tables(view);
}

static struct reply zoom_to_thread(struct table_view *view, const struct row *row)
{
    const struct sort_key_list *keys = &view->settings.keys;
    u32 key = sort_key_list_find(keys, dimension_of(DIMENSION_TID));
    if (key == NO_ID)
        key = sort_key_list_find(keys, dimension_of(DIMENSION_COMM));
    if (key == NO_ID)
        return (struct reply){.status = "Sort by comm or tid to zoom to a thread."};
    toggle_zoom(view, keys->items[key].dimension, row->values[key]);
    return (struct reply){0};
}

static struct reply zoom_to_binary(struct table_view *view, const struct row *row)
{
    if (row->frame == NO_ID)
        return (struct reply){.status = "These rows have no binary."};
    const struct dimension *dso = dimension_of(DIMENSION_DSO);
    toggle_zoom(view, dso, dso->of_frame(profile_code(view->profile), row->frame));
    return (struct reply){0};
}

/* What the browser asks for. */

struct table_view *table_view_create(const char *title, const struct table_settings *settings,
                                     const struct report_layout *layout)
{
    struct table_view *view = NEW(struct table_view);
    view->title = title;
    view->given_settings = settings;
    view->layout = layout;
    view->settings = *settings;
    view->number = COLUMN_OVERHEAD;
    view->direction = layout->graph.direction == TOWARDS_CALLERS ? TOWARDS_CALLERS : TOWARDS_CALLEES;
    return view;
}

void table_view_destroy(struct table_view *view)
{
    drop_trees(view);
    report_columns_deinit(&view->columns);
    table_list_deinit(&view->tables);
    weighted_stacks_deinit(&view->stacks);
    while (view->zooms.count)
        pop_zoom(view);
    vector_deinit(&view->zooms);
    vector_deinit(&view->shown);
    free(view->search);
    free(view);
}

void table_view_select(struct table_view *view, size_t table)
{
    view->current = table;
    lay_out(view);
}

static size_t first_table_with_rows(const struct table_list *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        if (tables->items[i].rows.count)
            return i;
    return 0;
}

void table_view_show(struct table_view *view, const struct profile *profile)
{
    bool is_first = !view->profile;
    view->profile = profile;
    weighted_stacks_deinit(&view->stacks);
    weighted_stacks_init(&view->stacks, profile);
    remake_tables(view);
    if (is_first)
        table_view_select(view, first_table_with_rows(&view->tables));
}

void table_view_search(struct table_view *view, const char *text)
{
    text_replace(&view->search, text);
    view->scroller.cursor = 0;
    lay_out(view);
}

void table_view_sort(struct table_view *view, u32 member)
{
    view->settings.ordering = (struct ordering){.member = member};
    FOR_EACH (table, &view->tables)
        table_sort(table, view->settings.ordering);
    drop_trees(view);
    view->scroller.cursor = 0;
    lay_out(view);
}

void table_view_show_number(struct table_view *view, enum column_kind number)
{
    view->number = number;
    lay_out(view);
}

/* Keys. */

static void toggle_calls(struct table_view *view, struct shown_line line, bool follows_hottest)
{
    struct table *table = table_view_current(view);
    struct call_node *node = line.node;
    if (!node)
        node = map_entry(&view->trees, (u32)view->current, line.row->id);
    if (!node->weights)
        call_trees_init(node, table, line.row, 1, view->direction);
    node->is_open = follows_hottest || !node->is_open;
    open_chain(line.node ? node : below_row(node, table), table, follows_hottest);
    list_lines(view);
}

/* NO_ID in a profile without code. */
static u32 function_of_line(const struct table_view *view, struct shown_line line)
{
    if (line.node)
        return line.node->function;
    if (line.row->frame == NO_ID)
        return NO_ID;
    return code_frame(profile_code(view->profile), line.row->frame).function;
}

/* The keys that act on the line under the cursor. */
static struct reply take_line_key(struct table_view *view, int key)
{
    scroller_settle(&view->scroller, view->shown.count);
    if (!view->shown.count)
        return (struct reply){.kind = REPLY_UNKNOWN_KEY};
    struct shown_line line = view->shown.items[view->scroller.cursor];
    bool enters = key == '\n' || key == KEY_RIGHT;
    bool opens_calls = enters || key == '+' || key == 'e' || key == 'E';
    if (opens_calls && table_view_has_stacks(view)) {
        toggle_calls(view, line, key == 'E');
        return (struct reply){0};
    }
    if (enters || key == 'a')
        return (struct reply){REPLY_SHOW_CODE, .function = function_of_line(view, line)};
    if (key == 't')
        return zoom_to_thread(view, line.row);
    if (key == 'd')
        return zoom_to_binary(view, line.row);
    if (key == 'w')
        return (struct reply){REPLY_EXPLAIN_METRICS, .estimates = line.node ? NULL : row_metrics(line.row)};
    return (struct reply){.kind = REPLY_UNKNOWN_KEY};
}

/* A cursor on a node goes up to that node's row. */
static void close_all_calls(struct table_view *view)
{
    struct scroller *scroller = &view->scroller;
    while (scroller->cursor < view->shown.count && view->shown.items[scroller->cursor].node)
        scroller->cursor--;
    drop_trees(view);
    lay_out(view);
}

static void go_back(struct table_view *view)
{
    if (view->search) {
        text_replace(&view->search, NULL);
        lay_out(view);
    } else if (view->zooms.count) {
        pop_zoom(view);
        remake_tables(view);
    } else {
        close_all_calls(view);
    }
}

struct reply table_view_take_key(struct table_view *view, int key)
{
    if (scroller_move(&view->scroller, key, view->shown.count))
        return (struct reply){0};
    size_t table_count = view->tables.count;
    switch (key) {
    case KEY_ESCAPE:
    case KEY_LEFT:
        go_back(view);
        break;
    case '\t':
        table_view_select(view, (view->current + 1) % table_count);
        break;
    case KEY_BTAB:
        table_view_select(view, (view->current + table_count - 1) % table_count);
        break;
    case 'r':
        view->direction = view->direction == TOWARDS_CALLERS ? TOWARDS_CALLEES : TOWARDS_CALLERS;
        close_all_calls(view);
        break;
    case 'C':
        close_all_calls(view);
        break;
    default:
        return take_line_key(view, key);
    }
    return (struct reply){0};
}

/* Drawing. */

static enum look look_unless_selected(enum look look, bool is_selected)
{
    return is_selected ? LOOK_SELECTED : look;
}

static const char *row_mark(const struct table_view *view, const struct row *row)
{
    if (!table_view_has_stacks(view))
        return " ";
    return open_tree_of(view, row) ? "-" : "+";
}

static void draw_row(struct table_view *view, const struct row *row, int y, bool is_selected)
{
    screen_text(y, 0, 1, look_unless_selected(LOOK_PLAIN, is_selected), row_mark(view, row));
    size_t place = (size_t)(row - view->columns.rows);
    grid_draw_row(&view->columns.grid, place, y, is_selected, &view->scroller);
}

static const char *fold_mark(const struct call_node *node)
{
    if (!call_node_has_children(node))
        return "  ";
    return node->is_open ? "- " : "+ ";
}

/* The caller frees it. */
static char *node_number_text(enum column_kind number, struct weight weight, double percent)
{
    if (number == COLUMN_SAMPLES)
        return text_format("%7llu ", weight.samples);
    if (number == COLUMN_PERIOD)
        return text_format("%12llu ", weight.period);
    return text_format("%6.2f%% ", percent);
}

static void draw_node(const struct table_view *view, const struct shown_line *line, int y, bool is_selected)
{
    enum { LEAST_INDENT = 3, INDENT_STEP = 2 };
    const struct table *table = table_view_current(view);
    const struct call_node *node = line->node;
    enum look plain = look_unless_selected(LOOK_PLAIN, is_selected);
    int x = LEAST_INDENT + MIN(INDENT_STEP * (int)line->depth, COLS / 3);
    x += screen_text(y, x, COLS, plain, fold_mark(node));
    for (size_t i = 0; i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        double percent = table_percent(table, member, node->weights[member]);
        enum look heat = look_of_tone(tone_of_percent(percent));
        AUTO_FREE char *text = node_number_text(view->number, node->weights[member], percent);
        x += screen_text(y, x, COLS, look_unless_selected(heat, is_selected), text);
    }
    const struct function *function = code_function(table->code, node->function);
    x += grid_draw_name(y, x, plain, function->name, &view->scroller);
    if (function->kind == FUNCTION_INLINED)
        screen_text(y, x, COLS, look_unless_selected(LOOK_QUIET, is_selected), " (inlined)");
}

static void draw_line(struct table_view *view, size_t index)
{
    const struct shown_line *line = &view->shown.items[index];
    int y = scroller_y_of(&view->scroller, index);
    bool is_selected = index == view->scroller.cursor;
    screen_bar(y, look_unless_selected(LOOK_PLAIN, is_selected), "");
    if (line->node)
        draw_node(view, line, y, is_selected);
    else
        draw_row(view, line->row, y, is_selected);
}

static void draw_title(const struct table_view *view)
{
    const struct table *table = table_view_current(view);
    SCOPED(output) title = {0};
    for (size_t i = 0; i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        bool is_marked = member == table->ordering.member && table->events.count > 1;
        output_format(&title, is_marked ? " [%s]" : " %s", table_event(table, member)->name);
    }
    if (view->tables.count > 1)
        output_format(&title, " (%zu of %zu)", view->current + 1, view->tables.count);
    FOR_EACH (zoom, &view->zooms)
        output_format(&title, " | %s: %s", zoom->dimension->name, zoom->label);
    if (view->search)
        output_format(&title, " | /%s", view->search);
    if (table_view_has_stacks(view))
        output_text(&title, view->direction == TOWARDS_CALLERS ? " | callers" : " | callees");
    u64 lost = sample_counts_lost(profile_sample_counts(view->profile));
    output_format(&title, " | %s samples, %s lost | %s", group_digits(table_sample_count(table)).text,
                  group_digits(lost).text, view->title);
    screen_bar(TITLE_Y, LOOK_BAR, output_peek(&title));
}

void table_view_draw(struct table_view *view)
{
    scroller_settle(&view->scroller, view->shown.count);
    draw_title(view);
    grid_draw_headings(&view->columns.grid, &view->scroller);
    size_t end = scroller_end(&view->scroller, view->shown.count);
    for (size_t line = view->scroller.top; line < end; line++)
        draw_line(view, line);
    if (!view->shown.count) {
        const char *reason = view->search ? "Nothing matches. Esc clears the search." : "No samples.";
        screen_text(WINDOW_Y + 1, 2, COLS, LOOK_QUIET, reason);
    }
}
