/* Many small allocations that never move and are all freed together. Zero is the empty arena. */
#pragma once

#include "base/memory.h"

#include <string.h>

struct arena {
    struct arena_block *newest;
    char *next;
    size_t room;
};

/* Unset memory, aligned to 8 bytes. */
ALLOCATES void *arena_allocate(struct arena *arena, size_t size);

static inline void *arena_zeroed(struct arena *arena, size_t size)
{
    return memset(arena_allocate(arena, size), 0, size);
}

/* A copy of `size` bytes with a NUL after them. */
ALLOCATES void *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Makes another arena's allocations part of this one, and leaves that one empty. */
void arena_take_over(struct arena *arena, struct arena *other);
void arena_deinit(struct arena *arena);
