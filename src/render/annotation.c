#include "render/annotation.h"

#include "base/io/escape.h"
#include "render/metric.h"
#include "render/table_json.h"
#include "symbols/demangle.h"

enum { PERCENT_WIDTH = 8, SAMPLES_WIDTH = 8, PERIOD_WIDTH = 13, LONGEST_INLINED = 24 };

static bool has_samples(const struct annotation *annotation, const struct cells *cells)
{
    return cells && weights_have_samples(cells->weights, annotation->table->events.count);
}

static void widen_metrics(struct listing *listing, const struct cells *cells)
{
    const struct binding_list *metrics = &listing->annotation->table->metrics;
    for (size_t i = 0; i < metrics->count && has_samples(listing->annotation, cells); i++) {
        SCOPED(output) text = {0};
        estimate_write(&text, metrics->items[i].metric, &cells->metrics[i]);
        if (!metrics->items[i].withheld)
            listing->metric_widths.items[i] =
                MAX(listing->metric_widths.items[i],
                    (u32)MAX(text.size, escaped_width(metrics->items[i].metric->name)));
    }
}

void listing_init(struct listing *listing, const struct annotation *annotation,
                  const struct annotation_style *style)
{
    *listing = (struct listing){.annotation = annotation, .style = style};
    vector_extend(&listing->metric_widths, annotation->table->metrics.count);
    u32 source = NO_ID;
    for (u32 i = 0; i < annotation->instructions.count; i++) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[i];
        if (style->shows_source && instruction->line != source && instruction->line != NO_ID)
            vector_push(listing, (struct listing_line){NO_ID, instruction->line});
        vector_push(listing, (struct listing_line){i, source = instruction->line});
        widen_metrics(listing, &instruction->cells);
    }
    FOR_EACH (line, &annotation->lines)
        widen_metrics(listing, &line->cells);
}

void listing_deinit(struct listing *listing)
{
    vector_deinit(listing);
    id_list_deinit(&listing->metric_widths);
}

void listing_write_heading(const struct listing *listing, struct output *output)
{
    const struct annotation_style *style = listing->style;
    const struct table *table = listing->annotation->table;
    int members = (int)table->events.count;
    if (!style->shows_samples && !style->shows_period)
        output_padded(output, "Percent", members * PERCENT_WIDTH);
    if (style->shows_samples)
        output_padded(output, "Samples", members * SAMPLES_WIDTH);
    if (style->shows_period)
        output_padded(output, "Period", members * PERIOD_WIDTH);
    for (size_t i = 0; i < table->metrics.count; i++)
        if (listing->metric_widths.items[i])
            output_padded(output, table->metrics.items[i].metric->name,
                          2 + (int)listing->metric_widths.items[i]);
}

void listing_write_cells(const struct listing *listing, const struct cells *cells, struct output *output)
{
    const struct annotation_style *style = listing->style;
    const struct annotation *annotation = listing->annotation;
    const struct table *table = annotation->table;
    if (!cells) {
        SCOPED(output) heading = {0};
        listing_write_heading(listing, &heading);
        output_repeat(output, ' ', escaped_width(output_peek(&heading)));
        return;
    }
    for (size_t i = 0; i < table->events.count && !style->shows_samples && !style->shows_period; i++)
        output_format(output, "%*.2f", PERCENT_WIDTH,
                      annotation_percent(annotation, style->percent, i, cells->weights[i]));
    for (size_t i = 0; i < table->events.count && style->shows_samples; i++)
        output_format(output, " %*llu", SAMPLES_WIDTH - 1, cells->weights[i].samples);
    for (size_t i = 0; i < table->events.count && style->shows_period; i++)
        output_format(output, " %*llu", PERIOD_WIDTH - 1, cells->weights[i].period);
    for (size_t i = 0; i < table->metrics.count; i++) {
        SCOPED(output) text = {0};
        if (has_samples(annotation, cells))
            estimate_write(&text, table->metrics.items[i].metric, &cells->metrics[i]);
        if (listing->metric_widths.items[i])
            output_padded(output, output_peek(&text), 2 + (int)listing->metric_widths.items[i]);
    }
}

void listing_write_code(const struct listing *listing, struct listing_line line, struct output *output)
{
    const struct annotation *annotation = listing->annotation;
    if (line.instruction != NO_ID) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[line.instruction];
        output_format(output, "  %llx:  ", instruction->address);
        output_escaped(output, instruction->text);
        return;
    }
    const struct annotated_line *source = &annotation->lines.items[line.source];
    AUTO_FREE char *inlined = name_shortened(source->inlined ? source->inlined : "", LONGEST_INLINED);
    AUTO_FREE char *text = text_format("%s:%u%s%s%s  %s", text_base_name(source->file), source->number,
                                       source->inlined ? " (" : "", inlined,
                                       source->inlined ? ", inlined)" : "", source->text ? source->text : "");
    output_escaped(output, text_trim(text));
}

