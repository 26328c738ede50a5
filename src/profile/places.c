#include "profile/places.h"

#include "base/parallel.h"
#include "symbols/demangle.h"

void places_init(struct places *places, struct binary_set *binaries)
{
    *places = (struct places){.binaries = binaries};
}

void places_deinit(struct places *places)
{
    map_deinit(&places->locations);
    map_deinit(&places->functions);
    id_list_deinit(&places->function_of);
    id_map_deinit(&places->used_binaries);
    id_list_deinit(&places->used);
    arena_deinit(&places->names);
}

void places_add_location(struct places *places, struct location location)
{
    vector_push(&places->locations, location);
    vector_push(&places->function_of, NO_ID);
    if (id_map_intern(&places->used_binaries, 0, location.binary, (u32)places->used.count) ==
        places->used.count) {
        vector_push(&places->used, location.binary);
        binary_set_expect(places->binaries, places->binaries->items[location.binary]);
    }
}

/* Last first, as the prefetcher started from the other end. */
static void load_used_binary(void *context, size_t index)
{
    const struct places *places = context;
    binary_load(places->binaries->items[places->used.items[places->used.count - 1 - index]]);
}

void places_load_binaries(struct places *places)
{
    parallel_for(places->used.count, load_used_binary, places);
}

u32 places_function_of(struct places *places, u32 location_id)
{
    u32 *function = &places->function_of.items[location_id];
    if (*function != NO_ID)
        return *function;

    const struct location *location = &places->locations.items[location_id];
    const struct symbol *symbol = binary_symbol_at(places_binary_of(places, location_id), location->offset);
    u32 fresh = (u32)places->functions.count;
    *function =
        symbol ? id_map_intern(&places->functions.index, location->binary, symbol->start, fresh) : fresh;
    if (*function == fresh)
        vector_push(&places->functions, (struct function){.symbol = symbol, .location = location_id});
    return *function;
}

const char *places_function_name(struct places *places, u32 function_id)
{
    struct function *function = &places->functions.items[function_id];
    if (function->name)
        return function->name;
    AUTO_FREE char *made = NULL;
    if (!function->symbol)
        made = text_format("%#.16llx", places->locations.items[function->location].offset);
    else if (places->binaries->settings.demangle)
        made = demangle(function->symbol->name);
    function->name = made ? arena_copy(&places->names, made, strlen(made)) : function->symbol->name;
    return function->name;
}
