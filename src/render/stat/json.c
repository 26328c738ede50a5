/* stat as one JSON document. Intervals are written as they end, and the whole run after them. */
#include "render/metric.h"
#include "render/stat/line.h"

static u64 mean_of(const struct count_table *table, u64 sum)
{
    return (sum + table->runs / 2) / table->runs;
}

static const char *status_of(struct event_outcome outcome, struct count count)
{
    if (outcome.status != EVENT_OPENED)
        return "not supported";
    return count.running ? "counted" : "not counted";
}

static void write_event(struct json *json, const struct count_table *table, const struct count_row *row,
                        size_t index)
{
    const struct event *event = &table->setup->events->events.items[index];
    struct count count = row->counts[index];
    struct event_outcome outcome = outcome_of(table->setup->outcomes, index);
    bool is_counted = outcome.status == EVENT_OPENED && count.running;
    json_begin_object(json, NULL);
    AUTO_FREE char *name = count_table_name(table, index);
    json_text(json, "name", name);
    json_id(json, "group", event_group_number(table->setup->events, index));
    json_text(json, "status", status_of(outcome, count));
    if (is_counted) {
        json_u64(json, "count", mean_of(table, count.value));
        json_u64(json, "scaled", mean_of(table, count_table_sum(table, row, index)));
    } else {
        json_null(json, "count");
        json_null(json, "scaled");
    }
    json_u64(json, "enabled", mean_of(table, count.enabled));
    json_u64(json, "running", mean_of(table, count.running));
    if (table->setup->region_names)
        json_u64(json, "overhead", mean_of(table, row->overheads[index]));
    if (table->runs > 1)
        json_double(json, "deviation", moments_deviation(&row->spreads[index]));
    if (event->unit) {
        json_text(json, "unit", event->unit);
        json_double(json, "unit_scale", event->scale);
    }
    if (outcome.status != EVENT_OPENED) {
        AUTO_FREE char *reason =
            text_format("%s%s", outcome.status == EVENT_FORBIDDEN ? "not permitted: " : "", outcome.reason);
        json_text(json, "reason", reason);
    }
    if (event->cgroup)
        json_text(json, "cgroup", event->cgroup);
    if (event->core_kind)
        json_text(json, "core_kind", event->core_kind);
    json_end_object(json);
}

static void write_row(struct stat_printer *printer, const struct count_table *table,
                      const struct count_row *row)
{
    struct json *json = &printer->json;
    const struct event_list *events = table->setup->events;
    json_begin_array(json, "events");
    for (size_t i = 0; i < events->events.count && !printer->style.metrics_only; i++)
        if (count_row_shows(table, row, i))
            write_event(json, table, row, i);
    json_end_array(json);
    if (row->totals.count) {
        json_begin_array(json, "totals");
        FOR_EACH (total, &row->totals) {
            json_begin_object(json, NULL);
            json_text(json, "name", total->name);
            json_u64(json, "scaled", mean_of(table, total->scaled));
            json_end_object(json);
        }
        json_end_array(json);
    }
    json_bindings(json, &row->metrics, events);
}

static void write_counters(struct json *json, const struct count_table *table)
{
    json_begin_array(json, "sites");
    FOR_EACH (counter, table->last) {
        json_begin_object(json, NULL);
        json_text(json, "name", table->setup->events->events.items[counter->event].name);
        json_u64(json, "event", counter->event);
        json_id(json, "tid", (u32)counter->tid);
        json_id(json, "cpu", (u32)counter->cpu);
        json_u64(json, "id", counter->id);
        json_u64(json, "count", counter->count.value);
        json_u64(json, "enabled", counter->count.enabled);
        json_u64(json, "running", counter->count.running);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_table(struct stat_printer *printer, const struct count_table *table)
{
    struct json *json = &printer->json;
    json_u64(json, "duration", mean_of(table, table->duration));
    write_row(printer, table, &table->whole);
    if (table->rows.count) {
        json_begin_array(json, "rows");
        FOR_EACH (row, &table->rows) {
            json_begin_object(json, NULL);
            json_text(json, "label", row->label);
            json_id(json, "tid", (u32)row->tid);
            json_id(json, "cpu", (u32)row->cpu);
            if (row->region != WHOLE_RUN) {
                json_text(json, "region", row->label);
                json_u64(json, "calls", mean_of(table, row->times.calls));
                json_u64(json, "duration", mean_of(table, row->times.duration));
            }
            write_row(printer, table, row);
            json_end_object(json);
        }
        json_end_array(json);
    }
    if (printer->style.shows_counters)
        write_counters(json, table);
}

void stat_write_json_interval(struct stat_printer *printer, const struct count_table *table)
{
    struct json *json = &printer->json;
    if (!printer->has_begun) {
        *json = json_begin_document(printer->output, 2);
        json_begin_array(json, "intervals");
    }
    json_begin_object(json, NULL);
    json_u64(json, "time", table->last->time);
    write_table(printer, table);
    json_end_object(json);
}

void stat_write_json_whole(struct stat_printer *printer, const struct count_table *table,
                           const struct notes *notes)
{
    struct json *json = &printer->json;
    if (printer->has_begun)
        json_end_array(json);
    else
        *json = json_begin_document(printer->output, 2);
    json_u64(json, "runs", table->runs);
    write_table(printer, table);
    if (table->last->has_usage && table->runs == 1) {
        json_u64(json, "user_time", table->last->user_time);
        json_u64(json, "system_time", table->last->system_time);
    }
    json_notes(json, notes);
    json_end_object(json);
}
