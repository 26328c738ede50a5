#include "render/listing.h"

#include "base/io/escape.h"
#include "render/bottleneck.h"
#include "render/grid/text.h"
#include "render/metric.h"
#include "symbols/demangle.h"
#include "symbols/interpreted.h"

enum { PERCENT_WIDTH = 8, SAMPLES_WIDTH = 8, PERIOD_WIDTH = 13, LONGEST_INLINED = 24 };

enum number_kind { NUMBER_PERCENT, NUMBER_SAMPLES, NUMBER_PERIOD, NUMBER_METRIC, NUMBER_BOTTLENECK };

struct listing_column {
    enum number_kind kind;
    size_t metric; /* of the table */
};

static size_t row_of_line(const struct listing *listing, struct listing_line line)
{
    if (line.instruction != NO_ID)
        return line.instruction;
    return listing->annotation->instructions.count + line.source;
}

static const struct code_samples *samples_of_row(const struct annotation *annotation, size_t row)
{
    if (row < annotation->instructions.count)
        return &annotation->instructions.items[row].samples;
    return &annotation->lines.items[row - annotation->instructions.count].samples;
}

/* A count starts with a space, so that one that is too wide still stands apart. */
static enum tone write_cell(void *context, struct grid_place place, struct output *text)
{
    const struct listing *listing = context;
    const struct annotation *annotation = listing->annotation;
    const struct code_samples *samples = samples_of_row(annotation, place.row);
    struct listing_column column = listing->columns.items[place.column];
    size_t member = table_shown_member(annotation->table, place.part);
    struct weight weight = samples->weights[member];
    switch (column.kind) {
    case NUMBER_PERCENT:
        output_format(text, "%.2f", annotation_percent(annotation, listing->style->percent, member, weight));
        break;
    case NUMBER_SAMPLES:
        output_format(text, " %llu", weight.samples);
        break;
    case NUMBER_PERIOD:
        output_format(text, " %llu", weight.period);
        break;
    case NUMBER_METRIC:
        if (annotation_has_samples(annotation, samples))
            estimate_write(text, annotation->table->metrics.items[column.metric].metric,
                           &samples->metrics[column.metric]);
        break;
    case NUMBER_BOTTLENECK:
        if (annotation_has_samples(annotation, samples))
            bottleneck_write(annotation->table, samples->metrics, text);
        break;
    }
    return TONE_PLAIN;
}

static void add_weights(struct listing *listing, enum number_kind kind, const char *heading, size_t width)
{
    vector_push(&listing->columns, (struct listing_column){.kind = kind});
    struct grid_column *column = grid_add_column(&listing->grid, heading, GRID_NUMBERS);
    column->parts = table_shown_count(listing->annotation->table);
    column->width = width;
    column->gap = 0;
}

static void add_fitted(struct listing *listing, struct listing_column column, const char *heading)
{
    struct grid *grid = &listing->grid;
    vector_push(&listing->columns, column);
    grid_add_column(grid, heading, GRID_NUMBERS);
    grid_fit_column(grid, grid->columns.count - 1, grid->row_count);
}

/* Beside the code there is room for one level of top-down. The bottleneck tells of the deeper ones. */
static void add_metrics(struct listing *listing)
{
    const struct table *table = listing->annotation->table;
    for (size_t i = 0; i < table->metrics.count; i++) {
        const struct binding *binding = &table->metrics.items[i];
        if (!binding->withheld && binding->metric->topdown_level <= 1)
            add_fitted(listing, (struct listing_column){NUMBER_METRIC, i}, binding->metric->name);
    }
    if (table->topdown.count)
        add_fitted(listing, (struct listing_column){.kind = NUMBER_BOTTLENECK}, BOTTLENECK_HEADING);
}

static void add_columns(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const struct annotation_style *style = listing->style;
    if (!style->shows_samples && !style->shows_period)
        add_weights(listing, NUMBER_PERCENT, "Percent", PERCENT_WIDTH);
    if (style->shows_samples)
        add_weights(listing, NUMBER_SAMPLES, "Samples", SAMPLES_WIDTH);
    if (style->shows_period)
        add_weights(listing, NUMBER_PERIOD, "Period", PERIOD_WIDTH);
    if (weights_have_samples(annotation->totals, annotation->table->events.count))
        add_metrics(listing);
}

static void add_lines(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    bool shows_source = listing->style->shows_source && annotation->binary->kind != BINARY_INTERPRETED;
    u32 last_source = NO_ID;
    for (u32 i = 0; i < annotation->instructions.count; i++) {
        u32 source = annotation->instructions.items[i].line;
        if (shows_source && source != NO_ID && source != last_source)
            vector_push(listing, (struct listing_line){NO_ID, source});
        vector_push(listing, (struct listing_line){i, source});
        last_source = source;
    }
}

void listing_init(struct listing *listing, const struct annotation *annotation,
                  const struct annotation_style *style)
{
    *listing = (struct listing){.annotation = annotation, .style = style};
    listing->grid.source = (struct grid_source){listing, write_cell};
    listing->grid.row_count = annotation->instructions.count + annotation->lines.count;
    add_columns(listing);
    add_lines(listing);
}

void listing_deinit(struct listing *listing)
{
    vector_deinit(listing);
    grid_deinit(&listing->grid);
    vector_deinit(&listing->columns);
}

const struct code_samples *listing_samples(const struct listing *listing, struct listing_line line)
{
    return samples_of_row(listing->annotation, row_of_line(listing, line));
}

enum tone listing_heat(const struct listing *listing, struct listing_line line)
{
    const struct annotation *annotation = listing->annotation;
    u32 member = annotation->table->ordering.member;
    const struct code_samples *samples = listing_samples(listing, line);
    if (annotation->table->topdown.count && annotation_has_samples(annotation, samples))
        return bottleneck_tone(annotation->table, samples->metrics);
    struct weight weight = samples->weights[member];
    struct percent_type local_period = {0};
    return tone_of_percent(annotation_percent(annotation, local_period, member, weight));
}

void listing_write_heading(const struct listing *listing, struct output *output)
{
    grid_write_headings(&listing->grid, "", output);
}

void listing_write_numbers(struct listing *listing, struct listing_line line, struct output *output)
{
    grid_write_row(&listing->grid, row_of_line(listing, line), false, output);
}

void listing_write_blank(const struct listing *listing, struct output *output)
{
    FOR_EACH (column, &listing->grid.columns)
        output_repeat(output, ' ', column->gap + grid_column_width(column));
}

static void write_source(const struct annotated_line *source, struct output *output)
{
    SCOPED(output) line = {0};
    output_format(&line, "%s:%u", text_base_name(source->file), source->number);
    if (source->inlined) {
        AUTO_FREE char *name = name_shortened(source->inlined, LONGEST_INLINED);
        output_format(&line, " (%s, inlined)", name);
    }
    if (source->text)
        output_format(&line, "  %s", source->text);
    AUTO_FREE char *text = output_take(&line);
    output_escaped(output, text_trim(text));
}

void listing_write_code(const struct listing *listing, struct listing_line line, struct output *output)
{
    const struct annotation *annotation = listing->annotation;
    if (line.instruction == NO_ID) {
        write_source(&annotation->lines.items[line.source], output);
        return;
    }
    const struct annotated_instruction *instruction = &annotation->instructions.items[line.instruction];
    if (annotation->binary->kind == BINARY_INTERPRETED)
        output_format(output, "%5u  ", interpreted_line_at(instruction->address));
    else
        output_format(output, "  %llx:  ", instruction->address);
    output_escaped(output, instruction->text);
}
