#include "render/flame/sources.h"

#include "render/metric.h"
#include "views/table/order.h"

enum { HOTTEST_FUNCTIONS = 20, FEWEST_FUNCTIONS_OF_MEMBER = 3, HOTTEST_LINES = 60 };
enum { CONTEXT = 3 }; /* the neighbours of a hot line on each side */

#define LEAST_PERCENT 0.1                       /* of all, for a function */
#define HOT_PERCENT (100.0 / HOTTEST_LINES / 4) /* of its function, for a line */

static void write_metric(const struct metric *metric, const struct estimate *estimate, struct json *json)
{
    SCOPED(output) value = {0};
    estimate_write(&value, metric, estimate);
    json_begin_array(json, NULL);
    json_text(json, NULL, output_peek(&value));
    json_shown_text(json, NULL, estimate->withheld);
    json_end_array(json);
}

/* `samples` is NULL for a line that is only there to be read. */
static void write_line(const struct table *table, const char *label, const char *text,
                       const struct code_samples *samples, struct json *json)
{
    bool has_samples = samples && weights_have_samples(samples->weights, table->events.count);
    json_begin_object(json, NULL);
    json_shown_text(json, "label", label);
    json_shown_text(json, "text", text ? text : "");
    json_begin_array(json, "periods");
    if (has_samples)
        for (size_t i = 0; i < table->events.count; i++)
            json_u64(json, NULL, samples->weights[i].period);
    json_end_array(json);
    json_begin_array(json, "metrics");
    if (has_samples)
        for (size_t i = 0; i < table->metrics.count; i++)
            write_metric(table->metrics.items[i].metric, &samples->metrics[i], json);
    json_end_array(json);
    json_end_object(json);
}

/* A null stands for lines that are left out. */
static void write_gap(struct json *json)
{
    json_null(json, NULL);
}

/* The function's own lines come before those that were inlined into it. */
static int compare_places(const void *left, const void *right, void *context)
{
    const struct annotated_line *lines = context;
    const struct annotated_line *a = &lines[load_u32(left)];
    const struct annotated_line *b = &lines[load_u32(right)];
    if (!a->inlined != !b->inlined)
        return a->inlined ? 1 : -1;
    int order = strcmp(a->file, b->file);
    return order ? order : COMPARE(a->number, b->number);
}

struct line_range {
    u32 first;
    u32 end;
};

/* A hot line with its neighbours, short of the next hot line, which may be NULL. */
static struct line_range range_around(const struct annotated_line *line, const struct annotated_line *next)
{
    struct line_range range = {line->number - MIN(line->number, CONTEXT), line->number + CONTEXT + 1};
    if (next && text_equal(next->file, line->file) && next->number > line->number)
        range.end = MIN(range.end, next->number);
    return range;
}

static void write_range(const struct table *table, const struct annotated_line *hot, struct line_range range,
                        struct source_texts *texts, struct json *json)
{
    for (u32 number = range.first; number < range.end; number++) {
        const char *text = source_texts_line(texts, hot->file, number);
        AUTO_FREE char *label = text_format("%s:%u", text_base_name(hot->file), number);
        if (number == hot->number)
            write_line(table, label, text, &hot->samples, json);
        else if (text)
            write_line(table, label, text, NULL, json);
    }
}

static void write_source(const struct annotation *annotation, struct id_list *hot, struct source_texts *texts,
                         struct json *json)
{
    const struct annotated_line *lines = annotation->lines.items;
    vector_sort_with(hot, compare_places, annotation->lines.items);
    const char *last_file = NULL;
    u32 last_end = 0;
    for (size_t i = 0; i < hot->count; i++) {
        const struct annotated_line *line = &lines[hot->items[i]];
        const struct annotated_line *next = i + 1 < hot->count ? &lines[hot->items[i + 1]] : NULL;
        struct line_range range = range_around(line, next);
        bool is_same_file = last_file && text_equal(last_file, line->file);
        bool continues_last = is_same_file && range.first <= last_end && last_end <= line->number;
        if (continues_last)
            range.first = last_end;
        else if (last_file)
            write_gap(json);
        write_range(annotation->table, line, range, texts, json);
        last_file = line->file;
        last_end = range.end;
    }
}

