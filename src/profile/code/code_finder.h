/* Looks locations up one at a time, as they come, for a consumer that cannot wait for the end of the stream.
 * It must stay where it is once it is initialised. Not for use by two threads. */
#pragma once

#include "profile/code/symbolizer.h"

struct code_finder {
    struct location_source source;
    struct location_table locations;
    struct symbolizer symbolizer;
};

static inline void code_finder_init(struct code_finder *finder, struct binary_set *binaries,
                                    struct naming naming)
{
    *finder = (struct code_finder){.source = {binaries, naming_needs_debug_information(naming)}};
    symbolizer_init(&finder->symbolizer, &finder->locations, naming);
}

static inline void code_finder_deinit(struct code_finder *finder)
{
    symbolizer_deinit(&finder->symbolizer);
    location_table_deinit(&finder->locations);
}

/* Forgets all its locations, as some binary's symbols have changed. */
static inline void code_finder_forget(struct code_finder *finder)
{
    struct binary_set *binaries = finder->source.binaries;
    struct naming naming = finder->symbolizer.code.naming;
    code_finder_deinit(finder);
    code_finder_init(finder, binaries, naming);
}

/* Returns the id that the location has in code_finder_table. */
static inline u32 code_finder_look_up(struct code_finder *finder, struct location location)
{
    u32 id = location_table_intern(&finder->locations, &finder->source, location);
    if (id >= finder->symbolizer.code.function_of.count)
        symbolizer_catch_up(&finder->symbolizer);
    return id;
}

/* Pointers into it are valid until the next look-up. */
static inline const struct code_table *code_finder_table(const struct code_finder *finder)
{
    return &finder->symbolizer.code;
}
