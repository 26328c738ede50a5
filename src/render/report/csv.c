/* A report as CSV. There is a line for each row and event, so that all tables have the same columns. */
#include "base/threads/pieces.h"
#include "render/grid/separated.h"
#include "render/report/columns.h"
#include "render/report/report.h"
#include "render/report/shown_rows.h"

enum field_kind {
    FIELD_EVENT,
    FIELD_GROUP,
    FIELD_SETUP,
    FIELD_LEVEL,
    FIELD_SECTION,
    FIELD_ROLE,
    FIELD_SHARE,
    FIELD_KEY,
    FIELD_SAMPLES,
    FIELD_PERIOD,
    FIELD_PERCENT,
    FIELD_METRIC,
    FIELD_METRIC_ERROR,
};

struct field {
    enum field_kind kind;
    size_t key;
    bool is_of_children;
    const char *metric;
};

/* The grid shows one table after another. */
struct csv_report {
    struct grid grid;
    VECTOR(struct field) fields; /* of each column */
    const struct table *table;
    const struct outline *outline;
    struct id_list bounds; /* of the pieces of its rows */
};

static const struct separation commas = {",", SEPARATE_AS_CSV};

static void csv_report_deinit(struct csv_report *csv)
{
    grid_deinit(&csv->grid);
    vector_deinit(&csv->fields);
    id_list_deinit(&csv->bounds);
}

/* Cells. */

static void write_group(const struct table *table, size_t member, struct output *text)
{
    u32 group = event_group_number(profile_events(table->profile), table->events.items[member]);
    if (group != NO_ID)
        output_decimal(text, group, 0);
}

/* Nothing, where the table lacks the metric or the row withholds it. */
static void write_metric(const struct table *table, const struct row *row, const struct field *field,
                         struct output *text)
{
    for (size_t i = 0; i < table->metrics.count; i++) {
        const struct estimate *estimate = &row->metrics[i];
        if (estimate->withheld || !text_equal(table->metrics.items[i].metric->name, field->metric))
            continue;
        if (field->kind == FIELD_METRIC)
            output_format(text, "%.9g", estimate->value);
        else
            output_format(text, "%.3g", estimate->error);
        return;
    }
}

static enum tone write_cell(void *context, struct grid_place place, struct output *text)
{
    const struct csv_report *csv = context;
    const struct table *table = csv->table;
    const struct field *field = &csv->fields.items[place.column];
    size_t index = place.row / table->events.count;
    const struct row *row = &csv->outline->rows.items[index];
    const struct row_place *standing = outline_place(csv->outline, index);
    size_t member = place.row % table->events.count;
    struct weight weight = field->is_of_children ? row->children[member] : row->self[member];
    switch (field->kind) {
    case FIELD_EVENT:
        output_text(text, table_event(table, member)->name);
        break;
    case FIELD_GROUP:
        write_group(table, member, text);
        break;
    case FIELD_SETUP:
        output_decimal(text, table_event(table, member)->setup + 1, 0);
        break;
    case FIELD_LEVEL:
        output_decimal(text, standing->level, 0);
        break;
    case FIELD_SECTION:
        output_decimal(text, standing->section, 0);
        break;
    case FIELD_ROLE:
        output_text(text, row_role_name(standing->role));
        break;
    case FIELD_SHARE:
        output_format(text, "%.4f", peek_percent(row, standing, member));
        break;
    case FIELD_KEY:
        if (field->key < standing->key_end)
            dimension_write_plain(table_dimension(table, field->key), profile_value_names(table->profile),
                                  table_value(table, row, field->key), text);
        break;
    case FIELD_SAMPLES:
        output_decimal(text, weight.samples, 0);
        break;
    case FIELD_PERIOD:
        output_decimal(text, weight.period, 0);
        break;
    case FIELD_PERCENT:
        output_format(text, "%.4f", table_percent(table, member, weight));
        break;
    case FIELD_METRIC:
    case FIELD_METRIC_ERROR:
        write_metric(table, row, field, text);
        break;
    }
    return TONE_PLAIN;
}

/* Columns. */

static void add_field(struct csv_report *csv, const char *heading, enum grid_content content,
                      struct field field)
{
    grid_add_column(&csv->grid, heading, content);
    vector_push(&csv->fields, field);
}

