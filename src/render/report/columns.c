#include "render/report/columns.h"

#include "render/bottleneck.h"
#include "render/metric.h"
#include "symbols/demangle.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, TIGHT_WIDTH = 8 };

/* Nothing lines up after the last key, so a long table need not be measured for it. */
enum { ROWS_FITTED_FOR_LAST_KEY = 256 };

struct column_origin {
    enum column_kind kind;
    size_t index; /* of the key, or of the table's metric */
};

static enum tone write_share(const struct table *table, size_t member, struct weight weight,
                             struct output *text)
{
    double percent = table_percent(table, member, weight);
    output_percent(text, percent);
    return tone_of_percent(percent);
}

static enum tone write_metric(const struct table *table, const struct row *row, size_t metric,
                              struct output *text)
{
    estimate_write(text, table->metrics.items[metric].metric, &row_metrics(row)[metric]);
    return metric_tone(table, row_metrics(row), metric);
}

static void shorten_name(struct output *label, size_t length)
{
    AUTO_FREE char *shorter = name_shortened(output_peek(label), length);
    label->size = 0;
    output_text(label, shorter);
}

static enum tone write_cell(void *context, struct grid_place place, struct output *text)
{
    const struct report_columns *columns = context;
    const struct table *table = columns->table;
    const struct row *row = &columns->rows[place.row];
    struct column_origin origin = columns->origins.items[place.column];
    size_t member = table_shown_member(table, place.part);
    switch (origin.kind) {
    case COLUMN_CHILDREN:
        return write_share(table, member, row->children[member], text);
    case COLUMN_OVERHEAD:
        return write_share(table, member, row->self[member], text);
    case COLUMN_METRICS:
        return write_metric(table, row, origin.index, text);
    case COLUMN_BOTTLENECK:
        return bottleneck_write(table, row_metrics(row), text);
    case COLUMN_SAMPLES:
        output_decimal(text, row->self[member].samples, 0);
        break;
    case COLUMN_PERIOD:
        output_decimal(text, row->self[member].period, 0);
        break;
    case COLUMN_KEY:
        dimension_write_label(table_dimension(table, origin.index), profile_value_names(table->profile),
                              table_value(table, row, origin.index), text);
        if (columns->longest_name && table_dimension(table, origin.index) == dimension_of(DIMENSION_SYMBOL))
            shorten_name(text, columns->longest_name);
        break;
    }
    return TONE_PLAIN;
}

static struct grid_column *add_column(struct report_columns *columns, struct column_origin origin,
                                      const char *heading)
{
    vector_push(&columns->origins, origin);
    bool is_text = origin.kind == COLUMN_KEY || origin.kind == COLUMN_BOTTLENECK;
    return grid_add_column(&columns->grid, heading, is_text ? GRID_TEXTS : GRID_NUMBERS);
}

/* The members' numbers stand close together, so each keeps a space before it. */
static void add_weights(struct report_columns *columns, enum column_kind kind, const char *heading,
                        size_t width)
{
    struct grid_column *column = add_column(columns, (struct column_origin){.kind = kind}, heading);
    column->parts = table_shown_count(columns->table);
    column->width = width;
    column->padding = 1;
}

/* `only` is NULL for all that have values. A screen has room for one level of top-down. */
static void add_metrics(struct report_columns *columns, const struct metric *only, bool is_tight)
{
    const struct binding_list *metrics = &columns->table->metrics;
    for (size_t i = 0; i < metrics->count; i++) {
        const struct binding *binding = &metrics->items[i];
        bool has_room = !is_tight || binding->metric->topdown_level <= 1;
        bool is_wanted = only ? only == binding->metric : has_room;
        if (is_wanted && !binding->withheld)
            add_column(columns, (struct column_origin){COLUMN_METRICS, i}, binding->metric->name);
    }
}

/* As in perf, a tracepoint's field has no column in the tables of other events. */
static bool is_field_of_other_events(const struct report_columns *columns, size_t key)
{
    const struct table *table = columns->table;
    const struct dimension *dimension = table_dimension(table, key);
    for (size_t i = 0; i < columns->grid.row_count; i++)
        if (!dimension_lacks_value(dimension, profile_value_names(table->profile),
                                   table_value(table, &columns->rows[i], key)))
            return false;
    return columns->grid.row_count > 0;
}

static void add_key(struct report_columns *columns, size_t key)
{
    const char *heading = columns->table->settings->keys.items[key].heading;
    if (heading && !is_field_of_other_events(columns, key))
        add_column(columns, (struct column_origin){COLUMN_KEY, key}, heading);
}

static const char *own_heading(const struct table *table)
{
    if (table->total_time != NO_ID)
        return "Self: on, off, total";
    if (table->settings->with_children)
        return "Self";
    return profile_settings(table->profile)->weighs_by_wall_time ? "Latency" : "Overhead";
}

static void add_wanted(struct report_columns *columns, const struct column *wanted, bool is_tight)
{
    bool is_of_time = columns->table->total_time != NO_ID;
    switch (wanted->kind) {
    case COLUMN_CHILDREN:
        add_weights(columns, wanted->kind, is_of_time ? "Children: on, off, total" : "Children",
                    PERCENT_WIDTH);
        break;
    case COLUMN_OVERHEAD:
        add_weights(columns, wanted->kind, own_heading(columns->table), PERCENT_WIDTH);
        break;
    case COLUMN_SAMPLES:
        add_weights(columns, wanted->kind, "Samples", COUNT_WIDTH);
        break;
    case COLUMN_PERIOD:
        add_weights(columns, wanted->kind, "Period", COUNT_WIDTH);
        break;
    case COLUMN_METRICS:
        add_metrics(columns, wanted->metric, is_tight);
        break;
    case COLUMN_BOTTLENECK:
        if (columns->table->topdown.count)
            add_column(columns, (struct column_origin){.kind = wanted->kind}, BOTTLENECK_HEADING);
        break;
    case COLUMN_KEY:
        add_key(columns, wanted->key);
        break;
    }
}

static void fit_column(struct report_columns *columns, size_t index, bool is_tight, size_t row_count)
{
    struct grid *grid = &columns->grid;
    struct grid_column *column = &grid->columns.items[index];
    enum column_kind kind = columns->origins.items[index].kind;
    if (kind == COLUMN_CHILDREN || kind == COLUMN_OVERHEAD)
        return; /* every percentage fits */
    if (is_tight && kind != COLUMN_KEY)
        column->width = MIN(column->width, TIGHT_WIDTH);
    if (kind == COLUMN_KEY && column == vector_last(&grid->columns))
        row_count = MIN(row_count, ROWS_FITTED_FOR_LAST_KEY);
    grid_fit_column(grid, index, row_count);
}

void report_columns_init(struct report_columns *columns, const struct table *table,
                         const struct report_layout *layout, const struct row *rows, size_t count,
                         size_t fitted_count)
{
    *columns = (struct report_columns){.table = table, .rows = rows, .longest_name = layout->longest_name};
    columns->grid.row_count = count;
    columns->grid.source = (struct grid_source){columns, write_cell};
    FOR_EACH (wanted, &layout->columns)
        add_wanted(columns, wanted, layout->is_tight);
    for (size_t i = 0; i < columns->origins.count; i++)
        fit_column(columns, i, layout->is_tight, fitted_count);
}

void report_columns_deinit(struct report_columns *columns)
{
    grid_deinit(&columns->grid);
    vector_deinit(&columns->origins);
}
