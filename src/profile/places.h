/* The distinct places in code that samples fell on, as integers. Each is looked up in its binary once,
 * however many samples and processes share it. Not for use by two threads. */
#pragma once

#include "tasks/tasks.h"

/* One address, in a form that is the same in every process. */
struct location {
    u64 offset; /* in the binary; the address itself where nothing is mapped */
    u32 binary;
    u32 cpu_mode;
};

/* A symbol, or a lone address that has none. */
struct function {
    const struct symbol *symbol; /* or NULL */
    const char *name;            /* NULL until places_function_name has been asked */
    u32 location;                /* the first that was seen in it */
};

struct places {
    struct binary_set *binaries; /* borrowed */
    MAP(struct location) locations;
    MAP(struct function) functions;
    struct id_list function_of; /* each location; NO_ID until places_function_of has been asked */
    struct id_map used_binaries;
    struct id_list used; /* the binaries that have a location, in order of arrival */
    struct arena names;
};

void places_init(struct places *places, struct binary_set *binaries);
void places_deinit(struct places *places);

/* The location of an address now, for a thread in a PERF_RECORD_MISC_* mode. */
static ALWAYS_INLINE struct location location_at(const struct tasks *tasks, const struct thread *thread,
                                                 u32 cpu_mode, u64 address)
{
    const struct mapping *mapping = NULL;
    if (cpu_mode == PERF_RECORD_MISC_USER || cpu_mode == PERF_RECORD_MISC_KERNEL)
        mapping = address_space_find(
            cpu_mode == PERF_RECORD_MISC_USER ? &thread->process->space : &tasks->kernel, address);
    if (UNLIKELY(!mapping))
        return (struct location){address, UNKNOWN_BINARY, cpu_mode};
    return (struct location){mapping_offset_of(mapping, address), mapping->binary, cpu_mode};
}

/* All of a location but its offset, as the scope of a key. */
static inline u32 location_scope(struct location location)
{
    return location.binary * (PERF_RECORD_MISC_CPUMODE_MASK + 1) + location.cpu_mode;
}

void places_add_location(struct places *places, struct location location);

static inline u32 places_intern(struct places *places, struct location location)
{
    u32 fresh = (u32)places->locations.count;
    u32 id = id_map_intern(&places->locations.index, location_scope(location), location.offset, fresh);
    if (UNLIKELY(id == fresh))
        places_add_location(places, location);
    return id;
}

static inline struct binary *places_binary_of(const struct places *places, u32 location)
{
    return places->binaries->items[places->locations.items[location].binary];
}

/* Loads every binary that has a location, on all cores. Without this they load one by one when needed. */
void places_load_binaries(struct places *places);

u32 places_function_of(struct places *places, u32 location);

/* Demangled unless the settings say otherwise. A function with no symbol is named by its offset. */
const char *places_function_name(struct places *places, u32 function);
