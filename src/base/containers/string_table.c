#include "base/containers/string_table.h"

/* So that a program that counts with libcohort needs no other library. */
#define XXH_INLINE_ALL
#include <xxhash.h>

/* Different strings with one hash take scopes 0, 1, 2... of it. Leaves *scope at the first that is free. */
static u32 find_hashed(const struct string_table *table, const void *bytes, size_t size, u64 hash, u32 *scope)
{
    for (*scope = 0;; ++*scope) {
        u32 id = id_map_find(&table->by_hash, *scope, hash);
        if (id == NO_ID)
            return NO_ID;
        if (table->items[id].size == size && (!size || !memcmp(table->items[id].bytes, bytes, size)))
            return id;
    }
}

u32 string_table_find_bytes(const struct string_table *table, const void *bytes, size_t size)
{
    u32 scope;
    return find_hashed(table, bytes, size, XXH3_64bits(bytes, size), &scope);
}

u32 string_table_intern_bytes(struct string_table *table, const void *bytes, size_t size)
{
    u64 hash = XXH3_64bits(bytes, size);
    u32 scope;
    u32 id = find_hashed(table, bytes, size, hash, &scope);
    if (id == NO_ID) {
        id = id_map_intern(&table->by_hash, scope, hash, (u32)table->count);
        vector_push(table, (struct interned){arena_copy(&table->storage, bytes, size), size});
    }
    return id;
}

void string_table_deinit(struct string_table *table)
{
    vector_deinit(table);
    id_map_deinit(&table->by_hash);
    arena_deinit(&table->storage);
}
