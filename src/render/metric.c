#include "render/metric.h"

#include "base/io/escape.h"
#include "events/metrics/topdown/tree.h"

#include <math.h>

#define ERROR_LEGEND "Metrics are +- their sampling error at 95% confidence"

static void write_threshold(struct json *json, const struct binding *binding)
{
    const struct metric_definition *definition = binding->metric->definition;
    if (!definition || !definition->threshold)
        return;
    json_text(json, "threshold", definition->threshold);
    if (binding->threshold == THRESHOLD_UNKNOWN)
        json_null(json, "past_threshold");
    else
        json_bool(json, "past_threshold", binding->threshold == THRESHOLD_PASSED);
}

/* The keys that only some metrics have. */
static void write_particulars(struct json *json, const struct binding *binding)
{
    const struct metric *metric = binding->metric;
    if (binding_is_estimate(binding))
        json_bool(json, "estimate", true);
    if (metric->core_kind)
        json_text(json, "core_kind", metric->core_kind);
    if (metric_is_of_vendor(metric))
        json_text(json, "description", metric->definition->description);
    write_threshold(json, binding);
}

static void write_place_in_tree(struct json *json, const struct topdown_forest *forest,
                                const struct binding_list *bindings, const struct binding *binding)
{
    u32 index = (u32)(binding - bindings->items);
    const char *parent = NULL;
    bool is_bottleneck = false;
    FOR_EACH (tree, forest) {
        is_bottleneck |= topdown_leads_to(tree, index, topdown_bottleneck_of_counts(tree, bindings));
        FOR_EACH (node, tree)
            if (node->binding == index && node->parent != NO_ID)
                parent = bindings->items[tree->items[node->parent].binding].metric->name;
    }
    json_u64(json, "level", binding->metric->topdown_level);
    json_text(json, "parent", parent);
    json_bool(json, "bottleneck", is_bottleneck);
}

void json_bindings(struct json *json, const struct binding_list *bindings, const struct event_list *events)
{
    SCOPED(topdown_forest) forest;
    topdown_forest_init(&forest, bindings, events);
    json_begin_array(json, "metrics");
    FOR_EACH (binding, bindings) {
        json_begin_object(json, NULL);
        json_text(json, "name", binding->metric->name);
        json_double(json, "value", binding->withheld ? NAN : binding->value);
        json_text(json, "withheld", binding->withheld);
        json_begin_array(json, "events");
        for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
            if (binding->events[i] != NO_ID)
                json_text(json, NULL, events->events.items[binding->events[i]].name);
        json_end_array(json);
        write_particulars(json, binding);
        if (binding->metric->topdown_level)
            write_place_in_tree(json, &forest, bindings, binding);
        json_end_object(json);
    }
    json_end_array(json);
}

void json_estimates(struct json *json, const char *key, const struct binding_list *bindings,
                    const struct estimate *estimates)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < bindings->count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", bindings->items[i].metric->name);
        json_double(json, "value", estimates[i].value);
        json_double(json, "error", estimates[i].error);
        json_text(json, "withheld", estimates[i].withheld);
        if (estimates[i].is_bridged)
            json_bool(json, "estimate", true);
        json_end_object(json);
    }
    json_end_array(json);
}

/* Digits go as far as the second of the error. A value that has no error gets four. */
static int decimals_for(double value, double error)
{
    double finest = error > 0 ? error : fabs(value) / 100;
    return finest > 0 ? (int)fmax(1 - floor(log10(finest)), 0) : 0;
}

void estimate_write(struct output *output, const struct metric *metric, const struct estimate *estimate)
{
    enum { MOST_DECIMALS = 6 };
    if (estimate->withheld) {
        output_format(output, "(%s)", estimate->brief);
        return;
    }
    bool is_share = metric_is_share(metric);
    const char *unit = is_share ? "%" : "";
    double scale = is_share ? 100 : 1;
    double value = estimate->value * scale;
    double error = estimate->error * scale;
    int decimals = decimals_for(value, error);
    if (estimate->is_bridged)
        output_text(output, ESTIMATE_SIGN);
    if (estimate->is_bound)
        output_format(output, "0(<%.2g%s)", error, unit);
    else if (decimals > MOST_DECIMALS)
        output_format(output, "%.2e+-%.1e%s", value, error, unit);
    else if (error > 0)
        output_format(output, "%.*f%s+-%.*f%s", decimals, value, unit, decimals, error, unit);
    else
        output_format(output, "%.*f%s", decimals, value, unit);
}

char *metric_gist(const struct metric *metric)
{
    const char *description = metric->definition ? metric->definition->description : NULL;
    if (!description || !*description)
        return text_copy("");
    const char *stop = strstr(description, ". ");
    if (stop)
        return memory_copy(description, (size_t)(stop - description) + 1);
    return text_format("%s%s", description, text_ends_with(description, ".") ? "" : ".");
}

static void add_once(struct text_list *legend, char *line)
{
    if (text_list_contains(legend, line))
        free(line);
    else
        vector_push(legend, line);
}

void estimates_explain(struct text_list *legend, const struct binding_list *bindings,
                       const struct estimate *estimates, const char *estimate_mark)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const struct binding *binding = &bindings->items[i];
        if (binding->withheld)
            add_once(legend, text_format("%s withheld: %s", binding->metric->name, binding->withheld));
        else if (estimates[i].withheld)
            add_once(legend, text_format("(%s) withheld: %s", estimates[i].brief, estimates[i].withheld));
        else if (!text_list_contains(legend, ERROR_LEGEND))
            text_list_add(legend, ERROR_LEGEND);
        if (estimates[i].is_bridged)
            add_once(legend, text_format("%s marks an estimate: " WHY_AN_ESTIMATE, estimate_mark));
    }
}

void legend_write_line(const char *line, struct output *output)
{
    output_text(output, "# ");
    output_escaped(output, line);
    output_char(output, '\n');
}

void legend_write(const struct text_list *legend, struct output *output)
{
    FOR_EACH (line, legend)
        legend_write_line(*line, output);
}
