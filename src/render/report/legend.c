#include "render/report/legend.h"

#include "render/bottleneck.h"
#include "render/duration.h"
#include "render/metric.h"

static bool has_recursion(const struct outline *outline)
{
    FOR_EACH (place, &outline->places)
        if (place->is_recursive)
            return true;
    return false;
}

static void explain_peek(struct text_list *legend, const struct outline *outline)
{
    if (!outline->rows.count) {
        text_list_add(legend, "No sample here passed through that function");
        return;
    }
    text_list_add(legend, "A caller's or callee's row counts only the samples with that call; Share is their "
                          "part of the function's samples");
    text_list_add(legend,
                  "Self counts the samples taken in the called function itself, even if it is inlined");
    if (has_recursion(outline))
        text_list_add(legend,
                      "With recursion a sample counts once for each different call in its stack, so shares "
                      "can add up to more than 100%");
}

static void explain_setup(struct text_list *legend, const struct table *table)
{
    const struct setup_list *setups = profile_setups(table->profile);
    if (!setups->count)
        return;
    u32 number = table_event(table, 0)->setup;
    const struct setup *setup = &setups->items[number];
    SCOPED(output) text = {0};
    if (setups->count > 1)
        output_format(&text, "Setup %u of %zu: ", number + 1, setups->count);
    output_format(&text, "%s recording%s of %s", group_digits(setup->recordings).text,
                  plural(setup->recordings), setup->description);
    if (table->metrics.count && setup->recordings_in_ratios < setup->recordings)
        output_format(&text, "; metrics are from %s of them", group_digits(setup->recordings_in_ratios).text);
    vector_push(legend, output_take(&text));
}

void report_legend_add(struct text_list *legend, const struct table *table, const struct shown_rows *shown,
                       const struct report_layout *layout)
{
    explain_setup(legend, table);
    size_t earlier = legend->count;
    for (size_t i = 0; table->metrics.count && i < shown->outline.rows.count; i++)
        estimates_explain(legend, &table->metrics, row_metrics(&shown->outline.rows.items[i]), ESTIMATE_SIGN);
    bottleneck_explain(legend, table);
    folded_metrics_explain(legend, table);
    bool explains_metrics = legend->count > earlier;
    if (profile_settings(table->profile)->weighs_by_wall_time)
        text_list_add(legend, "Each sample's period is divided by the number of threads that were running");
    if (layout->shape == SHAPE_PEEK)
        explain_peek(legend, &shown->outline);
    else if (explains_metrics && table->settings->with_children)
        text_list_add(
            legend,
            "Metrics include each row's callees, as Children does; --no-children gives those of Self");
}

char *report_time_totals(const struct table *table)
{
    return text_format(
        "Time of all threads: %s on the CPU + %s off it = %s. Every percentage is of that total.",
        duration_text(table->totals[0].period).text, duration_text(table->totals[1].period).text,
        duration_text(table->totals[table->total_time].period).text);
}
