#include "render/report/graph.h"

#include "base/containers/sort.h"
#include "base/io/escape.h"

enum { INDENT = 11, FLAT_NAME_INDENT = 16, DEEPEST = 1024 };

struct drawing {
    const struct table *table;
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
    struct output *output = drawing->output;
    const struct graph_style *style = drawing->style;
    for (size_t i = 0; i < table_shown_count(drawing->table); i++) {
        size_t member = table_shown_member(drawing->table, i);
        if (i > 0)
            output_char(output, ' ');
        if (style->value == COLUMN_OVERHEAD)
            output_format(output, "%.2f%%", share_of(drawing->table, style, parent, weights, member));
        else if (style->value == COLUMN_SAMPLES)
            output_decimal(output, weights[member].samples, 0);
        else
            output_decimal(output, weights[member].period, 0);
    }
}

static void write_frame(struct drawing *drawing, u32 frame)
{
    const struct function *function = code_function_in(drawing->table->code, frame);
    const char *place = call_place(drawing->table, frame);
    output_escaped(drawing->output, function->name);
    if (place) {
        output_char(drawing->output, ' ');
        output_escaped(drawing->output, place);
    }
    if (function->kind == FUNCTION_INLINED)
        output_text(drawing->output, " (inlined)");
}

/* Counts another line; false if that is one too many. */
static bool take_line(struct drawing *drawing)
{
    drawing->lines++;
    return !drawing->style->line_limit || drawing->lines <= drawing->style->line_limit;
}

/* Trees. */

/* The child that has all of a node's weight, or NULL. */
static struct call_node *only_child(struct call_node *node, const struct table *table)
{
    call_node_expand(node, table);
    if (node->children.count != 1)
        return NULL;
    struct call_node *child = &node->children.items[0];
    size_t size = table->events.count * sizeof *node->weights;
    return memcmp(node->weights, child->weights, size) == 0 ? child : NULL;
}

/* A chain that never forks has nothing to add but names. Returns its last node, or NULL at the line limit. */
static struct call_node *draw_unforked(struct drawing *drawing, struct call_node *node)
{
    struct output *output = drawing->output;
    struct output *margin = &drawing->margin;
    for (;;) {
        struct call_node *child = only_child(node, drawing->table);
        if (!child)
            return node;
        if (!take_line(drawing))
            return NULL;
        bool is_top = node->function == NO_ID;
        if (is_top) {
            output_format(output, "%s|\n%s---", output_peek(margin), output_peek(margin));
            output_text(margin, "   ");
        } else {
            output_bytes(output, margin->bytes, margin->size);
        }
        write_frame(drawing, child->frame);
        output_char(output, '\n');
        node = child;
    }
}

/* The heaviest children come first, so those that are shown are the first so many. */
static size_t count_shown_children(const struct drawing *drawing, const struct call_node *node)
{
    size_t shown = 0;
    while (shown < node->children.count &&
           graph_shows(drawing->table, drawing->style, node, &node->children.items[shown]))
        shown++;
    return shown;
}

static void draw_branch(struct drawing *drawing, const struct call_node *parent,
                        const struct call_node *child, bool is_last)
{
    struct output *output = drawing->output;
    const char *margin = output_peek(&drawing->margin);
    output_format(output, "%s|\n%s%c--", margin, margin, is_last ? ' ' : '|');
    write_values(drawing, parent, child->weights);
    output_text(output, "--");
    write_frame(drawing, child->frame);
    output_char(output, '\n');
}

