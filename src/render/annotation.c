#include "render/annotation.h"

#include "render/bottleneck.h"
#include "render/grid/text.h"
#include "render/metric.h"
#include "render/table_json.h"

/* Text. */

static char *describe_function(const struct annotation *annotation, struct percent_type percent)
{
    return text_format("%s in %s (percent: %s %s)", annotation->name, annotation->binary->path,
                       percent.is_global ? "global" : "local", percent.by_samples ? "hits" : "period");
}

static char *describe_member(const struct annotation *annotation, size_t column)
{
    const struct table *table = annotation->table;
    size_t member = table_shown_member(table, column);
    struct weight total = annotation->totals[member];
    AUTO_FREE char *title = profile_event_title(table->profile, table->events.items[member]);
    return text_format("Column %zu: %s, with %llu samples and a period of %llu here, which is %.2f%% of all",
                       column, title, total.samples, total.period, table_percent(table, member, total));
}

static void write_legend(const struct annotation *annotation, const struct annotation_style *style,
                         struct output *output)
{
    const struct table *table = annotation->table;
    SCOPED(text_list) legend = {0};
    vector_push(&legend, describe_function(annotation, style->percent));
    for (size_t i = 0; i < table_shown_count(table); i++)
        vector_push(&legend, describe_member(annotation, i));
    FOR_EACH (instruction, &annotation->instructions)
        if (annotation_has_samples(annotation, &instruction->samples))
            estimates_explain(&legend, &table->metrics, instruction->samples.metrics, ESTIMATE_SIGN);
    bottleneck_explain(&legend, table);
    FOR_EACH (note, &annotation->notes)
        text_list_add(&legend, note->text);
    legend_write(&legend, output);
}

struct text_writer {
    struct listing *listing;
    struct output *output;
    bool has_colour;
};

static void write_line(const struct text_writer *writer, struct listing_line line, bool with_numbers)
{
    struct output *output = writer->output;
    enum tone tone = TONE_PLAIN;
    if (writer->has_colour)
        tone = with_numbers ? listing_heat(writer->listing, line) : TONE_SOURCE;
    tone_begin(tone, output);
    if (with_numbers)
        listing_write_numbers(writer->listing, line, output);
    else
        listing_write_blank(writer->listing, output);
    output_text(output, " : ");
    listing_write_code(writer->listing, line, output);
    tone_end(tone, output);
    output_char(output, '\n');
}

static void write_heading(const struct text_writer *writer, const char *title)
{
    listing_write_heading(writer->listing, writer->output);
    output_format(writer->output, " | %s\n", title);
}

static void write_hottest_lines(const struct text_writer *writer)
{
    SCOPED(id_list) hottest = {0};
    annotation_rank_lines(writer->listing->annotation, &hottest);
    if (!hottest.count)
        return;
    write_heading(writer, "The hottest source lines");
    FOR_EACH (source, &hottest)
        write_line(writer, (struct listing_line){NO_ID, *source}, true);
    output_char(writer->output, '\n');
}

static void write_text(const struct annotation *annotation, const struct annotation_style *style,
                       struct output *output)
{
    SCOPED(listing) listing;
    listing_init(&listing, annotation, style);
    struct text_writer writer = {&listing, output, output_wants_colour(output)};
    write_legend(annotation, style, output);
    if (style->ranks_lines)
        write_hottest_lines(&writer);
    write_heading(&writer, style->shows_source ? "Source code & Disassembly" : "Disassembly");
    FOR_EACH (line, &listing) {
        bool is_instruction = line->instruction != NO_ID;
        write_line(&writer, *line, is_instruction);
    }
    output_char(output, '\n');
}

/* JSON. */

static void write_json_samples(const struct annotation *annotation, const struct annotation_style *style,
                               const struct annotated_line *line, const struct code_samples *samples,
                               struct json *json)
{
    json_text(json, "file", line ? line->file : NULL);
    json_id(json, "line", line ? line->number : NO_ID);
    json_begin_array(json, "self");
    for (size_t i = 0; i < annotation->table->events.count; i++) {
        json_begin_object(json, NULL);
        json_u64(json, "samples", samples->weights[i].samples);
        json_u64(json, "period", samples->weights[i].period);
        json_double(json, "percent", annotation_percent(annotation, style->percent, i, samples->weights[i]));
        json_end_object(json);
    }
    json_end_array(json);
    json_estimates(json, "metrics", &annotation->table->metrics, samples->metrics);
    json_bottleneck(json, "bottleneck", annotation->table, samples->metrics);
}

static void write_json_bytes(struct span bytes, struct json *json)
{
    SCOPED(output) digits = {0};
    for (size_t i = 0; i < bytes.size; i++)
        output_format(&digits, "%02x", bytes.bytes[i]);
    json_text(json, "bytes", output_peek(&digits));
}

static void write_json_instructions(const struct annotation *annotation, const struct annotation_style *style,
                                    struct json *json)
{
    json_begin_array(json, "lines");
    FOR_EACH (instruction, &annotation->instructions) {
        const struct annotated_line *line =
            instruction->line == NO_ID ? NULL : &annotation->lines.items[instruction->line];
        json_begin_object(json, NULL);
        json_address(json, "address", instruction->address);
        json_text(json, "text", instruction->text);
        if (style->shows_bytes)
            write_json_bytes(instruction->bytes, json);
        write_json_samples(annotation, style, line, &instruction->samples, json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json_source(const struct annotation *annotation, const struct annotation_style *style,
                              struct json *json)
{
    SCOPED(id_list) hottest = {0};
    annotation_rank_lines(annotation, &hottest);
    json_begin_array(json, "source_lines");
    FOR_EACH (index, &hottest) {
        const struct annotated_line *line = &annotation->lines.items[*index];
        json_begin_object(json, NULL);
        json_text(json, "text", line->text);
        json_text(json, "inlined", line->inlined);
        write_json_samples(annotation, style, line, &line->samples, json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json(const struct annotation *annotation, const struct annotation_style *style,
                       struct json *json)
{
    json_begin_object(json, NULL);
    json_text(json, "symbol", annotation->name);
    json_text(json, "dso", annotation->binary->name);
    json_sampled_events(json, annotation->table->profile, &annotation->table->events, annotation->totals);
    json_notes(json, &annotation->notes);
    write_json_instructions(annotation, style, json);
    write_json_source(annotation, style, json);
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
