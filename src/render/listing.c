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

/* The instruction of the same function at which a jump lands, or NO_ID. */
static u32 landing_of(const struct annotation *annotation, const struct annotated_instruction *jump)
{
    u32 index = jump->is_jump ? annotation_find(annotation, jump->target) : NO_ID;
    return index != NO_ID && annotation->instructions.items[index].address == jump->target ? index : NO_ID;
}

static void mark_targets(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    listing->is_target = NEW_ARRAY(bool, annotation->instructions.count);
    FOR_EACH (instruction, &annotation->instructions) {
        u32 landing = landing_of(annotation, instruction);
        if (landing != NO_ID)
            listing->is_target[landing] = true;
    }
}

void listing_init(struct listing *listing, const struct annotation *annotation,
                  const struct annotation_style *style)
{
    *listing = (struct listing){.annotation = annotation, .style = style};
    listing->grid.source = (struct grid_source){listing, .write_cell = write_cell};
    listing->grid.row_count = annotation->instructions.count + annotation->lines.count;
    add_columns(listing);
    add_lines(listing);
    FOR_EACH (instruction, &annotation->instructions)
        listing->most_bytes = MAX(listing->most_bytes, instruction->bytes.size);
    if (style->shows_jumps && annotation->has_code)
        mark_targets(listing);
}

void listing_deinit(struct listing *listing)
{
    vector_deinit(listing);
    grid_deinit(&listing->grid);
    vector_deinit(&listing->columns);
    free(TAKE(listing->is_target));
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
    if (listing->style->shows_jumps &&
        !annotation_has_samples(listing->annotation, listing_samples(listing, line)))
        listing_write_blank(listing, output);
    else
        grid_write_row(&listing->grid, row_of_line(listing, line), false, output);
}

void listing_write_blank(const struct listing *listing, struct output *output)
{
    FOR_EACH (column, &listing->grid.columns)
        output_repeat(output, ' ', column->gap + grid_column_width(column));
}

static void write_source(const struct annotated_line *source, struct naming naming, struct output *output)
{
    SCOPED(output) line = {0};
    output_format(&line, "%s:%u", naming.has_full_paths ? source->file : text_base_name(source->file),
                  source->number);
    if (source->inlined) {
        AUTO_FREE char *name = name_shortened(source->inlined, LONGEST_INLINED);
        output_format(&line, " (%s, inlined)", name);
    }
    if (source->text)
        output_format(&line, "  %s", source->text);
    AUTO_FREE char *text = output_take(&line);
    output_escaped(output, text_trim(text));
}

static void write_bytes(const struct listing *listing, struct span bytes, struct output *output)
{
    if (!listing->style->shows_bytes)
        return;
    for (size_t i = 0; i < bytes.size; i++)
        output_format(output, "%02x ", bytes.bytes[i]);
    output_repeat(output, ' ', strlen("ff ") * (listing->most_bytes - bytes.size) + 1);
}

/* A label is the distance from the function's first instruction. */
static void write_with_jumps(const struct listing *listing, u32 index, struct output *output)
{
    enum { LABEL_WIDTH = 6 };
    const struct annotation *annotation = listing->annotation;
    const struct annotated_instruction *instruction = &annotation->instructions.items[index];
    u64 start = annotation->instructions.items[0].address;
    if (listing->is_target[index])
        output_format(output, "%*llx: ", LABEL_WIDTH, instruction->address - start);
    else
        output_repeat(output, ' ', LABEL_WIDTH + strlen(": "));
    write_bytes(listing, instruction->bytes, output);

    u32 landing = landing_of(annotation, instruction);
    if (landing == NO_ID) {
        output_text(output, instruction->target ? "→ " : "  ");
        output_escaped(output, instruction->text);
        return;
    }
    /* The target's address is the last word before its name. */
    AUTO_FREE char *operation = memory_copy(instruction->text, strcspn(instruction->text, "<"));
    char *address = strrchr(text_trim(operation), ' ');
    if (address)
        *address = '\0';
    output_text(output, landing > index ? "↓ " : "↑ ");
    output_escaped(output, operation);
    output_format(output, " %llx", instruction->target - start);
}

void listing_write_code(const struct listing *listing, struct listing_line line, struct output *output)
{
    const struct annotation *annotation = listing->annotation;
    if (line.instruction == NO_ID) {
        write_source(&annotation->lines.items[line.source], annotation->table->code->naming, output);
        return;
    }
    if (listing->is_target) {
        write_with_jumps(listing, line.instruction, output);
        return;
    }
    const struct annotated_instruction *instruction = &annotation->instructions.items[line.instruction];
    if (annotation->binary->kind == BINARY_INTERPRETED)
        output_format(output, "%5u  ", interpreted_line_at(instruction->address));
    else
        output_format(output, "  %llx:  ", instruction->address);
    write_bytes(listing, instruction->bytes, output);
    output_escaped(output, instruction->text);
}
