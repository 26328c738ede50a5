#include "render/report/columns.h"

#include "base/io/escape.h"
#include "render/bottleneck.h"
#include "render/metric.h"
#include "symbols/demangle.h"
#include "views/table/peek.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, TIGHT_WIDTH = 8, KEY_GAP = 2, TIGHT_LEVEL_INDENT = 2 };

/* Nothing lines up after the last key, so a long table need not be measured for it. */
enum { ROWS_FITTED_FOR_LAST_KEY = 256 };

struct column_origin {
    enum column_kind kind;
    size_t index;        /* of the key, or of the table's metric */
    size_t first_member; /* among those that are shown */
    size_t longest_text; /* beyond which a cell is cut; or 0 */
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

const char *row_role_name(enum row_role role)
{
    static const char *const names[] = {
        [ROLE_ROW] = "", [ROLE_CALLER] = "caller", [ROLE_FUNCTION] = "function", [ROLE_CALLEE] = "callee"};
    return names[role];
}

static void shorten_name(struct output *label, size_t length)
{
    AUTO_FREE char *shorter = name_shortened(output_peek(label), length);
    label->size = 0;
    output_text(label, shorter);
}

/* `label` is empty, and stays so where the key belongs to another level of a hierarchy. */
static void write_key(const struct report_columns *columns, size_t row, size_t key, struct output *label)
{
    const struct table *table = columns->table;
    const struct row_place *place = outline_place(columns->outline, row);
    if (key < place->first_key || key >= place->key_end)
        return;
    const struct dimension *dimension = table_dimension(table, key);
    u64 value = table_value(table, &columns->outline->rows.items[row], key);
    if (dimension == dimension_of(DIMENSION_TIME) && columns->shows_nanoseconds)
        output_format(label, "%llu.%09llu", value / NS_PER_SECOND, value % NS_PER_SECOND);
    else
        dimension_write_label(dimension, profile_value_names(table->profile), value, label);
    if (dimension != dimension_of(DIMENSION_SYMBOL))
        return;
    if (columns->longest_name)
        shorten_name(label, columns->longest_name);
    if (place->is_recursive)
        output_text(label, " (recursive)");
}

static const char *without_indent(const char *text)
{
    return text + strspn(text, " ");
}

/* The keys of a row's own level, side by side. */
static void write_level(const struct report_columns *columns, size_t row, struct output *text)
{
    const struct row_place *place = outline_place(columns->outline, row);
    output_repeat(text, ' ', place->level * columns->level_indent);
    for (size_t key = place->first_key; key < place->key_end; key++) {
        if (!columns->table->settings->keys.items[key].heading)
            continue;
        SCOPED(output) label = {0};
        write_key(columns, row, key, &label);
        const char *shown = without_indent(output_peek(&label));
        output_text(text, shown);
        if (key + 1 < place->key_end) {
            size_t width = escaped_width(shown);
            output_repeat(text, ' ', MAX(columns->key_widths[key], width) - width + KEY_GAP);
        }
    }
}

/* The bytes of as many whole characters as fit. */
static size_t size_that_fits(const char *text, size_t width)
{
    enum { LONGEST_CHARACTER = 4, CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
    size_t size = 0;
    while (text[size]) {
        char character[LONGEST_CHARACTER + 1] = {text[size]};
        size_t length = 1;
        for (; length < LONGEST_CHARACTER && (text[size + length] & CONTINUATION_MASK) == CONTINUATION;
             length++)
            character[length] = text[size + length];
        size_t needed = escaped_width(character);
        if (needed > width)
            break;
        width -= needed;
        size += length;
    }
    return size;
}

static enum tone write_whole_cell(const struct report_columns *columns, struct grid_place place,
                                  struct output *text)
{
    const struct table *table = columns->table;
    const struct row *row = &columns->outline->rows.items[place.row];
    const struct row_place *standing = outline_place(columns->outline, place.row);
    struct column_origin origin = columns->origins.items[place.column];
    size_t member = table_shown_member(table, origin.first_member + place.part);
    switch (origin.kind) {
    case COLUMN_CHILDREN:
        return write_share(table, member, row->children[member], text);
    case COLUMN_OVERHEAD:
        return write_share(table, member, row->self[member], text);
    case COLUMN_KERNEL:
        return write_share(table, member, row->in_kernel[member], text);
    case COLUMN_USER:
        return write_share(table, member, row->in_user[member], text);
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
        write_key(columns, place.row, origin.index, text);
        break;
    case COLUMN_LEVELS:
        write_level(columns, place.row, text);
        break;
    case COLUMN_SHARE:
        output_percent(text, peek_percent(row, standing, member));
        break;
    case COLUMN_ROLE:
        output_text(text, row_role_name(standing->role));
        return standing->role == ROLE_FUNCTION ? TONE_HOT : TONE_QUIET;
    }
    return TONE_PLAIN;
}

static enum tone write_cell(void *context, struct grid_place place, struct output *text)
{
    const struct report_columns *columns = context;
    enum tone tone = write_whole_cell(columns, place, text);
    size_t longest = columns->origins.items[place.column].longest_text;
    if (longest)
        text->size = size_that_fits(output_peek(text), longest);
    return tone;
}

static bool have_same_periods(const struct table *table, const struct weight *a, const struct weight *b)
{
    for (size_t i = 0; i < table->events.count; i++)
        if (a[i].period != b[i].period)
            return false;
    return true;
}

/* Most rows of a long table have one sample, and differ only in their last key. */
static bool repeats(void *context, size_t index, size_t column)
{
    const struct report_columns *columns = context;
    const struct table *table = columns->table;
    const struct row *row = &columns->outline->rows.items[index];
    const struct row *above = row - 1;
    const struct column_origin *origin = &columns->origins.items[column];
    bool is_flat = columns->outline->borrows_rows;
    switch (origin->kind) {
    case COLUMN_CHILDREN:
        return have_same_periods(table, row->children, above->children);
    case COLUMN_OVERHEAD:
        return have_same_periods(table, row->self, above->self);
    case COLUMN_KEY:
        return is_flat && table_value(table, row, origin->index) == table_value(table, above, origin->index);
    default:
        return false;
    }
}

static struct grid_column *add_column(struct report_columns *columns, struct column_origin origin,
                                      const char *heading)
{
    vector_push(&columns->origins, origin);
    bool is_text = origin.kind == COLUMN_KEY || origin.kind == COLUMN_LEVELS ||
                   origin.kind == COLUMN_BOTTLENECK || origin.kind == COLUMN_ROLE;
    return grid_add_column(&columns->grid, heading, is_text ? GRID_TEXTS : GRID_NUMBERS);
}

/* With the time on the CPU, off it, and both, the heading says which is which. */
static void add_weights_together(struct report_columns *columns, enum column_kind kind, const char *heading)
{
    bool is_percent = kind != COLUMN_SAMPLES && kind != COLUMN_PERIOD;
    bool is_of_time = is_percent && columns->table->total_time != NO_ID;
    AUTO_FREE char *whole_heading = text_format("%s%s", heading, is_of_time ? ": on, off, total" : "");
    struct grid_column *column = add_column(columns, (struct column_origin){.kind = kind}, whole_heading);
    column->parts = table_shown_count(columns->table);
    column->width = is_percent ? PERCENT_WIDTH : COUNT_WIDTH;
    column->padding = 1; /* as the members' numbers stand close together */
}

static void add_weights(struct report_columns *columns, enum column_kind kind, const char *heading,
                        const struct report_layout *layout)
{
    const struct table *table = columns->table;
    if (!layout->splits_columns || table_shown_count(table) == 1) {
        add_weights_together(columns, kind, heading);
        return;
    }
    for (size_t member = 0; member < table->events.count; member++) {
        AUTO_FREE char *own_heading = text_format("%s, %s", heading, table_event(table, member)->name);
        add_column(columns, (struct column_origin){kind, .first_member = member}, own_heading);
    }
}

/* `only` is NULL for all that have values. A screen has room for one level of top-down. */
static void add_metrics(struct report_columns *columns, const struct metric *only, bool is_tight)
{
    const struct binding_list *metrics = &columns->table->metrics;
    for (size_t i = 0; i < metrics->count; i++) {
        const struct binding *binding = &metrics->items[i];
        bool has_room = is_tight ? binding->metric->topdown_level <= 1
                                 : !metric_is_folded(columns->table, binding->metric);
        bool is_wanted = only ? only == binding->metric : has_room;
        if (is_wanted && !binding->withheld)
            add_column(columns, (struct column_origin){COLUMN_METRICS, .index = i}, binding->metric->name);
    }
}

/* As in perf, a tracepoint's field has no column in the tables of other events. */
static bool is_field_of_other_events(const struct report_columns *columns, size_t key)
{
    const struct table *table = columns->table;
    const struct outline *outline = columns->outline;
    const struct dimension *dimension = table_dimension(table, key);
    bool is_in_some_row = false;
    for (size_t i = 0; i < outline->rows.count; i++) {
        if (key >= outline_place(outline, i)->key_end)
            continue;
        u64 value = table_value(table, &outline->rows.items[i], key);
        if (!dimension_lacks_value(dimension, profile_value_names(table->profile), value))
            return false;
        is_in_some_row = true;
    }
    return is_in_some_row;
}

static void add_key(struct report_columns *columns, size_t key)
{
    const char *heading = columns->table->settings->keys.items[key].heading;
    if (heading && !is_field_of_other_events(columns, key))
        add_column(columns, (struct column_origin){COLUMN_KEY, .index = key}, heading);
}

static void fit_key(struct report_columns *columns, size_t key)
{
    columns->key_widths[key] =
        escaped_width(without_indent(columns->table->settings->keys.items[key].heading));
    SCOPED(output) label = {0};
    for (size_t row = 0; row < columns->grid.row_count; row++) {
        label.size = 0;
        write_key(columns, row, key, &label);
        size_t width = escaped_width(without_indent(output_peek(&label)));
        columns->key_widths[key] = MAX(columns->key_widths[key], width);
    }
}

/* As in "Command+Shared Object / Symbol". */
static void add_levels(struct report_columns *columns)
{
    const struct sort_key_list *keys = &columns->table->settings->keys;
    SCOPED(output) heading = {0};
    const char *joint = "";
    for (size_t key = 0; key < keys->count; key++) {
        if (!keys->items[key].heading)
            continue;
        output_format(&heading, "%s%s", joint, without_indent(keys->items[key].heading));
        bool is_followed = key + 1 < keys->count && keys->items[key + 1].shares_level;
        if (is_followed)
            fit_key(columns, key);
        joint = is_followed ? "+" : " / ";
    }
    add_column(columns, (struct column_origin){.kind = COLUMN_LEVELS}, output_peek(&heading));
}

/* On a narrow screen texts give way and numbers do not, and no row of a peek can be read without its role. */
static void add_role(struct report_columns *columns, bool is_tight)
{
    struct grid_column *column = add_column(columns, (struct column_origin){.kind = COLUMN_ROLE}, "Role");
    if (is_tight)
        column->content = GRID_NUMBERS;
}

static const char *own_heading(const struct table *table)
{
    if (table->total_time != NO_ID || table->settings->with_children)
        return "Self";
    return profile_settings(table->profile)->weighs_by_wall_time ? "Latency" : "Overhead";
}

static void add_wanted(struct report_columns *columns, struct column wanted,
                       const struct report_layout *layout)
{
    switch (wanted.kind) {
    case COLUMN_CHILDREN:
        add_weights(columns, wanted.kind, "Children", layout);
        break;
    case COLUMN_OVERHEAD:
        add_weights(columns, wanted.kind, own_heading(columns->table), layout);
        break;
    case COLUMN_KERNEL:
        add_weights(columns, wanted.kind, "sys", layout);
        break;
    case COLUMN_USER:
        add_weights(columns, wanted.kind, "usr", layout);
        break;
    case COLUMN_SAMPLES:
        add_weights(columns, wanted.kind, "Samples", layout);
        break;
    case COLUMN_PERIOD:
        add_weights(columns, wanted.kind, "Period", layout);
        break;
    case COLUMN_SHARE:
        add_weights(columns, wanted.kind, "Share", layout);
        break;
    case COLUMN_METRICS:
        add_metrics(columns, wanted.metric, layout->is_tight);
        break;
    case COLUMN_BOTTLENECK:
        if (columns->table->topdown.count)
            add_column(columns, (struct column_origin){.kind = wanted.kind}, BOTTLENECK_HEADING);
        break;
    case COLUMN_KEY:
        add_key(columns, wanted.key);
        break;
    case COLUMN_LEVELS:
        add_levels(columns);
        break;
    case COLUMN_ROLE:
        add_role(columns, layout->is_tight);
        break;
    }
}

/* All the keys come last, even one that a filter has left only one value. */
static void add_columns_of_hierarchy(struct report_columns *columns, const struct report_layout *layout)
{
    FOR_EACH (wanted, &layout->columns)
        if (wanted->kind != COLUMN_KEY)
            add_wanted(columns, *wanted, layout);
    if (!layout->splits_columns) {
        add_wanted(columns, (struct column){.kind = COLUMN_LEVELS}, layout);
        return;
    }
    for (size_t key = 0; key < columns->table->settings->keys.count; key++)
        add_key(columns, key);
}

static void add_columns(struct report_columns *columns, const struct report_layout *layout)
{
    if (layout->shape == SHAPE_HIERARCHY) {
        add_columns_of_hierarchy(columns, layout);
        return;
    }
    if (layout->shape == SHAPE_PEEK) {
        add_wanted(columns, (struct column){.kind = COLUMN_ROLE}, layout);
        bool has_room = !layout->is_tight || table_shown_count(columns->table) == 1;
        if (has_room)
            add_wanted(columns, (struct column){.kind = COLUMN_SHARE}, layout);
    }
    FOR_EACH (wanted, &layout->columns)
        add_wanted(columns, *wanted, layout);
}

static void fit_column(struct report_columns *columns, size_t index, bool is_tight, size_t row_count)
{
    struct grid *grid = &columns->grid;
    struct grid_column *column = &grid->columns.items[index];
    enum column_kind kind = columns->origins.items[index].kind;
    if (kind == COLUMN_CHILDREN || kind == COLUMN_OVERHEAD || kind == COLUMN_SHARE)
        return; /* every percentage fits */
    bool is_of_keys = kind == COLUMN_KEY || kind == COLUMN_LEVELS;
    if (is_tight && !is_of_keys)
        column->width = MIN(column->width, TIGHT_WIDTH);
    if (is_of_keys && column == vector_last(&grid->columns))
        row_count = MIN(row_count, ROWS_FITTED_FOR_LAST_KEY);
    grid_fit_column(grid, index, row_count);
}

/* Texts are cut to the width. Numbers never are, so their column stays wide enough for them. */
static void impose_width(struct report_columns *columns, size_t index, size_t width, size_t row_count)
{
    struct grid_column *column = &columns->grid.columns.items[index];
    if (column->content == GRID_TEXTS) {
        column->width = width;
        column->heading[size_that_fits(column->heading, width)] = '\0';
        columns->origins.items[index].longest_text = width;
        return;
    }
    column->width = MAX(width, round_up(escaped_width(column->heading), column->parts) / column->parts);
    if (column->parts == 1)
        column->padding = 0;
    grid_fit_column(&columns->grid, index, row_count);
}

void report_columns_init(struct report_columns *columns, const struct table *table,
                         const struct report_layout *layout, const struct outline *outline,
                         size_t fitted_count)
{
    *columns = (struct report_columns){.table = table,
                                       .outline = outline,
                                       .longest_name = layout->longest_name,
                                       .shows_nanoseconds = layout->shows_nanoseconds,
                                       .level_indent = layout->is_tight ? TIGHT_LEVEL_INDENT : 0};
    columns->grid.row_count = outline->rows.count;
    columns->grid.source = (struct grid_source){columns, write_cell, repeats, .is_for_any_thread = true};
    add_columns(columns, layout);
    for (size_t i = 0; i < columns->origins.count; i++) {
        size_t width = layout->widths && i < layout->widths->count ? layout->widths->items[i] : 0;
        if (width)
            impose_width(columns, i, width, fitted_count);
        else
            fit_column(columns, i, layout->is_tight, fitted_count);
    }
}

void report_columns_deinit(struct report_columns *columns)
{
    grid_deinit(&columns->grid);
    vector_deinit(&columns->origins);
}