static bool is_hot(const struct annotation *annotation, const struct code_samples *samples)
{
    struct percent_type local_period = {0};
    for (size_t i = 0; i < annotation->table->events.count; i++)
        if (annotation_percent(annotation, local_period, i, samples->weights[i]) >= HOT_PERCENT)
            return true;
    return false;
}

static void write_instructions(const struct annotation *annotation, struct json *json)
{
    const struct annotated_instruction *all = annotation->instructions.items;
    size_t count = annotation->instructions.count;
    size_t last_end = 0;
    for (size_t hot = 0; hot < count; hot++) {
        if (!is_hot(annotation, &all[hot].samples))
            continue;
        size_t first = hot - MIN(hot, CONTEXT);
        size_t end = MIN(hot + CONTEXT + 1, count);
        if (last_end > 0 && last_end < first)
            write_gap(json);
        for (size_t i = MAX(first, last_end); i < end; i++) {
            AUTO_FREE char *label = text_format("%llx", all[i].address);
            write_line(annotation->table, label, all[i].text, &all[i].samples, json);
        }
        last_end = end;
    }
}

static bool any_has_text(const struct annotation *annotation, const struct id_list *lines)
{
    FOR_EACH (line, lines)
        if (annotation->lines.items[*line].text)
            return true;
    return false;
}

/* Its source where that can be read, and else its instructions. */
static void write_lines(const struct annotation *annotation, struct source_texts *texts, struct json *json)
{
    SCOPED(id_list) ranked = {0};
    annotation_rank_lines(annotation, &ranked);
    SCOPED(id_list) hot = {0};
    FOR_EACH (line, &ranked)
        if (hot.count < HOTTEST_LINES || is_hot(annotation, &annotation->lines.items[*line].samples))
            vector_push(&hot, *line);
    json_begin_array(json, "lines");
    if (any_has_text(annotation, &ranked))
        write_source(annotation, &hot, texts, json);
    else
        write_instructions(annotation, json);
    json_end_array(json);
}

static void write_function(struct table *table, const struct row *row,
                           const struct annotation_settings *settings, struct json *json)
{
    SCOPED(annotation) annotation = {0};
    /* The page shows code with no symbol as its binary, which has no listing. */
    if (!annotation_init_for_row(&annotation, table, row, settings) ||
        !binary_symbol_holding(annotation.binary, annotation.extent.start))
        return;
    json_begin_object(json, NULL);
    json_shown_text(json, "name", annotation.name);
    json_shown_text(json, "binary", annotation.binary->name);
    json_shown_text(json, "problem", annotation.notes.count ? annotation.notes.items[0].text : NULL);
    json_begin_array(json, "totals");
    for (size_t i = 0; i < table->events.count; i++)
        json_u64(json, NULL, annotation.totals[i].period);
    json_end_array(json);
    write_lines(&annotation, settings->texts, json);
    json_end_object(json);
}

void flame_sources_write(struct table *table, const struct annotation_settings *settings, struct json *json)
{
    size_t for_each_member = MAX(HOTTEST_FUNCTIONS / table->events.count, FEWEST_FUNCTIONS_OF_MEMBER);
    SCOPED(id_list) written = {0};
    json_begin_array(json, "sources");
    for (u32 member = 0; member < table->events.count; member++) {
        table_sort(table, (struct ordering){.member = member});
        for (size_t i = 0; i < MIN(table->rows.count, for_each_member); i++) {
            const struct row *row = &table->rows.items[i];
            if (table_row_percent(table, row) < LEAST_PERCENT || id_list_contains(&written, row->id))
                continue;
            vector_push(&written, row->id);
            write_function(table, row, settings, json);
        }
    }
    json_end_array(json);
}
