#include "views/counts/comparison.h"

#include "events/names.h"

#include <math.h>

const char *const quantity_kind_names[] = {"wall time", "peak memory", "event", "metric", NULL};

void series_add(struct series *series, struct measurement measurement, const char *withheld)
{
    if (withheld)
        measurement.value = NAN;
    vector_push(&series->runs, measurement);
    if (isnan(measurement.value) && !withheld) {
        if (!series->moments.count && !series->withheld) {
            series->withheld = text_copy("no run was on this kind of core");
            series->awaits_visit = true;
        }
        return;
    }
    if (TAKE(series->awaits_visit))
        text_replace(&series->withheld, NULL);
    if (withheld)
        text_replace(&series->withheld, withheld);
    else
        moments_add(&series->moments, measurement.value);
}

static void series_deinit(struct series *series)
{
    vector_deinit(&series->runs);
    free(series->withheld);
    *series = (struct series){0};
}

struct compared_command *comparison_add_command(struct comparison *comparison, const char *text,
                                                size_t reference)
{
    return vector_push(&comparison->commands,
                       (struct compared_command){.text = text_copy(text), .reference = reference});
}

struct quantity *comparison_add_quantity(struct comparison *comparison, struct quantity quantity)
{
    quantity.series = NEW_ARRAY(struct series, comparison->commands.count);
    return vector_push(&comparison->quantities, quantity);
}

/* On a hybrid CPU, a run need not have been on every kind of core. */
static bool missed_kind_of_core(const struct count_table *run, size_t event)
{
    return run->setup->events->events.items[event].core_kind &&
           event_was_opened(run->setup->outcomes, event) && !run->whole.counts[event].enabled;
}

/* NULL if the event has one. */
static const char *why_no_count(const struct count_table *run, size_t event)
{
    struct event_outcome outcome = outcome_of(run->setup->outcomes, event);
    if (outcome.status != EVENT_OPENED)
        return outcome_words(outcome);
    return run->whole.counts[event].running || missed_kind_of_core(run, event) ? NULL : "not counted";
}

/* One run on its way in. */
struct addition {
    struct comparison *comparison;
    size_t command;
    const struct count_table *run;
    size_t place; /* of the next quantity; every run gives the same ones in the same order */
};

static bool is_first_run(const struct addition *addition)
{
    return addition->place == addition->comparison->quantities.count;
}

static struct series *next_series(struct addition *addition)
{
    return &addition->comparison->quantities.items[addition->place++].series[addition->command];
}

static bool counts_work(const struct perf_event_attr *attr)
{
    u32 code = (u32)attr->config; /* the upper half names a kind of core */
    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
        return code == PERF_COUNT_HW_INSTRUCTIONS || code == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
    case PERF_TYPE_SOFTWARE:
        return code == PERF_COUNT_SW_PAGE_FAULTS || code == PERF_COUNT_SW_PAGE_FAULTS_MIN;
    default:
        return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
    }
}

/* A tracepoint's id and a breakpoint's address are left out, since they change with the boot and the build.
 */
static char *definition_of_event(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    SCOPED(text_list) parts = {0};
    if (!attr->exclude_user)
        text_list_add(&parts, "user");
    if (!attr->exclude_kernel)
        text_list_add(&parts, "kernel");
    if (attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX)
        vector_push(&parts, text_format("config 0x%llx", attr->config));
    if (event->filter)
        vector_push(&parts, text_format("filter %s", event->filter));
    return parts.count ? text_list_join(&parts, ", ") : NULL;
}

static struct quantity *describe_event(struct comparison *comparison, const struct event *event,
                                       const char *name)
{
    struct quantity quantity = {.kind = QUANTITY_EVENT,
                                .name = text_copy(name),
                                .base_name = event_base_name(event),
                                .definition = definition_of_event(event),
                                .unit = text_copy(event_is_clock(&event->attr) ? "ns" : event->unit),
                                .group = NO_ID,
                                .counts_work = counts_work(&event->attr)};
    return comparison_add_quantity(comparison, quantity);
}

static void add_event(struct addition *addition, size_t index)
{
    const struct count_table *run = addition->run;
    const struct event *event = &run->setup->events->events.items[index];
    if (is_first_run(addition)) {
        struct quantity *quantity = describe_event(addition->comparison, event, event->name);
        quantity->group = event->group;
        quantity->is_of_one_kind = event->core_kind != NULL;
    }
    struct count count = run->whole.counts[index];
    double value = count_table_value(run, &run->whole, index) * event_formula_scale(event);
    struct series *series = next_series(addition);
    series->is_estimate |= count_was_rotated(count);
    series_add(series, (struct measurement){value, count.enabled, count.running}, why_no_count(run, index));
}

/* Where the scheduler put a run varies, so this is what can be compared. */
static void add_total(struct addition *addition, const struct kind_total *total)
{
    const struct event *event = &addition->run->setup->events->events.items[total->event];
    if (is_first_run(addition))
        describe_event(addition->comparison, event, total->name);
    double value = (double)total->scaled * event_formula_scale(event);
    struct series *series = next_series(addition);
    series->is_estimate |= total->was_rotated;
    series_add(series, (struct measurement){value, total->count.enabled, total->count.running},
               total->has_run ? NULL : "not counted");
}

