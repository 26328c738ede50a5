/* Interns strings, or any run of bytes such as a tuple of ids, as numbers from 0. Zero is the empty table.
 * The table owns its copies: they end in a NUL, are aligned to 8 bytes and never move. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"

struct interned {
    const char *bytes;
    size_t size;
};

struct string_table {
    VECTOR_OF(struct interned);
    struct id_map by_hash;
    struct arena storage;
};

u32 string_table_intern_bytes(struct string_table *table, const void *bytes, size_t size);

/* The id of bytes that were interned before, or NO_ID. */
u32 string_table_find_bytes(const struct string_table *table, const void *bytes, size_t size);

void string_table_deinit(struct string_table *table);

static inline u32 string_table_intern(struct string_table *table, const char *text)
{
    return string_table_intern_bytes(table, text, strlen(text));
}

static inline u32 string_table_find(const struct string_table *table, const char *text)
{
    return string_table_find_bytes(table, text, strlen(text));
}

static inline const char *string_table_text(const struct string_table *table, u32 id)
{
    return table->items[id].bytes;
}
