#include "render/report/shown_rows.h"

static void copy_rows(struct shown_rows *shown, const struct table *table, const struct report_layout *layout)
{
    FOR_EACH (row, &table->rows) {
        if (layout->row_limit && shown->count == layout->row_limit)
            return;
        if (table_row_percent(table, row) >= layout->percent_limit)
            vector_push(shown, *row);
    }
}

/* Only the rows that reach the graph's threshold get one. */
static void start_trees(struct shown_rows *shown, struct table *table, const struct graph_style *style)
{
    AUTO_VECTOR(struct row) heavy = {0};
    SCOPED(id_list) places = {0};
    for (u32 i = 0; i < shown->count; i++) {
        if (table_row_percent(table, &shown->items[i]) >= style->threshold) {
            vector_push(&heavy, shown->items[i]);
            vector_push(&places, i);
        }
    }
    AUTO_FREE struct call_node *tops = NEW_ARRAY(struct call_node, heavy.count);
    call_trees_init(tops, table, heavy.items, heavy.count, style->direction);
    for (size_t i = 0; i < places.count; i++)
        shown->trees.items[places.items[i]] = tops[i];
}

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout)
{
    *shown = (struct shown_rows){0};
    copy_rows(shown, table, layout);
    vector_extend(&shown->trees, shown->count);
    if (layout->graph.kind != GRAPH_NONE)
        start_trees(shown, table, &layout->graph);
}

void shown_rows_deinit(struct shown_rows *shown)
{
    FOR_EACH (tree, &shown->trees)
        call_node_deinit(tree);
    vector_deinit(&shown->trees);
    vector_deinit(shown);
}
