/* Call trees as text, in perf's four forms. */
#include "base/containers/sort.h"
#include "base/io/escape.h"
#include "render/report/report.h"

enum { INDENT = 11, DEEPEST = 1024 };

struct drawing {
    struct table *table;
    const struct graph_style *style;
    struct output *output;
    struct output margin;
    struct id_list path;
    u32 lines;
};

static void drawing_deinit(struct drawing *drawing)
{
    output_deinit(&drawing->margin);
    id_list_deinit(&drawing->path);
}

static double share_of(const struct table *table, const struct graph_style *style,
                       const struct call_node *parent, const struct weight *weights, size_t member)
{
    u64 whole = style->kind == GRAPH_FRACTAL ? parent->weights[member].period : table->totals[member].period;
    return whole ? 100.0 * (double)weights[member].period / (double)whole : 0;
}

bool graph_shows(const struct table *table, const struct graph_style *style, const struct call_node *parent,
                 const struct call_node *node)
{
    return share_of(table, style, parent, node->weights, table->ordering.member) >= style->threshold;
}

static void write_values(struct drawing *drawing, const struct call_node *parent,
                         const struct weight *weights)
{
    for (size_t i = 0; i < drawing->table->events.count; i++) {
        output_text(drawing->output, i ? " " : "");
        if (drawing->style->value == COLUMN_OVERHEAD)
            output_format(drawing->output, "%.2f%%",
                          share_of(drawing->table, drawing->style, parent, weights, i));
        else
            output_decimal(drawing->output,
                           drawing->style->value == COLUMN_SAMPLES ? weights[i].samples : weights[i].period,
                           0);
    }
}

static void write_function(struct drawing *drawing, u32 id)
{
    const struct function *function = code_function(drawing->table->code, id);
    output_escaped(drawing->output, function->name);
    if (function->kind == FUNCTION_INLINED)
        output_text(drawing->output, " (inlined)");
}

static bool takes_line(struct drawing *drawing)
{
    return !drawing->style->line_limit || drawing->lines++ < drawing->style->line_limit;
}

static void draw_children(struct drawing *drawing, struct call_node *node, unsigned depth)
{
    struct table *table = drawing->table;
    struct output *output = drawing->output, *margin = &drawing->margin;
    size_t width = margin->size, size = table->events.count * sizeof *node->weights;
    /* A chain that never forks has nothing to add but names. */
    for (call_node_expand(node, table);
         node->children.count == 1 && memcmp(node->weights, node->children.items->weights, size) == 0;
         call_node_expand(node, table)) {
        if (!takes_line(drawing))
            return;
        if (node->function == NO_ID) {
            output_format(output, "%s|\n%s---", output_peek(margin), output_peek(margin));
            output_text(margin, "   ");
        } else {
            output_bytes(output, margin->bytes, margin->size);
        }
        node = node->children.items;
        write_function(drawing, node->function);
        output_char(output, '\n');
    }
    size_t shown = 0, fork = margin->size;
    while (depth < DEEPEST && shown < node->children.count &&
           graph_shows(table, drawing->style, node, &node->children.items[shown]))
        shown++;
    for (size_t i = 0; i < shown && takes_line(drawing); i++) {
        struct call_node *child = &node->children.items[i];
        output_format(output, "%s|\n%s%c--", output_peek(margin), output_peek(margin),
                      i + 1 < shown ? '|' : ' ');
        write_values(drawing, node, child->weights);
        output_text(output, "--");
        write_function(drawing, child->function);
        output_char(output, '\n');
        output_format(margin, "%-*s", INDENT, i + 1 < shown ? "|" : "");
        draw_children(drawing, child, depth + 1);
        call_node_deinit(child);
        margin->size = fork;
    }
    margin->size = width;
}

struct chain {
    u64 rank;
    struct id_list functions;
    struct weight *weights;
};

struct chain_list {
    VECTOR_OF(struct chain);
};

/* A chain is a way that ends at a node: what the node has and its children do not. */
static void find_chains(struct drawing *drawing, struct call_node *node, struct chain_list *chains)
{
    struct table *table = drawing->table;
    call_node_expand(node, table);
    AUTO_FREE struct weight *own = memory_copy(node->weights, table->events.count * sizeof *own);
    FOR_EACH (child, &node->children) {
        for (size_t i = 0; i < table->events.count; i++)
            own[i] = (struct weight){own[i].samples - child->weights[i].samples,
                                     own[i].period - child->weights[i].period};
        vector_push(&drawing->path, child->function);
        if (drawing->path.count <= UNWIND_DEPTH_LIMIT && graph_shows(table, drawing->style, node, child))
            find_chains(drawing, child, chains);
        drawing->path.count--;
    }
    u32 member = table->ordering.member;
    if (!own[member].samples || table_percent(table, member, own[member]) < drawing->style->threshold)
        return;
    struct chain *chain = vector_push(chains, (struct chain){.rank = ~own[member].period});
    chain->weights = TAKE(own);
    FOR_EACH (function, &drawing->path)
        vector_push(&chain->functions, *function);
}

static void write_chains(struct drawing *drawing, struct call_node *top)
{
    bool is_folded = drawing->style->kind == GRAPH_FOLDED;
    AUTO_FREE struct chain_list chains = {0};
    find_chains(drawing, top, &chains);
    vector_sort_by(&chains, rank);
    FOR_EACH (chain, &chains) {
        if (takes_line(drawing)) {
            output_repeat(drawing->output, ' ', is_folded ? 0 : INDENT);
            write_values(drawing, top, chain->weights);
            FOR_EACH (function, &chain->functions) {
                output_text(drawing->output, !is_folded                           ? "\n                "
                                             : function == chain->functions.items ? " "
                                                                                  : ";");
                write_function(drawing, *function);
            }
            output_text(drawing->output, is_folded ? "\n" : "\n\n");
        }
        id_list_deinit(&chain->functions);
        free(chain->weights);
    }
}

void graph_write(struct call_node *top, struct table *table, const struct graph_style *style,
                 struct output *output)
{
    SCOPED(drawing) drawing = {.table = table, .style = style, .output = output};
    if (style->kind == GRAPH_FLAT || style->kind == GRAPH_FOLDED) {
        write_chains(&drawing, top);
        return;
    }
    output_repeat(&drawing.margin, ' ', INDENT + 1);
    draw_children(&drawing, top, 0);
    output_char(output, '\n');
}

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout)
{
    *shown = (struct shown_rows){0};
    FOR_EACH (row, &table->rows)
        if (table_row_percent(table, row) >= layout->percent_limit &&
            (!layout->row_limit || shown->count < layout->row_limit))
            vector_push(shown, *row);
    vector_extend(&shown->trees, shown->count);
    if (layout->graph.kind == GRAPH_NONE)
        return;

    AUTO_VECTOR(struct row) heavy = {0};
    SCOPED(id_list) places = {0};
    for (u32 i = 0; i < shown->count; i++) {
        if (table_row_percent(table, &shown->items[i]) >= layout->graph.threshold) {
            vector_push(&heavy, shown->items[i]);
            vector_push(&places, i);
        }
    }
    AUTO_FREE struct call_node *tops = NEW_ARRAY(struct call_node, heavy.count);
    call_trees_init(tops, table, heavy.items, heavy.count, layout->graph.direction);
    for (size_t i = 0; i < places.count; i++)
        shown->trees.items[places.items[i]] = tops[i];
}

void shown_rows_deinit(struct shown_rows *shown)
{
    FOR_EACH (tree, &shown->trees)
        call_node_deinit(tree);
    vector_deinit(&shown->trees);
    vector_deinit(shown);
}
