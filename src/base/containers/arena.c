#include "base/containers/arena.h"

#include "base/integers.h"

#include <stdlib.h>

enum { SMALLEST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void add_block(struct arena *arena, size_t needed)
{
    size_t usual = arena->newest ? MIN(arena->newest->size * 2, LARGEST_BLOCK) : SMALLEST_BLOCK;
    size_t size = MAX(usual, needed);
    struct arena_block *block = memory_resize(NULL, 1, sizeof *block + size);
    block->older = arena->newest;
    block->size = size;
    *arena = (struct arena){.newest = block, .next = block->bytes, .room = size};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = round_up(size, sizeof(u64));
    if (size > arena->room || !arena->next)
        add_block(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void arena_take_over(struct arena *arena, struct arena *other)
{
    if (!other->newest)
        return;
    struct arena_block *oldest = other->newest;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = arena->newest;
    *arena = *other;
    *other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
