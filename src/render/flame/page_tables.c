#include "render/flame/page_tables.h"

#include "events/metrics/operands.h"

static void write_metric(const struct binding *binding, struct json *json)
{
    const struct metric *metric = binding->metric;
    const struct formula *formula = binding_formula(binding);
    const char *description = metric->definition ? metric->definition->description : NULL;
    json_begin_object(json, NULL);
    json_shown_text(json, "name", metric->name);
    json_shown_text(json, "description", description ? description : metric->text);
    json_bool(json, "isShare", metric_is_share(metric));
    json_bool(json, "isBetterHigh", metric->definition && metric->definition->is_better_high);
    json_bool(json, "isBridged", binding_is_estimate(binding));
    json_shown_text(json, "withheld", binding->withheld);
    json_begin_array(json, "operands");
    for (size_t i = 0; i < formula->operands.count; i++)
        json_id(json, NULL, binding->events[i]);
    json_end_array(json);
    json_begin_array(json, "steps");
    FOR_EACH (step, &formula->steps) {
        json_begin_array(json, NULL);
        json_text(json, NULL, (const char[]){(char)step->kind, '\0'});
        json_double(json, NULL, step->kind == STEP_NUMBER ? step->number : step->inputs[0]);
        for (size_t i = 1; i < step_input_count(step->kind); i++)
            json_u64(json, NULL, step->inputs[i]);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* Level 1, which gives the colours. */
static void write_topdown(const struct table *table, struct json *json)
{
    static const char *const kinds[] = {[BOTTLENECK_RETIRING] = "retiring",
                                        [BOTTLENECK_SPECULATION] = "speculation",
                                        [BOTTLENECK_FRONTEND] = "frontend",
                                        [BOTTLENECK_BACKEND] = "backend",
                                        [BOTTLENECK_OTHER] = "other"};
    json_begin_array(json, "topdown");
    FOR_EACH (node, &table->topdown) {
        if (node->parent != NO_ID)
            continue;
        json_begin_object(json, NULL);
        json_u64(json, "metric", node->binding);
        json_text(json, "kind", kinds[node->kind]);
        json_end_object(json);
    }
    json_end_array(json);
}

/* The kernel adjusts the period of cycles so that their samples come at a steady rate while a thread runs. */
static double time_between_samples(const struct event *event)
{
    bool is_steady =
        event->attr.freq && event->attr.sample_freq && event_counts_generic(event, PERF_COUNT_HW_CPU_CYCLES);
    return is_steady ? (double)NS_PER_SECOND / (double)event->attr.sample_freq : 0;
}

void page_table_write(const struct table *table, u32 side, struct json *json)
{
    json_begin_array(json, "events");
    for (size_t i = 0; i < table->events.count; i++) {
        const struct event *event = table_event(table, i);
        json_begin_object(json, NULL);
        json_u64(json, "side", side);
        json_u64(json, "id", table->events.items[i]);
        json_begin_array(json, "parts");
        FOR_EACH (part, &event->parts)
            json_u64(json, NULL, *part);
        json_end_array(json);
        AUTO_FREE char *title = profile_event_title(table->profile, table->events.items[i]);
        json_shown_text(json, "name", title);
        json_bool(json, "isTime", event_counts_time(event));
        json_double(json, "sampleTime", time_between_samples(event));
        json_double(json, "scale", event_counts_time(event) ? 1 : event->scale);
        json_double(json, "usualPeriod", event_usual_period(event));
        json_bool(json, "leads", event_samples_for_group(event));
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "metrics");
    FOR_EACH (binding, &table->metrics)
        write_metric(binding, json);
    json_end_array(json);
    write_topdown(table, json);
}

void page_rule_write(struct json *json)
{
    json_begin_object(json, "rule");
    json_u64(json, "leastSamples", LEAST_SAMPLES);
    json_double(json, "quantile", ERROR_QUANTILE);
    json_double(json, "periodsUnseen", PERIODS_UNSEEN);
    json_double(json, "mostlyRetiring", MOSTLY_RETIRING);
    json_double(json, "leastLoss", LEAST_LOSS);
    json_text(json, "few", WITHHELD_FOR_FEW);
    json_text(json, "smear", WITHHELD_FOR_SMEAR);
    json_text(json, "zero", WITHHELD_FOR_ZERO);
    json_end_object(json);
}
