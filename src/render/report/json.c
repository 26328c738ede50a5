/* A report as one JSON document. */
#include "base/threads/pieces.h"
#include "render/bottleneck.h"
#include "render/metric.h"
#include "render/report/graph.h"
#include "render/report/report.h"
#include "render/report/shown_rows.h"
#include "render/table_json.h"

static void write_weights(struct json *json, const char *key, const struct table *table,
                          const struct weight *weights)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < table->events.count; i++) {
        json_begin_object(json, NULL);
        json_u64(json, "samples", weights[i].samples);
        json_u64(json, "period", weights[i].period);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_calls(struct json *json, const struct table *table, const struct graph_style *style,
                        struct call_node *node, unsigned depth)
{
    enum { DEEPEST = 100 }; /* that the usual readers of JSON still take */
    call_node_expand(node, table);
    json_begin_array(json, "calls");
    FOR_EACH (child, &node->children) {
        if (depth == DEEPEST || !graph_shows(table, style, node, child))
            break;
        json_begin_object(json, NULL);
        const struct function *function = code_function(table->code, child->function);
        json_text(json, "symbol", function->name);
        json_bool(json, "inlined", function->kind == FUNCTION_INLINED);
        if (table->settings->call_key != CALLS_BY_FUNCTION)
            json_text(json, "srcline", call_place(table, child->frame));
        write_weights(json, "total", table, child->weights);
        write_calls(json, table, style, child, depth + 1);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_row(struct json *json, const struct table *table, const struct outline *outline,
                      size_t index)
{
    const struct row *row = &outline->rows.items[index];
    json_row_keys(json, table, row, outline_place(outline, index)->key_end);
    write_weights(json, "self", table, row->self);
    if (row->children)
        write_weights(json, "children", table, row->children);
    json_estimates(json, "metrics", &table->metrics, row->metrics);
    json_bottleneck(json, "bottleneck", table, row->metrics);
    if (row->children) {
        json_estimates(json, "children_metrics", &table->metrics, row->children_metrics);
        json_bottleneck(json, "children_bottleneck", table, row->children_metrics);
    }
}

/* It frees the tree, which may be NULL. */
static void write_tree(struct json *json, const struct table *table, const struct graph_style *style,
                       struct call_node *tree)
{
    if (!tree)
        return;
    write_calls(json, table, style, tree, 0);
    call_node_deinit(tree);
}

struct flat_writer {
    struct json json; /* as it is before the first row */
    const struct table *table;
    const struct graph_style *style;
    const struct shown_rows *shown;
    const u32 *bounds; /* of the pieces */
};

static void write_piece(void *context, size_t piece, struct output *text)
{
    const struct flat_writer *writer = context;
    struct json json = writer->json;
    json.output = text;
    json.has_sibling = piece > 0;
    for (size_t row = writer->bounds[piece]; row < writer->bounds[piece + 1]; row++) {
        json_begin_object(&json, NULL);
        write_row(&json, writer->table, &writer->shown->outline, row);
        write_tree(&json, writer->table, writer->style, shown_rows_tree(writer->shown, row));
        json_end_object(&json);
    }
}

static void write_flat_rows(struct json *json, const struct table *table, const struct graph_style *style,
                            const struct shown_rows *shown)
{
    SCOPED(id_list) bounds = {0};
    shown_rows_cut(shown, &bounds);
    json_begin_array(json, "rows");
    struct flat_writer writer = {*json, table, style, shown, bounds.items};
    output_parallel_pieces(json->output, bounds.count - 1, write_piece, &writer);
    json->has_sibling = shown->outline.rows.count > 0;
    json_end_array(json);
}

/* The array of the rows from `first` on that are of one level, each with its parts. Returns the row after
 * them. */
static size_t write_level(struct json *json, const struct table *table, const struct graph_style *style,
                          struct shown_rows *shown, size_t first, u32 level)
{
    const struct outline *outline = &shown->outline;
    size_t next = first;
    json_begin_array(json, "rows");
    while (next < outline->rows.count && outline_place(outline, next)->level == level) {
        size_t row = next++;
        json_begin_object(json, NULL);
        write_row(json, table, outline, row);
        write_tree(json, table, style, shown_rows_tree(shown, row));
        if (outline_place(outline, row)->has_parts)
            next = write_level(json, table, style, shown, next, level + 1);
        json_end_object(json);
    }
    json_end_array(json);
    return next;
}

/* The array of the rows from `first` on that have one role in one section. Returns the row after them. */
static size_t write_neighbours(struct json *json, const struct table *table, const struct outline *outline,
                               size_t first, enum row_role role)
{
    size_t next = first;
    json_begin_array(json, role == ROLE_CALLER ? "callers" : "callees");
    for (; next < outline->rows.count && outline_place(outline, next)->role == role; next++) {
        json_begin_object(json, NULL);
        write_row(json, table, outline, next);
        json_end_object(json);
    }
    json_end_array(json);
    return next;
}

static void write_sections(struct json *json, const struct table *table, const struct outline *outline)
{
    json_begin_array(json, "rows");
    for (size_t next = 0; next < outline->rows.count;) {
        size_t function = next;
        while (outline_place(outline, function)->role != ROLE_FUNCTION)
            function++;
        json_begin_object(json, NULL);
        write_row(json, table, outline, function);
        json_bool(json, "recursive", outline_place(outline, function)->is_recursive);
        write_neighbours(json, table, outline, next, ROLE_CALLER);
        next = write_neighbours(json, table, outline, function + 1, ROLE_CALLEE);
        json_end_object(json);
    }
    json_end_array(json);
}

static const char *name_of_weights(const struct profile_settings *settings)
{
    if (settings->weighs_by_wall_time)
        return "wall-time";
    return settings->weighs_by_latency ? "latency" : "period";
}

void report_write_json(const struct report *report, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    json_health(&json, report->profile, report->notes);
    json_text(&json, "weighted_by", name_of_weights(profile_settings(report->profile)));
    json_begin_array(&json, "tables");
    FOR_EACH (table, report->tables) {
        SCOPED(shown_rows) rows;
        shown_rows_init(&rows, table, report->layout);
        json_begin_object(&json, NULL);
        json_sampled_events(&json, table->profile, &table->events, table->totals);
        json_u64(&json, "sorted_by", table->ordering.member);
        if (report->layout->shape == SHAPE_PEEK)
            write_sections(&json, table, &rows.outline);
        else if (report->layout->shape == SHAPE_FLAT)
            write_flat_rows(&json, table, &report->layout->graph, &rows);
        else
            write_level(&json, table, &report->layout->graph, &rows, 0, 0);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
