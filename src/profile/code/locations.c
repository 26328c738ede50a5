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

u32 location_table_adopt(struct location_table *table, struct binary *binary)
{
    u32 fresh = (u32)MAX(table->binaries.count, UNKNOWN_BINARY + 1);
    u32 number = binary->id == UNKNOWN_BINARY ? UNKNOWN_BINARY : fresh;
    if (!binary_numbered(table, number))
        number_binary(table, number, binary);
    return number;
}

void location_table_add_binaries(struct location_table *table, const struct location_table *other)
{
    FOR_EACH (number, &other->used_binaries)
        if (!binary_numbered(table, *number))
            number_binary(table, *number, other->binaries.items[*number]);
}

void location_table_copy(struct location_table *copy, const struct location_table *table)
{
    *copy = (struct location_table){0};
    vector_assign(copy, table);
    location_table_add_binaries(copy, table);
}

void location_table_seal(struct location_table *table)
{
    id_map_deinit(&table->index);
}
