#include "tui/table_view.h"

#include "render/report/columns.h"
#include "tui/grid_draw.h"
#include "tui/table_title.h"
#include "views/table/build.h"
#include "views/table/hierarchy.h"
#include "views/table/order.h"

enum { FITTED_ROWS = 200 };

/* A row of the table, or a node of its call tree. */
struct shown_line {
    size_t row;             /* in the outline */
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
    struct hierarchy hierarchy; /* of the current table, if the layout asks; or else `flat` has its rows */
    struct outline flat;
    struct report_columns columns;
    VECTOR(struct shown_line) shown;

    /* By the table and fold_key. For a row that has parts, it only says whether the row is open. */
    MAP(struct call_node) trees;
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

static const struct outline *outline_of(const struct table_view *view)
{
    return view->layout->shape == SHAPE_HIERARCHY ? &view->hierarchy.outline : &view->flat;
}

static const struct row *row_at(const struct table_view *view, size_t row)
{
    return &outline_of(view)->rows.items[row];
}

static const struct row_place *place_at(const struct table_view *view, size_t row)
{
    return &outline_of(view)->places.items[row];
}

/* NO_ID unless the row has a value for that dimension. */
static u32 key_of_row(const struct table_view *view, size_t row, enum dimension_id dimension)
{
    u32 key = sort_key_list_find(&view->settings.keys, dimension_of(dimension));
    return key < place_at(view, row)->key_end ? key : NO_ID;
}

/* Call trees. */

static u64 fold_key(const struct table_view *view, size_t row)
{
    return (u64)place_at(view, row)->level << 32 | row_at(view, row)->id;
}

bool table_view_has_open_tree(const struct table_view *view)
{
    FOR_EACH (tree, &view->trees)
        if (tree->is_open)
            return true;
    return false;
}

/* NULL unless the row is open. */
static struct call_node *open_tree_of(const struct table_view *view, size_t row)
{
    struct call_node *tree = map_find(&view->trees, (u32)view->current, fold_key(view, row));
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
static void list_nodes(struct table_view *view, size_t row, struct call_node *node, u32 depth)
{
    call_node_expand(node, table_view_current(view));
    FOR_EACH (child, &node->children) {
        vector_push(&view->shown, (struct shown_line){row, child, depth});
        bool is_in_chain = node->children.count == 1 && child->children.count == 1;
        if (child->is_open)
            list_nodes(view, row, child, is_in_chain ? depth : depth + 1);
    }
}

static bool row_holds(const struct table_view *view, size_t row, const char *text)
{
    const struct table *table = table_view_current(view);
    for (size_t key = 0; key < place_at(view, row)->key_end; key++) {
        bool is_text = table_dimension(table, key)->form == VALUE_TEXT;
        if (is_text && strcasestr(table_text(table, row_at(view, row), key), text))
            return true;
    }
    return false;
}

/* The first row after one that is not among its parts, or theirs. */
static size_t end_of_parts(const struct table_view *view, size_t row)
{
    size_t end = row + 1;
    while (end < outline_of(view)->rows.count && place_at(view, end)->level > place_at(view, row)->level)
        end++;
    return end;
}

static bool shows_row(const struct table_view *view, size_t row)
{
    if (view->layout->row_limit && row >= view->layout->row_limit)
        return false;
    if (table_row_percent(table_view_current(view), row_at(view, row)) < view->layout->percent_limit)
        return false;
    if (!view->search)
        return true;
    size_t end = end_of_parts(view, row);
    for (size_t part = row; part < end; part++)
        if (row_holds(view, part, view->search))
            return true;
    return false;
}

static void list_lines(struct table_view *view)
{
    view->shown.count = 0;
    for (size_t row = 0; row < outline_of(view)->rows.count;) {
        if (!shows_row(view, row)) {
            row = end_of_parts(view, row);
            continue;
        }
        vector_push(&view->shown, (struct shown_line){.row = row});
        struct call_node *tree = open_tree_of(view, row);
        if (tree && !place_at(view, row)->has_parts)
            list_nodes(view, row, below_row(tree, table_view_current(view)), 0);
        row = tree ? row + 1 : end_of_parts(view, row);
    }
}

static void make_outline(struct table_view *view)
{
    const struct table *table = table_view_current(view);
    hierarchy_deinit(&view->hierarchy);
    outline_deinit(&view->flat);
    if (view->layout->shape == SHAPE_HIERARCHY) {
        hierarchy_init(&view->hierarchy, table);
        return;
    }
    FOR_EACH (row, &table->rows)
        outline_add(&view->flat, row, row_place_in(table));
}

static void lay_out(struct table_view *view)
{
    SCOPED(report_layout) layout = {.shape = view->layout->shape,
                                    .widths = view->layout->widths,
                                    .shows_nanoseconds = view->layout->shows_nanoseconds,
                                    .is_tight = true};
    vector_assign(&layout.columns, &view->layout->columns);
    FOR_EACH (column, &layout.columns)
        if (column->kind == COLUMN_OVERHEAD)
            column->kind = view->number;
    make_outline(view);
    report_columns_deinit(&view->columns);
    report_columns_init(&view->columns, table_view_current(view), &layout, outline_of(view), FITTED_ROWS);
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

static struct reply zoom_to_thread(struct table_view *view, size_t row)
{
    u32 key = key_of_row(view, row, DIMENSION_TID);
    if (key == NO_ID)
        key = key_of_row(view, row, DIMENSION_COMM);
    if (key == NO_ID)
        return (struct reply){.status = "Sort by comm or tid to zoom to a thread."};
    toggle_zoom(view, view->settings.keys.items[key].dimension, row_at(view, row)->values[key]);
    return (struct reply){0};
}

/* One of the row's frames; or NO_ID if it has none, or if its parts differ in that dimension. */
static u32 frame_of_row(const struct table_view *view, size_t row, enum dimension_id dimension)
{
    bool is_mixed = place_at(view, row)->has_parts && key_of_row(view, row, dimension) == NO_ID;
    return is_mixed ? NO_ID : row_at(view, row)->frame;
}

static struct reply zoom_to_binary(struct table_view *view, size_t row)
{
    u32 frame = frame_of_row(view, row, DIMENSION_DSO);
    if (frame == NO_ID)
        return (struct reply){.status = "This row covers several binaries. Sort by dso to zoom to one."};
    const struct dimension *dso = dimension_of(DIMENSION_DSO);
    toggle_zoom(view, dso, dso->of_frame(profile_code(view->profile), frame));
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
    hierarchy_deinit(&view->hierarchy);
    outline_deinit(&view->flat);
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

static struct call_node *fold_of(struct table_view *view, size_t row)
{
    return map_entry(&view->trees, (u32)view->current, fold_key(view, row));
}

void table_view_search(struct table_view *view, const char *text)
{
    text_replace(&view->search, text);
    view->scroller.cursor = 0;
    /* In a hierarchy, the way to each match opens. */
    for (size_t row = 0; view->search && row < outline_of(view)->rows.count; row++)
        if (place_at(view, row)->has_parts && shows_row(view, row) && !row_holds(view, row, view->search))
            fold_of(view, row)->is_open = true;
    list_lines(view);
}

static void reorder(struct table_view *view, struct ordering ordering)
{
    view->settings.ordering = ordering;
    FOR_EACH (table, &view->tables)
        table_sort(table, ordering);
    drop_trees(view);
    view->scroller.cursor = 0;
    lay_out(view);
}

void table_view_sort(struct table_view *view, u32 member)
{
    bool is_by_own = view->settings.ordering.kind == ORDER_BY_OWN_PERIOD;
    reorder(view, (struct ordering){is_by_own ? ORDER_BY_OWN_PERIOD : ORDER_BY_PERIOD, .member = member});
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
    struct call_node *node = line.node ? line.node : fold_of(view, line.row);
    if (!node->weights)
        call_trees_init(node, table, row_at(view, line.row), 1, view->direction);
    node->is_open = follows_hottest || !node->is_open;
    open_chain(line.node ? node : below_row(node, table), table, follows_hottest);
    list_lines(view);
}

/* The hottest part of a row is the next row. */
static void toggle_parts(struct table_view *view, size_t row, bool follows_hottest)
{
    struct call_node *fold = fold_of(view, row);
    fold->is_open = follows_hottest || !fold->is_open;
    for (size_t part = row + 1; follows_hottest && place_at(view, part)->has_parts; part++)
        fold_of(view, part)->is_open = true;
    list_lines(view);
}

/* NO_ID in a profile without code. */
static u32 function_of_line(const struct table_view *view, struct shown_line line)
{
    if (line.node)
        return line.node->function;
    u32 frame = frame_of_row(view, line.row, DIMENSION_SYMBOL);
    return frame == NO_ID ? NO_ID : code_frame(profile_code(view->profile), frame).function;
}

/* The keys that act on the line under the cursor. */
static struct reply take_line_key(struct table_view *view, int key)
{
    scroller_settle(&view->scroller, view->shown.count);
    if (!view->shown.count)
        return (struct reply){.kind = REPLY_UNKNOWN_KEY};
    struct shown_line line = view->shown.items[view->scroller.cursor];
    bool enters = key == '\n' || key == KEY_RIGHT;
    bool opens = enters || key == '+' || key == 'e' || key == 'E';
    if (opens && place_at(view, line.row)->has_parts) {
        toggle_parts(view, line.row, key == 'E');
        return (struct reply){0};
    }
    if (opens && table_view_has_stacks(view)) {
        toggle_calls(view, line, key == 'E');
        return (struct reply){0};
    }
    if (enters || key == 'a')
        return (struct reply){REPLY_SHOW_CODE, .function = function_of_line(view, line)};
    if (key == 'c')
        return (struct reply){REPLY_SHOW_PEEK, .function = function_of_line(view, line)};
    if (key == 't')
        return zoom_to_thread(view, line.row);
    if (key == 'd')
        return zoom_to_binary(view, line.row);
    if (key == 'w')
        return (struct reply){REPLY_EXPLAIN_METRICS,
                              .estimates = line.node ? NULL : row_metrics(row_at(view, line.row))};
    return (struct reply){.kind = REPLY_UNKNOWN_KEY};
}

/* The cursor goes up to the row that holds its line. */
static void close_all_calls(struct table_view *view)
{
    struct scroller *scroller = &view->scroller;
    size_t row = scroller->cursor < view->shown.count ? view->shown.items[scroller->cursor].row : 0;
    drop_trees(view);
    list_lines(view);
    scroller->cursor = 0;
    while (scroller->cursor + 1 < view->shown.count && view->shown.items[scroller->cursor + 1].row <= row)
        scroller->cursor++;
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
    case 's':
        if (!view->settings.with_children)
            return (struct reply){
                .status = "These rows have only their own samples. Children need stacks, and --children."};
        reorder(view, ordering_turned(view->settings.ordering));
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

static const char *row_mark(const struct table_view *view, size_t row)
{
    if (!table_view_has_stacks(view) && !place_at(view, row)->has_parts)
        return " ";
    return open_tree_of(view, row) ? "-" : "+";
}

static void draw_row(struct table_view *view, size_t row, int y, bool is_selected)
{
    screen_text(y, 0, 1, look_unless_selected(LOOK_PLAIN, is_selected), row_mark(view, row));
    grid_draw_row(&view->columns.grid, row, y, is_selected, &view->scroller);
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
    const char *place = call_place(table, node->frame);
    if (place) {
        x += screen_text(y, x, COLS, plain, " ");
        x += screen_text(y, x, COLS, plain, place);
    }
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
    table_title_write(table, &title);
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
