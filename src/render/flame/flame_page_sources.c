#include "render/flame/flame_page.h"
#include "render/metric.h"

enum { HOTTEST_FUNCTIONS = 20, HOTTEST_LINES = 60, CONTEXT = 3 };
#define LEAST_PERCENT 0.1

/* `samples` is NULL for a line that is only there to be read. */
static void write_line(const struct table *table, const char *label, const char *text,
                       const struct code_samples *samples, struct json *json)
{
    bool has_samples = samples && weights_have_samples(samples->weights, table->events.count);
    json_begin_object(json, NULL);
    json_shown_text(json, "label", label);
    json_shown_text(json, "text", text ? text : "");
    json_begin_array(json, "periods");
    for (size_t i = 0; has_samples && i < table->events.count; i++)
        json_u64(json, NULL, samples->weights[i].period);
    json_end_array(json);
    json_begin_array(json, "metrics");
    for (size_t i = 0; has_samples && i < table->metrics.count; i++) {
        SCOPED(output) value = {0};
        estimate_write(&value, table->metrics.items[i].metric, &samples->metrics[i]);
        json_begin_array(json, NULL);
        json_text(json, NULL, output_peek(&value));
        json_shown_text(json, NULL, samples->metrics[i].withheld);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static int compare_places(const void *left, const void *right, void *context)
{
    const struct annotated_line *lines = ((const struct annotation *)context)->lines.items;
    const struct annotated_line *a = &lines[*(const u32 *)left], *b = &lines[*(const u32 *)right];
    int order = COMPARE(a->inlined != NULL, b->inlined != NULL);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->number, b->number);
}

/* Each line with samples, among a few of its neighbours. A null stands for what is left out. */
static void write_source(const struct annotation *annotation, struct id_list *hot, struct source_texts *texts,
                         struct json *json)
{
    const struct annotated_line *lines = annotation->lines.items, *last = NULL;
    vector_sort_with(hot, compare_places, (void *)annotation);
    u32 next = 0;
    FOR_EACH (id, hot) {
        const struct annotated_line *line = &lines[*id],
                                    *following = id == vector_last(hot) ? NULL : &lines[id[1]];
        u32 first = line->number - MIN(line->number, CONTEXT), end = line->number + CONTEXT + 1;
        if (last && text_equal(last->file, line->file) && first <= next && next <= line->number)
            first = next;
        else if (last)
            json_null(json, NULL);
        if (following && text_equal(following->file, line->file) && following->number > line->number)
            end = MIN(end, following->number);
        for (next = first; next < end; next++) {
            const char *text = source_texts_line(texts, line->file, next);
            AUTO_FREE char *label = text_format("%s:%u", text_base_name(line->file), next);
            if (text || next == line->number)
                write_line(annotation->table, label, text, next == line->number ? &line->samples : NULL,
                           json);
        }
        last = line;
    }
}

static bool is_hot(const struct annotation *annotation, const struct code_samples *samples)
{
    for (size_t i = 0; i < annotation->table->events.count; i++)
        if (annotation_percent(annotation, (struct percent_type){0}, i, samples->weights[i]) >=
            100.0 / HOTTEST_LINES / 4)
            return true;
    return false;
}

static void write_instructions(const struct annotation *annotation, struct json *json)
{
    const struct annotated_instruction *all = annotation->instructions.items;
    size_t next = 0;
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        if (!is_hot(annotation, &all[i].samples))
            continue;
        if (next && next + CONTEXT < i)
            json_null(json, NULL);
        for (next = MAX(next, i - MIN(i, CONTEXT)); next < MIN(i + CONTEXT, annotation->instructions.count);
             next++) {
            AUTO_FREE char *label = text_format("%llx", all[next].address);
            write_line(annotation->table, label, all[next].text, &all[next].samples, json);
        }
    }
}

static void write_function(struct table *table, const struct row *row,
                           const struct annotation_settings *settings, struct json *json)
{
    SCOPED(annotation) annotation = {0};
    if (!annotation_init_for_row(&annotation, table, row, settings))
        return;
    json_begin_object(json, NULL);
    json_shown_text(json, "name", annotation.name);
    json_shown_text(json, "binary", annotation.binary->name);
    json_shown_text(json, "problem", annotation.notes.count ? annotation.notes.items[0].text : NULL);
    json_begin_array(json, "totals");
    for (size_t i = 0; i < table->events.count; i++)
        json_u64(json, NULL, annotation.totals[i].period);
    json_end_array(json);

    SCOPED(id_list) ranked = {0};
    SCOPED(id_list) hot = {0};
    annotation_rank_lines(&annotation, &ranked);
    bool has_text = false;
    FOR_EACH (line, &ranked) {
        if (hot.count < HOTTEST_LINES || is_hot(&annotation, &annotation.lines.items[*line].samples))
            vector_push(&hot, *line);
        has_text |= annotation.lines.items[*line].text != NULL;
    }
    json_begin_array(json, "lines");
    if (has_text)
        write_source(&annotation, &hot, settings->texts, json);
    else
        write_instructions(&annotation, json);
    json_end_array(json);
    json_end_object(json);
}

void flame_page_write_sources(struct table *table, const struct annotation_settings *settings,
                              struct json *json)
{
    SCOPED(id_list) written = {0};
    json_begin_array(json, "sources");
    for (u32 member = 0; member < table->events.count; member++) {
        table_sort(table, (struct ordering){.member = member});
        for (size_t i = 0; i < MIN(table->rows.count, MAX(HOTTEST_FUNCTIONS / table->events.count, 3)); i++) {
            const struct row *row = &table->rows.items[i];
            if (table_row_percent(table, row) >= LEAST_PERCENT && !id_list_contains(&written, row->id)) {
                vector_push(&written, row->id);
                write_function(table, row, settings, json);
            }
        }
    }
    json_end_array(json);
}
