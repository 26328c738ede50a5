/* A code address in a form that is the same in every process: a binary, and an offset in it. */
#pragma once

#include "tasks/tasks.h"

/* In a mode: the address is one that a call returns to, so its source is that of the byte before. */
enum { LOCATION_IS_RETURN = PERF_RECORD_MISC_CPUMODE_MASK + 1 };

struct location {
    u64 offset; /* in the binary; the address itself where nothing is mapped */
    u32 binary;
    u32 mode; /* PERF_RECORD_MISC_KERNEL, _USER..., perhaps with LOCATION_IS_RETURN */
};

static inline u32 cpu_mode_of(u32 mode)
{
    return mode & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* All of a location but its offset, as the scope of a key in a map. */
static inline u32 location_scope(struct location location)
{
    return location.binary * 2 * LOCATION_IS_RETURN + location.mode;
}

/* The location of an address now, for a thread in some mode. */
static ALWAYS_INLINE struct location location_at(const struct tasks *tasks, const struct thread *thread,
                                                 u32 mode, u64 address)
{
    const struct mapping *mapping = tasks_find_mapping(tasks, thread, cpu_mode_of(mode), address);
    if (UNLIKELY(!mapping))
        return (struct location){address, UNKNOWN_BINARY, mode};
    return (struct location){mapping_offset_of(mapping, address), mapping->binary, mode};
}

/* Where a stack's last frames lay, as its next is likely to lie there too. Rubbish in a chain is mostly
 * pointers into one heap, which is a gap between two mappings of code. Zero knows nothing. */
struct mapping_cache {
    struct mapping in_kernel;
    struct mapping in_process;
    struct mapping gap;
};

/* As location_at, for addresses of one thread while its mappings stay as they are. */
static ALWAYS_INLINE struct location location_near(struct mapping_cache *cache, const struct tasks *tasks,
                                                   const struct thread *thread, u32 mode, u64 address)
{
    bool is_in_kernel = cpu_mode_of(mode) == PERF_RECORD_MISC_KERNEL;
    /* JIT code lies over other mappings, so one that holds the address may not be the one. */
    bool is_plain = cpu_mode_of(mode) == PERF_RECORD_MISC_USER && !thread->process->jit.has_code;
    if (UNLIKELY(!is_in_kernel && !is_plain))
        return location_at(tasks, thread, mode, address);
    struct mapping *known = is_in_kernel ? &cache->in_kernel : &cache->in_process;
    if (!mapping_holds(known, address)) {
        if (is_plain && mapping_holds(&cache->gap, address))
            return (struct location){address, UNKNOWN_BINARY, mode};
        const struct mapping *found =
            is_in_kernel ? address_space_find(&tasks->kernel, address)
                         : address_space_find_or_gap(&thread->process->space, address, &cache->gap);
        if (!found)
            return (struct location){address, UNKNOWN_BINARY, mode};
        *known = *found;
    }
    return (struct location){mapping_offset_of(known, address), known->binary, mode};
}
