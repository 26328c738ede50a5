#include "base/threads/shared_arena.h"

#include <pthread.h>

enum { SMALLEST_BLOCK = 1 << 10, LARGEST_BLOCK = 32 << 10, LARGEST_SLAB = 2 << 20 };

/* One for all arenas, as it is taken only once for each block. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static char *take_block(struct shared_arena *arena, size_t size)
{
    if (size > arena->room) {
        size_t usual = MIN(4 * arena->slab_size, LARGEST_SLAB);
        arena->slab_size = MAX(usual, 2 * size);
        arena->room = arena->slab_size;
        vector_push(&arena->slabs, memory_for_array(arena->slab_size, 1));
    }
    char *block = (char *)*vector_last(&arena->slabs) + arena->slab_size - arena->room;
    arena->room -= size;
    return block;
}

void arena_share_refill(struct arena_share *share, size_t needed)
{
    share->block_size = share->next ? MIN(2 * share->block_size, LARGEST_BLOCK) : SMALLEST_BLOCK;
    share->room = MAX(share->block_size, needed);
    pthread_mutex_lock(&lock);
    share->next = take_block(share->arena, share->room);
    pthread_mutex_unlock(&lock);
}

void shared_arena_deinit(struct shared_arena *arena)
{
    FOR_EACH (slab, &arena->slabs)
        free(*slab);
    vector_deinit(&arena->slabs);
    *arena = (struct shared_arena){0};
}
