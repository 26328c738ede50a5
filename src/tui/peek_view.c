#include "tui/peek_view.h"

#include "render/report/columns.h"
#include "tui/grid_draw.h"
#include "tui/table_title.h"
#include "views/table/build.h"
#include "views/table/order.h"
#include "views/table/peek.h"

enum { BINARY_KEY, FUNCTION_KEY };

/* A function that the user has walked to, and where the cursor was when they walked on. */
struct visit {
    u32 function;
    struct scroller scroller;
};

struct peek_view {
    struct table_settings settings;
    struct table table;
    enum column_kind number;
    VECTOR(struct visit) visits; /* the last is shown */

    struct peek peek;
    struct report_columns columns;
};

static struct scroller *scroller_of(struct peek_view *view)
{
    return &vector_last(&view->visits)->scroller;
}

static void lay_out(struct peek_view *view)
{
    SCOPED(id_list) functions = {0};
    vector_push(&functions, vector_last(&view->visits)->function);
    peek_deinit(&view->peek);
    peek_init(&view->peek, &view->table, &functions);

    SCOPED(report_layout) layout = {.shape = SHAPE_PEEK, .is_tight = true};
    const enum column_kind numbers[] = {COLUMN_CHILDREN, view->number, COLUMN_METRICS};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        vector_push(&layout.columns, (struct column){.kind = numbers[i]});
    vector_push(&layout.columns, (struct column){COLUMN_KEY, .key = BINARY_KEY});
    vector_push(&layout.columns, (struct column){COLUMN_KEY, .key = FUNCTION_KEY});
    report_columns_deinit(&view->columns);
    report_columns_init(&view->columns, &view->table, &layout, &view->peek.outline,
                        view->peek.outline.rows.count);
}

/* The cursor starts on the function itself. */
static void visit(struct peek_view *view, u32 function)
{
    vector_push(&view->visits, (struct visit){.function = function});
    lay_out(view);
    const struct outline *outline = &view->peek.outline;
    for (size_t i = 0; i < outline->places.count; i++)
        if (outline->places.items[i].role == ROLE_FUNCTION)
            scroller_jump(scroller_of(view), i);
}

struct peek_view *peek_view_create(const struct table *table, u32 function, enum column_kind number)
{
    struct peek_view *view = NEW(struct peek_view);
    view->number = number;
    view->settings = *table->settings;
    view->settings.with_children = true;
    view->settings.name_part = NULL;
    view->settings.least_samples = 0;
    if (!table->settings->with_children)
        view->settings.ordering = (struct ordering){.member = table->ordering.member};
    view->settings.keys.count = 0;
    sort_key_list_add(&view->settings.keys, dimension_of(DIMENSION_DSO));
    sort_key_list_add(&view->settings.keys, dimension_of(DIMENSION_SYMBOL));
    table_init_like(&view->table, table, &view->settings);
    visit(view, function);
    if (view->peek.outline.rows.count)
        return view;
    peek_view_destroy(view);
    return NULL;
}

void peek_view_destroy(struct peek_view *view)
{
    report_columns_deinit(&view->columns);
    peek_deinit(&view->peek);
    table_deinit(&view->table);
    vector_deinit(&view->visits);
    free(view);
}

void peek_view_sort(struct peek_view *view, u32 member)
{
    table_sort(&view->table, (struct ordering){view->table.ordering.kind, .member = member});
    lay_out(view);
}

void peek_view_show_number(struct peek_view *view, enum column_kind number)
{
    view->number = number;
    lay_out(view);
}

struct reply peek_view_search(struct peek_view *view, const char *text)
{
    const struct outline *outline = &view->peek.outline;
    struct scroller *scroller = scroller_of(view);
    for (size_t step = 1; step <= outline->rows.count; step++) {
        size_t row = (scroller->cursor + step) % outline->rows.count;
        if (strcasestr(table_text(&view->table, &outline->rows.items[row], FUNCTION_KEY), text)) {
            scroller_jump(scroller, row);
            return (struct reply){0};
        }
    }
    return (struct reply){.status = "Nothing matches."};
}

static struct reply go_back(struct peek_view *view)
{
    if (view->visits.count == 1)
        return (struct reply){.kind = REPLY_CLOSE};
    view->visits.count--;
    lay_out(view);
    return (struct reply){0};
}

struct reply peek_view_take_key(struct peek_view *view, int key)
{
    const struct outline *outline = &view->peek.outline;
    if (scroller_move(scroller_of(view), key, outline->rows.count))
        return (struct reply){0};
    const struct row *row = &outline->rows.items[scroller_of(view)->cursor];
    u32 function = (u32)row->values[FUNCTION_KEY];
    switch (key) {
    case '\n':
    case KEY_RIGHT:
    case 'c':
        if (function != vector_last(&view->visits)->function)
            visit(view, function);
        return (struct reply){0};
    case 's':
        table_sort(&view->table, ordering_turned(view->table.ordering));
        lay_out(view);
        return (struct reply){0};
    case 'a':
        return (struct reply){REPLY_SHOW_CODE, .function = function};
    case 'w':
        return (struct reply){REPLY_EXPLAIN_METRICS, .estimates = row_metrics(row)};
    case KEY_ESCAPE:
    case KEY_LEFT:
        return go_back(view);
    case 'q':
        return (struct reply){.kind = REPLY_CLOSE};
    default:
        return (struct reply){.kind = REPLY_UNKNOWN_KEY};
    }
}

void peek_view_draw(struct peek_view *view)
{
    SCOPED(output) title = {0};
    table_title_write(&view->table, &title);
    output_format(&title, " | callers and callees of %s",
                  code_function(view->table.code, vector_last(&view->visits)->function)->name);
    screen_bar(TITLE_Y, LOOK_BAR, output_peek(&title));

    struct scroller *scroller = scroller_of(view);
    size_t count = view->peek.outline.rows.count;
    scroller_settle(scroller, count);
    grid_draw_headings(&view->columns.grid, scroller);
    for (size_t row = scroller->top; row < scroller_end(scroller, count); row++) {
        int y = scroller_y_of(scroller, row);
        bool is_selected = row == scroller->cursor;
        screen_bar(y, is_selected ? LOOK_SELECTED : LOOK_PLAIN, "");
        grid_draw_row(&view->columns.grid, row, y, is_selected, scroller);
    }
}