/* As in "ipc:u on cpu_atom". The caller frees it. */
static char *name_of_metric(const struct metric *metric, const struct event *first)
{
    const char *kind = first ? first->core_kind : NULL;
    const char *modifiers = first && metric->follows_modifiers ? event_name_modifiers(first->name) : "";
    return text_format("%s%s%s%s%s", metric->name, *modifiers ? ":" : "", modifiers, kind ? " on " : "",
                       kind ? kind : "");
}

static void describe_metric(struct comparison *comparison, const struct metric *metric,
                            const struct event *first)
{
    const struct metric_definition *definition = metric->definition;
    struct quantity quantity = {.kind = QUANTITY_METRIC,
                                .name = name_of_metric(metric, first),
                                .base_name = text_copy(metric->name),
                                .definition = text_copy(definition ? definition->formula : metric->text),
                                .group = NO_ID,
                                .is_share = metric_is_share(metric),
                                .can_be_negative = !definition || metric_is_of_vendor(metric),
                                .is_better_high = definition && definition->is_better_high,
                                .is_of_one_kind = first && first->core_kind};
    comparison_add_quantity(comparison, quantity);
}

/* A metric of one kind of core is the mean of the runs that were there. */
static void add_metric(struct addition *addition, const struct binding *binding)
{
    const struct event *events = addition->run->setup->events->events.items;
    u32 first = binding_first_event(binding);
    if (is_first_run(addition))
        describe_metric(addition->comparison, binding->metric, first == NO_ID ? NULL : &events[first]);
    struct series *series = next_series(addition);
    series->is_estimate |= binding_is_estimate(binding);
    if (first != NO_ID && missed_kind_of_core(addition->run, first))
        series_add(series, (struct measurement){.value = NAN}, NULL);
    else
        series_add(series, (struct measurement){.value = binding->value}, binding->withheld);
}

static void describe_usage(struct comparison *comparison, enum quantity_kind kind, const char *base_name,
                           const char *unit)
{
    struct quantity quantity = {.kind = kind,
                                .name = text_copy(quantity_kind_names[kind]),
                                .base_name = text_copy(base_name),
                                .unit = text_copy(unit),
                                .group = NO_ID,
                                .counts_work = kind == QUANTITY_PEAK_MEMORY};
    comparison_add_quantity(comparison, quantity);
}

void comparison_add_run(struct comparison *comparison, size_t command, const struct count_table *run,
                        int exit_status)
{
    vector_push(&comparison->commands.items[command].exit_statuses, (u32)exit_status);
    struct addition addition = {.comparison = comparison, .command = command, .run = run};
    if (is_first_run(&addition)) {
        describe_usage(comparison, QUANTITY_WALL_TIME, WALL_TIME_NAME, "ns");
        describe_usage(comparison, QUANTITY_PEAK_MEMORY, "peak-memory", "bytes");
    }
    series_add(next_series(&addition), (struct measurement){.value = (double)run->duration}, NULL);
    series_add(next_series(&addition), (struct measurement){.value = (double)run->last->peak_memory}, NULL);
    for (size_t i = 0; i < run->setup->events->events.count; i++)
        if (count_row_shows(run, &run->whole, i))
            add_event(&addition, i);
    FOR_EACH (total, &run->whole.totals)
        add_total(&addition, total);
    FOR_EACH (binding, &run->whole.metrics)
        add_metric(&addition, binding);
}

void comparison_deinit(struct comparison *comparison)
{
    FOR_EACH (quantity, &comparison->quantities) {
        for (size_t i = 0; i < comparison->commands.count; i++)
            series_deinit(&quantity->series[i]);
        free(quantity->series);
        free(quantity->name);
        free(quantity->base_name);
        free(quantity->definition);
        free(quantity->unit);
    }
    vector_deinit(&comparison->quantities);
    FOR_EACH (command, &comparison->commands) {
        free(command->text);
        id_list_deinit(&command->exit_statuses);
    }
    vector_deinit(&comparison->commands);
}

static bool has_interval(const struct series *series)
{
    return !series->withheld && !series->is_estimate && series->moments.count >= 2;
}

struct shift comparison_shift(const struct comparison *comparison, const struct quantity *quantity,
                              size_t command)
{
    const struct series *first = &quantity->series[comparison_reference(comparison, command)];
    const struct series *other = &quantity->series[command];
    if (other == first || !has_interval(first) || !has_interval(other))
        return (struct shift){0};
    struct interval difference =
        difference_of_means(&first->moments, &other->moments, comparison->confidence);
    struct interval ratio = ratio_of_means(&first->moments, &other->moments, comparison->confidence);
    if (!quantity->can_be_negative && isfinite(ratio.low))
        ratio.low = fmax(ratio.low, 0);
    return (struct shift){
        .is_known = true,
        .is_clear = difference.low > 0 || difference.high < 0,
        .difference = difference,
        .percent = {100 * (ratio.estimate - 1), 100 * (ratio.low - 1), 100 * (ratio.high - 1)},
    };
}

char *shift_text(struct shift shift)
{
    if (!isfinite(shift.percent.low))
        return text_format("%+.4g (%+.4g to %+.4g)", shift.difference.estimate, shift.difference.low,
                           shift.difference.high);
    return text_format("%+.1f%% (%+.1f%% to %+.1f%%)", shift.percent.estimate, shift.percent.low,
                       shift.percent.high);
}
