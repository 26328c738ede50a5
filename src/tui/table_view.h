/* The view of a profile's tables, one at a time, with call trees, or the parts of a hierarchy, folded under
 * the rows. It makes and owns the tables, and borrows the title, the settings, the layout and the profile. */
#pragma once

#include "render/report/layout.h"
#include "tui/reply.h"

struct table_view;

struct table_view *table_view_create(const char *title, const struct table_settings *settings,
                                     const struct report_layout *layout);
void table_view_destroy(struct table_view *view);

/* Shows a profile in place of any earlier one. The rest need this to have been done. */
void table_view_show(struct table_view *view, const struct profile *profile);

const struct table_list *table_view_tables(const struct table_view *view);
struct table *table_view_current(const struct table_view *view);
void table_view_select(struct table_view *view, size_t table);

bool table_view_has_stacks(const struct table_view *view);
bool table_view_has_open_tree(const struct table_view *view);

/* Shows only the rows that hold the text; or if that is empty, all. */
void table_view_search(struct table_view *view, const char *text);
void table_view_sort(struct table_view *view, u32 member);

/* What stands for each row's own weight: COLUMN_OVERHEAD, COLUMN_SAMPLES or COLUMN_PERIOD. */
void table_view_show_number(struct table_view *view, enum column_kind number);

struct reply table_view_take_key(struct table_view *view, int key);
void table_view_draw(struct table_view *view);
