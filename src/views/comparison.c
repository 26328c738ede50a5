#include "views/comparison.h"

#include "events/names.h"

#include <math.h>

/* Every run gives the same quantities in the same order, so `place` counts them off. */
static struct series *next_series(struct comparison *comparison, size_t *place, size_t command,
                                  struct quantity quantity, const char *name)
{
    if (*place == comparison->quantities.count) {
        quantity.name = text_copy(name);
        quantity.series = NEW_ARRAY(struct series, comparison->command_count);
        vector_push(&comparison->quantities, quantity);
    }
    return &comparison->quantities.items[(*place)++].series[command];
}

static void add_value(struct series *series, double value, const char *withheld)
{
    if (withheld)
        text_replace(&series->withheld, withheld);
    else
        moments_add(&series->moments, value);
}

/* NULL if the event has one. */
static const char *why_no_count(const struct count_table *run, size_t event)
{
    struct event_outcome outcome = outcome_of(run->setup->outcomes, event);
    if (outcome.status != EVENT_OPENED)
        return outcome_words(outcome);
    return run->whole.counts[event].running ? NULL : "not counted";
}

/* As in "ipc:u on cpu_core". The caller frees it. */
static char *metric_name(const struct binding *binding, const struct event_list *events)
{
    const struct metric *metric = binding->metric;
    u32 anchor = binding_anchor(binding);
    if (anchor == NO_ID)
        return text_copy(metric->name);
    const struct event *event = &events->events.items[anchor];
    const char *modifiers = metric->builtin ? event_name_modifiers(event->name) : "";
    AUTO_FREE char *name = text_format("%s%s%s", metric->name, *modifiers ? ":" : "", modifiers);
    return event->core_kind ? text_format("%s on %s", name, event->core_kind) : TAKE(name);
}

void comparison_add_run(struct comparison *comparison, size_t command, const struct count_table *run)
{
    const struct event_list *events = run->setup->events;
    size_t place = 0;
    add_value(next_series(comparison, &place, command, (struct quantity){QUANTITY_WALL_TIME, .unit = "ns"},
                          "wall time"),
              (double)run->duration, NULL);
    add_value(next_series(comparison, &place, command,
                          (struct quantity){QUANTITY_PEAK_MEMORY, .unit = "bytes"}, "peak memory"),
              (double)run->last->peak_memory, NULL);
    for (size_t i = 0; i < events->events.count; i++) {
        if (!count_row_shows(run, &run->whole, i))
            continue;
        const struct event *event = &events->events.items[i];
        struct quantity quantity = {QUANTITY_EVENT,
                                    .unit = event_is_clock(&event->attr) ? "ns" : event->unit};
        struct series *series = next_series(comparison, &place, command, quantity, event->name);
        series->is_estimate |= count_was_rotated(run->whole.counts[i]);
        add_value(series, count_table_value(run, &run->whole, i) * event_formula_scale(event),
                  why_no_count(run, i));
    }
    FOR_EACH (binding, &run->whole.metrics) {
        const struct metric *metric = binding->metric;
        AUTO_FREE char *name = metric_name(binding, events);
        struct quantity quantity = {QUANTITY_METRIC, .is_share = metric->builtin && metric->builtin->is_share,
                                    .can_be_negative = !metric->builtin};
        add_value(next_series(comparison, &place, command, quantity, name), binding->value,
                  binding->withheld);
    }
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
