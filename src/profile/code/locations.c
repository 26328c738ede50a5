#include "profile/code/locations.h"

void location_table_deinit(struct location_table *table)
{
    map_deinit(table);
    vector_deinit(&table->binaries);
    id_list_deinit(&table->used_binaries);
}

static struct binary *binary_numbered(const struct location_table *table, u32 number)
{
    return number < table->binaries.count ? table->binaries.items[number] : NULL;
}

static void number_binary(struct location_table *table, u32 number, struct binary *binary)
{
    vector_cover(&table->binaries, number);
    table->binaries.items[number] = binary;
    vector_push(&table->used_binaries, number);
}

void location_table_append(struct location_table *table, const struct location_source *source,
                           struct location location)
{
    vector_push(table, location);
    if (binary_numbered(table, location.binary))
        return;
    struct binary *binary = source->binaries->items[location.binary];
    number_binary(table, location.binary, binary);
    binary_set_expect(source->binaries, binary, source->needs_debug_information);
}

/* The number here of a binary that has `number` in another table. Within one recording it stays. */
static u32 adopt_binary(struct location_table *table, u32 number, struct binary *binary)
{
    const struct binary *holder = binary_numbered(table, number);
    if (holder == binary || (holder && number == UNKNOWN_BINARY))
        return number;
    if (holder)
        number = (u32)table->binaries.count;
    number_binary(table, number, binary);
    return number;
}

u32 location_table_adopt(struct location_table *table, struct binary *binary)
{
    u32 fresh = (u32)MAX(table->binaries.count, UNKNOWN_BINARY + 1);
    return adopt_binary(table, binary->id == UNKNOWN_BINARY ? UNKNOWN_BINARY : fresh, binary);
}

void location_table_add_binaries(struct location_table *table, const struct location_table *other)
{
    FOR_EACH (number, &other->used_binaries)
        adopt_binary(table, *number, other->binaries.items[*number]);
}

/* Returns their numbers here, by their numbers there. */
static u32 *adopt_binaries(struct location_table *table, const struct location_table *other)
{
    u32 *numbers = NEW_ARRAY(u32, other->binaries.count);
    FOR_EACH (number, &other->used_binaries)
        numbers[*number] = adopt_binary(table, *number, other->binaries.items[*number]);
    return numbers;
}

static struct location renumbered(struct location location, const u32 *numbers)
{
    location.binary = numbers[location.binary];
    return location;
}

u32 *location_table_merge(struct location_table *table, const struct location_table *other)
{
    enum { FETCHED_AHEAD = 16 };
    AUTO_FREE u32 *numbers = adopt_binaries(table, other);
    u32 *ids = NEW_ARRAY(u32, other->count);
    for (size_t i = 0; i < other->count; i++) {
        if (i + FETCHED_AHEAD < other->count)
            location_table_prefetch(table, renumbered(other->items[i + FETCHED_AHEAD], numbers));
        struct location location = renumbered(other->items[i], numbers);
        ids[i] = map_intern(table, location_scope(location), location.offset, location);
    }
    return ids;
}

void location_table_seal(struct location_table *table)
{
    id_map_deinit(&table->index);
}