static void write_title(const struct annotation *annotation, const struct annotation_style *style,
                        struct output *output)
{
    const struct table *table = annotation->table;
    SCOPED(text_list) legend = {0};
    vector_push(&legend, text_format("%s in %s (percent: %s %s)", annotation->name, annotation->binary->path,
                                     style->percent.is_global ? "global" : "local",
                                     style->percent.by_samples ? "hits" : "period"));
    for (size_t i = 0; i < table->events.count; i++)
        vector_push(
            &legend,
            text_format("Column %zu: %s, with %llu samples and a period of %llu here, which is %.2f%% of all",
                        i, table_event(table, i)->name, annotation->totals[i].samples,
                        annotation->totals[i].period, table_percent(table, i, annotation->totals[i])));
    FOR_EACH (instruction, &annotation->instructions)
        if (has_samples(annotation, &instruction->cells))
            estimates_explain(&legend, &table->metrics, instruction->cells.metrics);
    FOR_EACH (note, &annotation->notes)
        text_list_add(&legend, note->text);
    legend_write(&legend, output);
}

static void write_line(const struct listing *listing, const struct cells *cells, struct listing_line line,
                       struct output *output, bool has_colour)
{
    const struct annotation *annotation = listing->annotation;
    u32 member = annotation->table->ordering.member;
    double percent =
        cells ? annotation_percent(annotation, (struct percent_type){0}, member, cells->weights[member]) : 0;
    const char *colour = !has_colour      ? NULL
                         : !cells         ? "34"
                         : percent >= 5   ? "31"
                         : percent >= 0.5 ? "32"
                                          : NULL;
    if (colour)
        output_format(output, "\033[%sm", colour);
    listing_write_cells(listing, cells, output);
    output_text(output, " : ");
    listing_write_code(listing, line, output);
    output_text(output, colour ? "\033[0m\n" : "\n");
}

static void write_text(const struct annotation *annotation, const struct annotation_style *style,
                       struct output *output)
{
    bool has_colour = output_wants_colour(output);
    SCOPED(listing) listing;
    listing_init(&listing, annotation, style);
    write_title(annotation, style, output);
    SCOPED(id_list) hottest = {0};
    if (style->ranks_lines)
        annotation_rank_lines(annotation, &hottest);
    if (hottest.count) {
        listing_write_heading(&listing, output);
        output_text(output, " | The hottest source lines\n");
    }
    FOR_EACH (line, &hottest)
        write_line(&listing, &annotation->lines.items[*line].cells, (struct listing_line){NO_ID, *line},
                   output, has_colour);
    output_text(output, hottest.count ? "\n" : "");

    listing_write_heading(&listing, output);
    output_text(output, style->shows_source ? " | Source code & Disassembly\n" : " | Disassembly\n");
    FOR_EACH (line, &listing)
        write_line(&listing,
                   line->instruction == NO_ID ? NULL
                                              : &annotation->instructions.items[line->instruction].cells,
                   *line, output, has_colour);
    output_char(output, '\n');
}

static void write_json_cells(const struct annotation *annotation, const struct annotation_style *style,
                             const struct annotated_line *line, const struct cells *cells, struct json *json)
{
    json_text(json, "file", line ? line->file : NULL);
    json_id(json, "line", line ? line->number : NO_ID);
    json_begin_array(json, "self");
    for (size_t i = 0; i < annotation->table->events.count; i++) {
        json_begin_object(json, NULL);
        json_u64(json, "samples", cells->weights[i].samples);
        json_u64(json, "period", cells->weights[i].period);
        json_double(json, "percent", annotation_percent(annotation, style->percent, i, cells->weights[i]));
        json_end_object(json);
    }
    json_end_array(json);
    json_estimates(json, "metrics", &annotation->table->metrics, cells->metrics);
}

static void write_json(const struct annotation *annotation, const struct annotation_style *style,
                       struct json *json)
{
    json_begin_object(json, NULL);
    json_text(json, "symbol", annotation->name);
    json_text(json, "dso", annotation->binary->name);
    json_sampled_events(json, annotation->table->profile, &annotation->table->events, annotation->totals);
    json_notes(json, &annotation->notes);
    json_begin_array(json, "lines");
    FOR_EACH (instruction, &annotation->instructions) {
        json_begin_object(json, NULL);
        json_address(json, "address", instruction->address);
        json_text(json, "text", instruction->text);
        write_json_cells(annotation, style,
                         instruction->line == NO_ID ? NULL : &annotation->lines.items[instruction->line],
                         &instruction->cells, json);
        json_end_object(json);
    }
    json_end_array(json);

    SCOPED(id_list) hottest = {0};
    annotation_rank_lines(annotation, &hottest);
    json_begin_array(json, "source_lines");
    FOR_EACH (index, &hottest) {
        const struct annotated_line *line = &annotation->lines.items[*index];
        json_begin_object(json, NULL);
        json_text(json, "text", line->text);
        json_text(json, "inlined", line->inlined);
        write_json_cells(annotation, style, line, &line->cells, json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

bool annotations_write_text(const struct annotation_report *report, struct output *output)
{
    SCOPED(annotation_walk) walk;
    annotation_walk_init(&walk, &report->functions);
    bool has_any = false;
    while (!output->errnum && annotation_walk_next(&walk)) {
        write_text(&walk.current, report->style, output);
        has_any = true;
    }
    return has_any;
}

bool annotations_write_json(const struct annotation_report *report, struct output *output)
{
    SCOPED(annotation_walk) walk;
    annotation_walk_init(&walk, &report->functions);
    if (!annotation_walk_next(&walk))
        return false;
    struct json json = json_begin_document(output, 4);
    json_notes(&json, report->notes);
    json_begin_array(&json, "symbols");
    do
        write_json(&walk.current, report->style, &json);
    while (!output->errnum && annotation_walk_next(&walk));
    json_end_array(&json);
    json_end_object(&json);
    return true;
}
