/* An arena that several threads fill at once, each through a share of its own. Once it is large it takes huge
 * pages, which the many small arenas of the threads could not. Zero is the empty arena. */
#pragma once

#include "base/containers/vector.h"

struct shared_arena {
    VECTOR(void *) slabs;
    size_t slab_size; /* of the newest */
    size_t room;      /* at the end of that */
};

void shared_arena_deinit(struct shared_arena *arena);

/* It is for one thread, starts with just its arena, and owns nothing. */
struct arena_share {
    struct shared_arena *arena;
    char *next;
    size_t room;
    size_t block_size;
};

void arena_share_refill(struct arena_share *share, size_t needed);

/* Unset memory, aligned to 8 bytes. */
static inline void *arena_share_allocate(struct arena_share *share, size_t size)
{
    size = round_up(size, sizeof(u64));
    if (UNLIKELY(size > share->room || !share->next))
        arena_share_refill(share, size);
    void *memory = share->next;
    share->next += size;
    share->room -= size;
    return memory;
}
