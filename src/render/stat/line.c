#include "render/stat/line.h"

#include "base/io/escape.h"

#include <math.h>

struct remark remark_of(const struct binding *binding)
{
    const struct metric *metric = binding->metric;
    if (!metric->definition)
        return (struct remark){binding, metric->label, binding->value, .decimals = 3};
    bool is_share = metric_is_share(metric);
    return (struct remark){binding, metric->label, binding->value * (is_share ? 100 : 1),
                           metric->definition->decimals, is_share};
}

char *metric_heading(const struct metric *metric)
{
    return metric->core_kind ? text_format("%s on %s", metric->label, metric->core_kind)
                             : text_copy(metric->label);
}

static bool rows_have_same_metrics(const struct count_row *a, const struct count_row *b)
{
    if (a->metrics.count != b->metrics.count)
        return false;
    for (size_t i = 0; i < a->metrics.count; i++)
        if (a->metrics.items[i].metric != b->metrics.items[i].metric)
            return false;
    return true;
}

bool stat_row_changes_columns(const struct stat_printer *printer, const struct count_rows *rows,
                              const struct count_row *row)
{
    if (row > rows->items)
        return !rows_have_same_metrics(row - 1, row);
    return printer->has_begun && !rows_have_same_metrics(&rows->items[rows->count - 1], row);
}

/* By the event's own running time, so it needs no partner. */
static struct remark rate_of(struct count count)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    struct remark rate = {.value = (double)count.value * NS_PER_SECOND / (double)count.running,
                          .decimals = 3};
    size_t unit = 0;
    for (; rate.value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        rate.value /= 1000;
    rate.label = units[unit];
    return rate;
}

/* The times of instances add up too, which would give the rate of just one. */
static bool has_own_rate(const struct count_table *table, const struct event *event)
{
    bool is_sum_of_instances = event->instance && !table->setup->keeps_instances_apart;
    return !event->unit && !event->is_snapshot && !is_sum_of_instances;
}

/* `event` may be NO_ID, for the metrics that belong beside no event. */
static void stat_line_init(struct stat_line *line, const struct stat_style *style,
                           const struct count_table *table, const struct count_row *row, u32 event)
{
    *line = (struct stat_line){.table = table, .row = row};
    bool has_tree = style->format == STAT_TEXT && !row->label && !table->setup->interval;
    FOR_EACH (binding, &row->metrics) {
        if (binding_first_event(binding) != event || (has_tree && binding->metric->topdown_level))
            continue;
        if (binding->metric->is_requested || row->counts[event].enabled)
            vector_push(&line->remarks, remark_of(binding));
    }
    if (event == NO_ID)
        return;

    line->event = &table->setup->events->events.items[event];
    line->name = count_table_name(table, event);
    line->count = row->counts[event];
    line->value = count_table_value(table, row, event) * line->event->scale;
    line->decimals = line->event->scale == 1 ? 0 : 2;
    line->spread = moments_error_percent(&row->spreads[event]);
    enum event_status status = outcome_of(table->setup->outcomes, event).status;
    if (status != EVENT_OPENED)
        line->status = status == EVENT_FORBIDDEN ? "<not permitted>" : "<not supported>";
    else if (!line->count.running)
        line->status = "<not counted>";
    else if (!line->remarks.count && has_own_rate(table, line->event))
        vector_push(&line->remarks, rate_of(line->count));
}

char *stat_line_group(const struct stat_line *line)
{
    const struct event_list *events = line->table->setup->events;
    size_t index = (size_t)(line->event - events->events.items);
    const struct event_group *group = event_group_of(events, index);
    const char *modifiers = group->modifiers ? group->modifiers : "";
    if (line->is_total)
        return text_copy("(total)");
    if (group->size == 1)
        return text_copy("");
    if (group->name)
        return text_format("{%s}%s", group->name, modifiers);
    return text_format("{group %u}%s", event_group_number(events, index), modifiers);
}

double stat_line_percent_running(const struct stat_line *line)
{
    return floor(count_percent_running(line->count) * 100) / 100;
}

