#include "views/diff/series.h"

#include "base/io/output.h"

#include <math.h>

static struct series_cell cell_of(const struct difference *difference, const struct difference_row *row,
                                  enum side side, size_t event)
{
    u32 place = difference->events.items[event].places[side];
    double scale = difference_scale(difference, side, event);
    return (struct series_cell){.period = scale * (double)row->sides[side].weights[place].period,
                                .total = scale * (double)difference->tables[side]->totals[place].period};
}

static struct series_row *find_row(struct difference_series *series, struct string_table *keys,
                                   const struct difference *difference, const struct difference_row *row)
{
    SCOPED(output) key = {0};
    for (size_t i = 0; i < difference_keys(difference)->count; i++) {
        output_text(&key, difference_row_name(difference, row, i));
        output_char(&key, '\0');
    }
    u32 id = string_table_intern_bytes(keys, key.bytes, key.size);
    if (id < series->rows.count)
        return &series->rows.items[id];
    struct series_cell *cells = arena_zeroed(&series->storage, series->file_count * sizeof *cells);
    return vector_push(&series->rows, (struct series_row){difference, row, cells, .id = id});
}

static void add_rows(struct difference_series *series, struct string_table *keys,
                     const struct difference *difference, size_t event, size_t file)
{
    FOR_EACH (row, &difference->rows) {
        struct series_cell before = cell_of(difference, row, SIDE_OLD, event);
        struct series_cell after = cell_of(difference, row, SIDE_NEW, event);
        if (before.period == 0 && after.period == 0)
            continue;
        struct series_row *joined = find_row(series, keys, difference, row);
        joined->cells[0] = before;
        joined->cells[file] = after;
    }
}

static void add_file(struct difference_series *series, struct string_table *keys,
                     const struct difference_list *list, size_t file)
{
    u32 place = series->first->events.items[series->event].places[SIDE_OLD];
    FOR_EACH (difference, list) {
        if (difference->tables[SIDE_OLD] != series->first->tables[SIDE_OLD])
            continue;
        for (size_t event = 0; event < difference->events.count; event++)
            if (difference->events.items[event].places[SIDE_OLD] == place)
                add_rows(series, keys, difference, event, file);
    }
}

double series_compute(const struct series_settings *settings, const struct series_row *row, size_t file)
{
    struct series_cell before = row->cells[0];
    struct series_cell after = row->cells[file];
    if (after.period == 0)
        return NAN;
    if (settings->computation == COMPUTE_DELTA || settings->computation == COMPUTE_DELTA_ABS)
        return series_percent(after) - series_percent(before);
    if (before.period == 0)
        return NAN;
    if (settings->computation == COMPUTE_RATIO)
        return after.period / before.period;
    return after.period * settings->weights[SIDE_NEW] - before.period * settings->weights[SIDE_OLD];
}

static double rank_of(const struct series_settings *settings, const struct series_row *row)
{
    if (settings->order == 0)
        return row->cells[0].period;
    double value = series_compute(settings, row, settings->order);
    if (isnan(value))
        return -INFINITY;
    return settings->computation == COMPUTE_DELTA_ABS ? fabs(value) : value;
}

static int compare_rows(const void *left, const void *right)
{
    const struct series_row *a = left;
    const struct series_row *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    if (a->cells[0].period != b->cells[0].period)
        return a->cells[0].period > b->cells[0].period ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static bool is_shown(const struct difference_series *series, const struct series_row *row,
                     const struct series_settings *settings)
{
    if (settings->only_baseline && row->cells[0].period == 0)
        return false;
    for (size_t file = 0; file < series->file_count; file++)
        if (series_percent(row->cells[file]) >= settings->percent_limit)
            return true;
    return false;
}

void difference_series_init(struct difference_series *series, const struct difference_list *const lists[],
                            size_t list_count, const struct difference *first, size_t event,
                            const struct series_settings *settings)
{
    *series = (struct difference_series){.first = first, .event = event, .file_count = list_count + 1};
    SCOPED(string_table) keys = {0};
    for (size_t i = 0; i < list_count; i++)
        add_file(series, &keys, lists[i], i + 1);

    size_t shown = 0;
    FOR_EACH (row, &series->rows) {
        row->rank = rank_of(settings, row);
        if (is_shown(series, row, settings))
            series->rows.items[shown++] = *row;
    }
    series->rows.count = shown;
    vector_sort(&series->rows, compare_rows);
}

void difference_series_deinit(struct difference_series *series)
{
    vector_deinit(&series->rows);
    arena_deinit(&series->storage);
}
