/* Rows in the order in which they are read, each with its place among the others. A hierarchy and a peek are
 * both outlines, so that every format draws them as it draws a table. An outline borrows what its rows name.
 */
#pragma once

#include "views/table/table.h"

enum row_role { ROLE_ROW, ROLE_CALLER, ROLE_FUNCTION, ROLE_CALLEE };

struct row_place {
    /* In a hierarchy a row has values for the keys before `key_end`. Those from `first_key` on are its own,
     * and the others it shares with the rows above it. */
    u32 level;
    u32 first_key;
    u32 key_end;
    bool has_parts; /* it stands above the last level */

    /* In a peek. */
    enum row_role role;
    u32 section;                /* the number of the function that it is, calls, or is called by */
    const struct weight *whole; /* that function's, with its children */
    bool is_recursive;          /* for ROLE_FUNCTION: it stands more than once in some stack */
};

struct outline {
    VECTOR(struct row) rows;
    VECTOR(struct row_place) places; /* one for each row; or one for all, if it borrows them */
    bool borrows_rows;
};

/* The place of a row that has every key. */
static inline struct row_place row_place_in(const struct table *table)
{
    return (struct row_place){.key_end = (u32)table->settings->keys.count};
}

/* All the rows of a table, for as long as that is not sorted again. None may be added. */
static inline struct outline outline_of_table(const struct table *table)
{
    struct outline outline = {.rows = {table->rows.items, .count = table->rows.count}, .borrows_rows = true};
    vector_push(&outline.places, row_place_in(table));
    return outline;
}

static inline const struct row_place *outline_place(const struct outline *outline, size_t row)
{
    return &outline->places.items[outline->borrows_rows ? 0 : row];
}

static inline void outline_add(struct outline *outline, const struct row *row, struct row_place place)
{
    vector_push(&outline->rows, *row);
    vector_push(&outline->places, place);
}

static inline void outline_deinit(struct outline *outline)
{
    if (!outline->borrows_rows)
        free(outline->rows.items);
    free(outline->places.items);
    *outline = (struct outline){0};
}
