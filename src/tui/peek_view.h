/* The view of one function between its callers and its callees, from which the user walks to any of them. It
 * makes a table of its own like the one that it is opened from, and borrows that one until it is closed. */
#pragma once

#include "render/report/layout.h"
#include "tui/reply.h"

struct peek_view;

/* NULL if no stack of the table has the function. `number` is as in table_view_show_number. */
struct peek_view *peek_view_create(const struct table *table, u32 function, enum column_kind number);
void peek_view_destroy(struct peek_view *view);

void peek_view_sort(struct peek_view *view, u32 member);
void peek_view_show_number(struct peek_view *view, enum column_kind number);

/* Goes to the next row whose function's name holds the text. */
struct reply peek_view_search(struct peek_view *view, const char *text);
struct reply peek_view_take_key(struct peek_view *view, int key);
void peek_view_draw(struct peek_view *view);