/* It may leave the margin wider than it was. */
static void draw_children(struct drawing *drawing, struct call_node *node, unsigned depth)
{
    struct call_node *fork = draw_unforked(drawing, node);
    if (!fork || depth >= DEEPEST)
        return;
    size_t margin_at_fork = drawing->margin.size;
    size_t shown = count_shown_children(drawing, fork);
    for (size_t i = 0; i < shown; i++) {
        if (!take_line(drawing))
            return;
        struct call_node *child = &fork->children.items[i];
        bool is_last = i + 1 == shown;
        draw_branch(drawing, fork, child, is_last);
        output_format(&drawing->margin, "%-*s", INDENT, is_last ? "" : "|");
        draw_children(drawing, child, depth + 1);
        drawing->margin.size = margin_at_fork;
        call_node_deinit(child);
    }
}

/* Flat and folded chains. */

/* A way from the top that ends at some node. */
struct chain {
    u64 rank; /* the heavier, the lower */
    struct id_list frames;
    struct weight *weights;
};

struct chain_list {
    VECTOR_OF(struct chain);
};

static void chain_list_deinit(struct chain_list *chains)
{
    FOR_EACH (chain, chains) {
        id_list_deinit(&chain->frames);
        free(chain->weights);
    }
    vector_deinit(chains);
}

/* What a node has and its children do not. The caller frees it. */
static struct weight *weights_ending_at(const struct call_node *node, size_t member_count)
{
    struct weight *own = memory_copy(node->weights, member_count * sizeof *own);
    FOR_EACH (child, &node->children) {
        for (size_t i = 0; i < member_count; i++) {
            own[i].samples -= child->weights[i].samples;
            own[i].period -= child->weights[i].period;
        }
    }
    return own;
}

static void add_chain(struct drawing *drawing, const struct call_node *end, struct chain_list *chains)
{
    const struct table *table = drawing->table;
    u32 member = table->ordering.member;
    AUTO_FREE struct weight *own = weights_ending_at(end, table->events.count);
    if (!own[member].samples || table_percent(table, member, own[member]) < drawing->style->threshold)
        return;
    struct chain chain = {.rank = UINT64_MAX - own[member].period};
    chain.weights = TAKE(own);
    vector_assign(&chain.frames, &drawing->path);
    vector_push(chains, chain);
}

static void find_chains(struct drawing *drawing, struct call_node *node, struct chain_list *chains)
{
    call_node_expand(node, drawing->table);
    FOR_EACH (child, &node->children) {
        if (drawing->path.count >= UNWIND_DEPTH_LIMIT ||
            !graph_shows(drawing->table, drawing->style, node, child))
            continue;
        vector_push(&drawing->path, child->frame);
        find_chains(drawing, child, chains);
        drawing->path.count--;
    }
    add_chain(drawing, node, chains);
}

static void write_folded_chain(struct drawing *drawing, const struct call_node *top,
                               const struct chain *chain)
{
    write_values(drawing, top, chain->weights);
    for (size_t i = 0; i < chain->frames.count; i++) {
        output_char(drawing->output, i == 0 ? ' ' : ';');
        write_frame(drawing, chain->frames.items[i]);
    }
    output_char(drawing->output, '\n');
}

static void write_flat_chain(struct drawing *drawing, const struct call_node *top, const struct chain *chain)
{
    output_repeat(drawing->output, ' ', INDENT);
    write_values(drawing, top, chain->weights);
    output_char(drawing->output, '\n');
    FOR_EACH (frame, &chain->frames) {
        output_repeat(drawing->output, ' ', FLAT_NAME_INDENT);
        write_frame(drawing, *frame);
        output_char(drawing->output, '\n');
    }
    output_char(drawing->output, '\n');
}

static void write_chains(struct drawing *drawing, struct call_node *top)
{
    SCOPED(chain_list) chains = {0};
    find_chains(drawing, top, &chains);
    vector_sort_by(&chains, rank);
    FOR_EACH (chain, &chains) {
        if (!take_line(drawing))
            return;
        if (drawing->style->kind == GRAPH_FOLDED)
            write_folded_chain(drawing, top, chain);
        else
            write_flat_chain(drawing, top, chain);
    }
}

void graph_write(struct call_node *top, const struct table *table, const struct graph_style *style,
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
