/* The distinct locations that samples fell on, numbered from 0, and the binaries that they lie in. Zero is
 * the empty table. It borrows the binaries. Any thread may read it while none adds to it. */
#pragma once

#include "tasks/location.h"

struct location_table {
    VECTOR_OF(struct location);
    struct id_map index;
    VECTOR(struct binary *) binaries; /* by a location's `binary`; NULL for a number that none has */
    struct id_list used_binaries;     /* those numbers, in order of arrival */
};

void location_table_deinit(struct location_table *table);

/* Where locations come from. As soon as a binary has one, it starts to load on another core. */
struct location_source {
    struct binary_set *binaries;
    bool needs_debug_information;
};

void location_table_append(struct location_table *table, const struct location_source *source,
                           struct location location);

static inline u32 location_table_intern(struct location_table *table, const struct location_source *source,
                                        struct location location)
{
    u32 fresh = (u32)table->count;
    u32 id = id_map_intern(&table->index, location_scope(location), location.offset, fresh);
    if (UNLIKELY(id == fresh))
        location_table_append(table, source, location);
    return id;
}

static ALWAYS_INLINE void location_table_prefetch(const struct location_table *table,
                                                  struct location location)
{
    id_map_prefetch(&table->index, location_scope(location), location.offset);
}

/* Gives a binary of any recording a number here. That of the binary `[unknown]` stays UNKNOWN_BINARY. */
u32 location_table_adopt(struct location_table *table, struct binary *binary);

/* Takes in only the binaries of another table, which must be of the same recording. */
void location_table_add_binaries(struct location_table *table, const struct location_table *other);

/* The copy is sealed. */
void location_table_copy(struct location_table *copy, const struct location_table *table);

/* Frees what only adding would need. */
void location_table_seal(struct location_table *table);

static inline struct binary *location_table_binary(const struct location_table *table, u32 location)
{
    return table->binaries.items[table->items[location].binary];
}