static void add_shape(struct csv_report *csv, const struct report_layout *layout)
{
    if (layout->shape == SHAPE_HIERARCHY)
        add_field(csv, "level", GRID_NUMBERS, (struct field){.kind = FIELD_LEVEL});
    if (layout->shape == SHAPE_PEEK) {
        add_field(csv, "section", GRID_NUMBERS, (struct field){.kind = FIELD_SECTION});
        add_field(csv, "role", GRID_TEXTS, (struct field){.kind = FIELD_ROLE});
        add_field(csv, "share_percent", GRID_NUMBERS, (struct field){.kind = FIELD_SHARE});
    }
}

static void add_keys(struct csv_report *csv, const struct sort_key_list *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        const struct dimension *dimension = keys->items[i].dimension;
        enum grid_content content = dimension->form == VALUE_TEXT ? GRID_TEXTS : GRID_NUMBERS;
        add_field(csv, dimension->name, content, (struct field){FIELD_KEY, .key = i});
    }
}

static void add_weights(struct csv_report *csv, bool with_children)
{
    add_field(csv, "samples", GRID_NUMBERS, (struct field){.kind = FIELD_SAMPLES});
    add_field(csv, "period", GRID_NUMBERS, (struct field){.kind = FIELD_PERIOD});
    add_field(csv, "percent", GRID_NUMBERS, (struct field){.kind = FIELD_PERCENT});
    if (!with_children)
        return;
    add_field(csv, "children_samples", GRID_NUMBERS, (struct field){FIELD_SAMPLES, .is_of_children = true});
    add_field(csv, "children_period", GRID_NUMBERS, (struct field){FIELD_PERIOD, .is_of_children = true});
    add_field(csv, "children_percent", GRID_NUMBERS, (struct field){FIELD_PERCENT, .is_of_children = true});
}

/* Those of every table, each name once. */
static void add_metrics(struct csv_report *csv, const struct table_list *tables)
{
    SCOPED(text_list) added = {0};
    FOR_EACH (table, tables) {
        FOR_EACH (binding, &table->metrics) {
            const char *name = binding->metric->name;
            if (text_list_contains(&added, name))
                continue;
            text_list_add(&added, name);
            AUTO_FREE char *error_heading = text_format("%s_error", name);
            add_field(csv, name, GRID_NUMBERS, (struct field){FIELD_METRIC, .metric = name});
            add_field(csv, error_heading, GRID_NUMBERS, (struct field){FIELD_METRIC_ERROR, .metric = name});
        }
    }
}

static void csv_report_init(struct csv_report *csv, const struct table_list *tables,
                            const struct report_layout *layout)
{
    const struct table_settings *settings = tables->items[0].settings;
    *csv = (struct csv_report){.grid.source = {csv, write_cell, .is_for_any_thread = true}};
    add_field(csv, "event", GRID_TEXTS, (struct field){.kind = FIELD_EVENT});
    add_field(csv, "group", GRID_NUMBERS, (struct field){.kind = FIELD_GROUP});
    if (profile_setups(tables->items[0].profile)->count > 1)
        add_field(csv, "setup", GRID_NUMBERS, (struct field){.kind = FIELD_SETUP});
    add_shape(csv, layout);
    add_keys(csv, &settings->keys);
    add_weights(csv, settings->with_children);
    add_metrics(csv, tables);
}

static void write_piece(void *context, size_t piece, struct output *text)
{
    const struct csv_report *csv = context;
    size_t member_count = csv->table->events.count;
    size_t end = csv->bounds.items[piece + 1] * member_count;
    SCOPED(grid) grid = grid_borrow(&csv->grid);
    for (size_t line = csv->bounds.items[piece] * member_count; line < end; line++)
        grid_write_separated_row(&grid, line, commas, text);
}

void report_write_csv(const struct report *report, struct output *output)
{
    if (!report->tables->count)
        return;
    SCOPED(csv_report) csv;
    csv_report_init(&csv, report->tables, report->layout);
    if (!report->layout->quiet)
        grid_write_separated_headings(&csv.grid, commas, output);
    FOR_EACH (table, report->tables) {
        SCOPED(shown_rows) rows;
        shown_rows_init(&rows, table, report->layout);
        csv.table = table;
        csv.outline = &rows.outline;
        csv.grid.row_count = rows.outline.rows.count * table->events.count;
        csv.bounds.count = 0;
        shown_rows_cut(&rows, &csv.bounds);
        output_parallel_pieces(output, csv.bounds.count - 1, write_piece, &csv);
    }
}
