#include "render/bottleneck.h"

enum tone tone_of_bottleneck(enum bottleneck_kind kind)
{
    static const enum tone tones[] = {
        [BOTTLENECK_NONE] = TONE_PLAIN,
        [BOTTLENECK_RETIRING] = TONE_RETIRING,
        [BOTTLENECK_SPECULATION] = TONE_SPECULATION,
        [BOTTLENECK_FRONTEND] = TONE_FRONTEND,
        [BOTTLENECK_BACKEND] = TONE_BACKEND,
        [BOTTLENECK_OTHER] = TONE_OTHER_LOSS,
    };
    return tones[kind];
}

const char *bottleneck_name(const struct table *table, const struct estimate *estimates)
{
    const struct topdown_node *node = topdown_bottleneck(&table->topdown, estimates);
    return node ? table->metrics.items[node->binding].metric->name : NULL;
}

enum tone bottleneck_tone(const struct table *table, const struct estimate *estimates)
{
    const struct topdown_node *node = topdown_bottleneck(&table->topdown, estimates);
    return node ? tone_of_bottleneck(node->kind) : TONE_PLAIN;
}

enum tone bottleneck_write(const struct table *table, const struct estimate *estimates, struct output *text)
{
    const char *name = bottleneck_name(table, estimates);
    if (name)
        output_text(text, name);
    return bottleneck_tone(table, estimates);
}

enum tone metric_tone(const struct table *table, const struct estimate *estimates, size_t metric)
{
    if (estimates[metric].withheld)
        return TONE_QUIET;
    if (!table->metrics.items[metric].metric->topdown_level)
        return TONE_METRIC;
    const struct topdown_node *node = topdown_bottleneck(&table->topdown, estimates);
    return topdown_leads_to(&table->topdown, (u32)metric, node) ? tone_of_bottleneck(node->kind) : TONE_PLAIN;
}

bool metric_is_folded(const struct table *table, const struct metric *metric)
{
    bool orders_rows = metric == table->ordering.metric;
    return metric->topdown_level > 1 && !orders_rows && !table->settings->metrics->topdown.level;
}

void folded_metrics_explain(struct text_list *legend, const struct table *table)
{
    u32 deepest = 0;
    FOR_EACH (binding, &table->metrics)
        if (!binding->withheld && metric_is_folded(table, binding->metric))
            deepest = MAX(deepest, binding->metric->topdown_level);
    if (deepest)
        vector_push(legend, text_format("--td-level %u shows all the shares below level 1", deepest));
}

void json_bottleneck(struct json *json, const char *key, const struct table *table,
                     const struct estimate *estimates)
{
    if (table->topdown.count)
        json_text(json, key, bottleneck_name(table, estimates));
}

void bottleneck_explain(struct text_list *legend, const struct table *table)
{
    if (table->topdown.count)
        text_list_add(legend,
                      "Bottleneck is blank where no share is the largest by more than the sampling error");
}