static void stat_line_deinit(struct stat_line *line)
{
    free(line->name);
    vector_deinit(&line->remarks);
}

struct count_rows stat_rows(const struct count_table *table)
{
    return table->rows.count ? (struct count_rows){table->rows.items, table->rows.count}
                             : (struct count_rows){&table->whole, 1};
}

/* Whether the event's count is shown only as a part of the total over the kinds of core. */
static bool is_merged(const struct stat_printer *printer, const struct count_table *table,
                      const struct count_row *row, u32 event)
{
    return printer->style.merges_kinds && event != NO_ID && row->totals.count && row->has_counter[event] &&
           table->setup->events->events.items[event].core_kind;
}

/* A metric holds for one kind of core. With no count beside it, its label has to say which. */
static void visit_metrics_of_kind(struct stat_printer *printer, const struct count_table *table,
                                  const struct count_row *row, u32 event, stat_line_writer *write)
{
    SCOPED(stat_line) line;
    stat_line_init(&line, &printer->style, table, row, event);
    SCOPED(text_list) labels = {0};
    SCOPED(stat_line) metrics = {.table = table, .row = row};
    FOR_EACH (remark, &line.remarks) {
        if (!remark->binding)
            continue;
        vector_push(&labels, text_format("%s on %s", remark->label, line.event->core_kind));
        vector_push(&metrics.remarks, *remark)->label = *vector_last(&labels);
    }
    if (metrics.remarks.count)
        write(printer, &metrics);
}

static void visit_event(struct stat_printer *printer, const struct count_table *table,
                        const struct count_row *row, u32 event, stat_line_writer *write)
{
    if (is_merged(printer, table, row, event))
        return;
    SCOPED(stat_line) line;
    stat_line_init(&line, &printer->style, table, row, event);
    if (line.event ? count_row_shows(table, row, event) : line.remarks.count > 0)
        write(printer, &line);
}

/* Each kind's events are enabled while the other kinds run too, which is no rotation. */
static struct count merged_count(const struct kind_total *total)
{
    struct count count = total->count;
    if (!total->was_rotated)
        count.enabled = count.running;
    return count;
}

static void visit_rest(struct stat_printer *printer, const struct count_table *table,
                       const struct count_row *row, stat_line_writer *write)
{
    FOR_EACH (total, &row->totals) {
        bool merges = printer->style.merges_kinds;
        if (total->kinds == 1 && !merges && stat_format_is_for_people(printer->style.format))
            continue;
        const struct event *event = &table->setup->events->events.items[total->event];
        write(printer, &(struct stat_line){table, row, event, total->name, .is_total = true,
                                           .count = merges ? merged_count(total) : (struct count){0},
                                           .status = total->has_run ? NULL : "<not counted>",
                                           .value = (double)total->scaled / table->runs * event->scale,
                                           .decimals = event->scale == 1 ? 0 : 2});
    }
    for (u32 event = 0; event < table->setup->events->events.count; event++)
        if (is_merged(printer, table, row, event))
            visit_metrics_of_kind(printer, table, row, event, write);
    visit_event(printer, table, row, NO_ID, write);
}

void stat_visit_lines(struct stat_printer *printer, const struct count_table *table, bool by_event,
                      stat_line_writer *write)
{
    struct count_rows rows = stat_rows(table);
    size_t events = table->setup->events->events.count;
    for (u32 event = 0; by_event && event < events; event++)
        FOR_EACH (row, &rows)
            visit_event(printer, table, row, event, write);
    FOR_EACH (row, &rows) {
        for (u32 event = 0; !by_event && event < events; event++)
            visit_event(printer, table, row, event, write);
        visit_rest(printer, table, row, write);
    }
}

void stat_write_counters(struct output *output, const struct count_table *table)
{
    FOR_EACH (counter, table->last) {
        output_text(output, "# ");
        output_escaped(output, table->setup->events->events.items[counter->event].name);
        output_format(output, ": thread %d, cpu %d: count %llu, enabled %llu, running %llu, id %llu\n",
                      counter->tid, counter->cpu, counter->count.value, counter->count.enabled,
                      counter->count.running, counter->id);
    }
}
