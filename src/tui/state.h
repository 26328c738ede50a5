/* What the browser's two views share. */
#pragma once

#include "render/grid.h"
#include "tui/browser.h"
#include "tui/screen.h"

/* A row of the table, or a node of its call tree. */
struct shown_line {
    const struct row *row;
    struct call_node *node; /* or NULL */
    u32 depth;
};

/* A text is kept as such, since its number may be another in the next profile. */
struct zoom {
    const struct dimension *dimension;
    u64 number;
    char *text; /* NULL for a dimension of numbers */
    char *label;
};

struct rows_view {
    struct table_settings settings;
    struct report_layout layout;
    struct weighted_stacks stacks;
    struct table_list tables;
    size_t current;
    struct grid grid;
    VECTOR(struct zoom) zooms;
    MAP(struct call_node) trees; /* by the id of the row */
    enum tree_direction direction;
    VECTOR(struct shown_line) shown;
    struct scroller scroller;
    char *filter;
};

struct code_view {
    struct annotation annotation;
    struct listing listing;
    struct scroller scroller;
    VECTOR(size_t) jumps; /* the lines that they were followed from */
    struct code_view *caller;
    char *search;
};

struct browser {
    struct browser_settings settings;
    const struct profile *profile;
    struct rows_view rows;
    struct code_view *code; /* NULL while the rows are shown */
    enum column_kind shown_number;

    char *box_title, *box_text;
    size_t box_top; /* how many of its lines have been scrolled away */
    bool is_asking;
    struct output answer;
    const char *status; /* until the next key */
};

/* Two rows above the list, and one below. */
static inline size_t list_height(void)
{
    return (size_t)MAX(LINES - 3, 1);
}

static inline struct table *current_table(struct browser *browser)
{
    return &browser->rows.tables.items[browser->rows.current];
}

/* Takes over the text. */
void browser_tell(struct browser *browser, const char *title, char *text);
void browser_explain_metrics(struct browser *browser, const struct estimate *estimates);

/* Each `take_key` says whether it knew the key. */
void rows_rebuild(struct browser *browser);
void rows_relayout(struct browser *browser);
void rows_draw(struct browser *browser);
bool rows_take_key(struct browser *browser, int key);
void rows_deinit(struct rows_view *view);

bool code_open_function(struct browser *browser, u32 function);
void code_relayout(struct browser *browser);
void code_search(struct browser *browser);
void code_draw(struct browser *browser);
bool code_take_key(struct browser *browser, int key);
void code_close(struct browser *browser);
