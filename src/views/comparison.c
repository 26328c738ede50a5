#include "views/comparison.h"

#include "events/names.h"

#include <math.h>

static void add_value(struct series *series, double value, const char *withheld)
{
    if (TAKE(series->awaits_visit))
        text_replace(&series->withheld, NULL);
    if (withheld)
        text_replace(&series->withheld, withheld);
    else
        moments_add(&series->moments, value);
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

static struct series *next_series(struct addition *addition, struct quantity quantity, const char *name)
{
    struct comparison *comparison = addition->comparison;
    if (addition->place == comparison->quantities.count) {
        quantity.name = text_copy(name);
        quantity.series = NEW_ARRAY(struct series, comparison->command_count);
        vector_push(&comparison->quantities, quantity);
    }
    return &comparison->quantities.items[addition->place++].series[addition->command];
}

static struct quantity quantity_of_event(const struct event *event)
{
    return (struct quantity){QUANTITY_EVENT, .unit = event_is_clock(&event->attr) ? "ns" : event->unit};
}

static void add_event(struct addition *addition, size_t index)
{
    const struct count_table *run = addition->run;
    const struct event *event = &run->setup->events->events.items[index];
    struct series *series = next_series(addition, quantity_of_event(event), event->name);
    series->is_estimate |= count_was_rotated(run->whole.counts[index]);
    add_value(series, count_table_value(run, &run->whole, index) * event_formula_scale(event),
              why_no_count(run, index));
}

/* Where the scheduler put a run varies, so this is what can be compared. */
static void add_total(struct addition *addition, const struct kind_total *total)
{
    const struct event *event = &addition->run->setup->events->events.items[total->event];
    struct series *series = next_series(addition, quantity_of_event(event), total->name);
    series->is_estimate |= total->was_rotated;
    add_value(series, (double)total->scaled * event_formula_scale(event),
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

/* A metric of one kind of core is the mean of the runs that were there. */
static void add_metric(struct addition *addition, const struct binding *binding)
{
    const struct metric *metric = binding->metric;
    u32 first = binding_first_event(binding);
    AUTO_FREE char *name =
        name_of_metric(metric, first == NO_ID ? NULL : &addition->run->setup->events->events.items[first]);
    struct quantity quantity = {QUANTITY_METRIC, .is_share = metric_is_share(metric),
                                .can_be_negative = !metric->definition || metric_is_of_vendor(metric)};
    struct series *series = next_series(addition, quantity, name);
    series->is_estimate |= binding_is_estimate(binding);
    if (first == NO_ID || !missed_kind_of_core(addition->run, first)) {
        add_value(series, binding->value, binding->withheld);
    } else if (!series->moments.count && !series->withheld) {
        series->withheld = text_copy("no run was on this kind of core");
        series->awaits_visit = true;
    }
}

void comparison_add_run(struct comparison *comparison, size_t command, const struct count_table *run)
{
    struct addition addition = {.comparison = comparison, .command = command, .run = run};
    struct series *time =
        next_series(&addition, (struct quantity){QUANTITY_WALL_TIME, .unit = "ns"}, "wall time");
    add_value(time, (double)run->duration, NULL);
    struct series *memory =
        next_series(&addition, (struct quantity){QUANTITY_PEAK_MEMORY, .unit = "bytes"}, "peak memory");
    add_value(memory, (double)run->last->peak_memory, NULL);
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
        for (size_t i = 0; i < comparison->command_count; i++)
            free(quantity->series[i].withheld);
        free(quantity->series);
        free(quantity->name);
    }
    vector_deinit(&comparison->quantities);
}

static bool has_interval(const struct series *series)
{
    return !series->withheld && !series->is_estimate && series->moments.count >= 2;
}

struct shift comparison_shift(const struct comparison *comparison, const struct quantity *quantity,
                              size_t command)
{
    const struct series *first = &quantity->series[0];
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
