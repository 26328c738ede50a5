/* The view of a function's code. Following a call opens another function on top of it, and closing the last
 * closes the view. It borrows the table, the settings and the style, which one of its keys changes. */
#pragma once

#include "render/listing.h"
#include "tui/reply.h"

/* Zero, with the settings and the style, is a closed view. */
struct code_view {
    const struct annotation_settings *settings;
    struct annotation_style *style;
    struct open_function *top; /* NULL while it is closed */
};

void code_view_deinit(struct code_view *view);

static inline bool code_view_is_open(const struct code_view *view)
{
    return view->top != NULL;
}

/* False for a function that has no symbol. */
bool code_view_open(struct code_view *view, struct table *table, u32 function);

/* The rest are for a view that is open. */

/* Why some of the function on top cannot be shown; or NULL. */
const char *code_view_problem(const struct code_view *view);

/* For when the style, or the member that sorts, has changed. */
void code_view_lay_out(struct code_view *view);

/* Goes to the next line that holds the text. */
struct reply code_view_search(struct code_view *view, const char *text);
struct reply code_view_take_key(struct code_view *view, int key);
void code_view_draw(struct code_view *view);
