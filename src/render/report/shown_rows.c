#include "render/report/shown_rows.h"

#include "base/threads/parallel.h"

static bool reaches_limit(const struct table *table, const struct report_layout *layout,
                          const struct row *row)
{
    for (size_t i = 0; layout->limits_by_any_member && i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        if (table_percent(table, member, row_weights(row)[member]) >= layout->percent_limit)
            return true;
    }
    return table_row_percent(table, row) >= layout->percent_limit;
}

/* A part is never heavier than its whole, so a row that is kept back takes its parts with it. */
static void offer_row(struct shown_rows *shown, const struct table *table, const struct report_layout *layout,
                      const struct row *row, struct row_place place)
{
    bool is_full = layout->row_limit && shown->outline.rows.count == layout->row_limit;
    if (!is_full && (reaches_limit(table, layout, row) || place.role == ROLE_FUNCTION))
        outline_add(&shown->outline, row, place);
    else
        shown->left_out++;
}

static void offer_outline(struct shown_rows *shown, const struct table *table,
                          const struct report_layout *layout, const struct outline *outline)
{
    for (size_t i = 0; i < outline->rows.count; i++)
        offer_row(shown, table, layout, &outline->rows.items[i], outline->places.items[i]);
}

static void choose_rows(struct shown_rows *shown, struct table *table, const struct report_layout *layout)
{
    switch (layout->shape) {
    case SHAPE_FLAT:
        if (layout->percent_limit <= 0 && !layout->row_limit) {
            shown->outline = outline_of_table(table);
            break;
        }
        FOR_EACH (row, &table->rows)
            offer_row(shown, table, layout, row, row_place_in(table));
        break;
    case SHAPE_HIERARCHY:
        hierarchy_init(&shown->hierarchy, table);
        offer_outline(shown, table, layout, &shown->hierarchy.outline);
        break;
    case SHAPE_PEEK:
        peek_init(&shown->peek, table, layout->peeked);
        offer_outline(shown, table, layout, &shown->peek.outline);
        break;
    }
}

/* Only the rows that reach the graph's threshold get one, and in a hierarchy only those of the last level. */
static void start_trees(struct shown_rows *shown, struct table *table, const struct graph_style *style)
{
    const struct outline *outline = &shown->outline;
    AUTO_VECTOR(struct row) heavy = {0};
    for (u32 i = 0; i < outline->rows.count; i++) {
        const struct row *row = &outline->rows.items[i];
        if (!outline_place(outline, i)->has_parts && table_row_percent(table, row) >= style->threshold) {
            vector_push(&heavy, *row);
            map_intern(&shown->trees, 0, i, (struct call_node){0});
        }
    }
    call_trees_init(shown->trees.items, table, heavy.items, heavy.count, style->direction);
}

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout)
{
    *shown = (struct shown_rows){0};
    choose_rows(shown, table, layout);
    if (layout->graph.kind != GRAPH_NONE)
        start_trees(shown, table, &layout->graph);
}

void shown_rows_deinit(struct shown_rows *shown)
{
    FOR_EACH (tree, &shown->trees)
        call_node_deinit(tree);
    map_deinit(&shown->trees);
    outline_deinit(&shown->outline);
    hierarchy_deinit(&shown->hierarchy);
    peek_deinit(&shown->peek);
}

bool shown_rows_has_part(const struct shown_rows *shown, size_t row)
{
    const struct outline *outline = &shown->outline;
    return row + 1 < outline->rows.count &&
           outline_place(outline, row + 1)->level > outline_place(outline, row)->level;
}

/* A tree may be as much work as any number of rows, so its row ends a piece. */
void shown_rows_cut(const struct shown_rows *shown, struct id_list *bounds)
{
    enum { ROW_COST = 2048 };
    size_t count = shown->outline.rows.count;
    size_t longest = 1;
    while (longest < count && !parallel_is_worth_cutting(longest * ROW_COST))
        longest *= 2;
    size_t trees_left = shown->trees.count;
    vector_push(bounds, 0);
    for (size_t end = 0; end < count;) {
        size_t limit = MIN(end + longest, count);
        while (trees_left && end < limit && !shown_rows_tree(shown, end))
            end++;
        bool ends_in_tree = trees_left && end < limit;
        if (ends_in_tree)
            trees_left--;
        end = ends_in_tree ? end + 1 : limit;
        vector_push(bounds, (u32)end);
    }
}
