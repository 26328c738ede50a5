#include "capture/regions/pool.h"

#include <sched.h>
#include <sys/mman.h>

/* No two threads write to one cache line. */
enum { SLOT_ALIGNMENT = 64, FIRST_SLOT = 128 };

_Static_assert(sizeof(struct region_pool) <= FIRST_SLOT, "the slots follow the head");

struct region_pool *region_pool_create(void)
{
    void *pool =
        mmap(NULL, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pool == MAP_FAILED)
        memory_exhausted();
    madvise(pool, POOL_SIZE, MADV_NOHUGEPAGE);
    return pool;
}

void region_pool_destroy(struct region_pool *pool)
{
    munmap(pool, POOL_SIZE);
}

void region_pool_clear(struct region_pool *pool)
{
    /* Unlike madvise, this also works on memory that the program has locked. */
    if (mmap(pool, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
             -1, 0) == MAP_FAILED)
        memset(pool, 0, MAX(pool->next, FIRST_SLOT));
    madvise(pool, POOL_SIZE, MADV_NOHUGEPAGE);
}

static slot_word *slot_at(const struct region_pool *pool, u64 offset)
{
    return (slot_word *)((uintptr_t)pool + offset);
}

static size_t name_offset(size_t sums)
{
    return (SLOT_FIRST_SUM + sums) * sizeof(u64);
}

static bool fits(u64 offset, u64 size)
{
    return size && size % SLOT_ALIGNMENT == 0 && offset >= FIRST_SLOT && offset % SLOT_ALIGNMENT == 0 &&
           offset < POOL_SIZE && size <= POOL_SIZE - offset;
}

slot_word *region_pool_claim(struct region_pool *pool, size_t sums, const char *name)
{
    u64 size = round_up(name_offset(sums) + strlen(name) + 1, SLOT_ALIGNMENT);
    u64 offset = pool->next;
    for (offset = MAX(offset, FIRST_SLOT); fits(offset, size);) {
        slot_word *slot = slot_at(pool, offset);
        u64 size_of_other = 0;
        if (!atomic_compare_exchange_strong(&slot[SLOT_SIZE], &size_of_other, size)) {
            offset += size_of_other;
            continue;
        }
        pool->next = offset + size;
        for (size_t i = 0; i < sums; i++)
            slot_store(slot, SLOT_FIRST_SUM + i, 0);
        memcpy((char *)slot + name_offset(sums), name, strlen(name) + 1);
        slot_store(slot, SLOT_SEQUENCE, 2);
        return slot;
    }
    return NULL;
}

/* A thread that was killed or stopped in the middle of a change is taken as it is. */
static void copy_words(const slot_word *slot, struct slot_copy *copy)
{
    enum { MOST_TRIES = 1000 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        for (size_t i = 0; i < SLOT_FIRST_SUM + copy->sums; i++)
            copy->words[i] = slot_load(slot, i);
        u64 sequence = copy->words[SLOT_SEQUENCE];
        if (sequence % 2 == 0 && slot_load(slot, SLOT_SEQUENCE) == sequence)
            return;
        sched_yield();
    }
}

bool region_pool_copy_at(const struct region_pool *pool, u64 offset, struct slot_copy *copy)
{
    if (!fits(offset, SLOT_ALIGNMENT))
        return false;
    const slot_word *slot = slot_at(pool, offset);
    u64 size = slot_load(slot, SLOT_SIZE);
    if (!fits(offset, size) || size <= name_offset(copy->sums) || !slot_load(slot, SLOT_SEQUENCE))
        return false;
    copy_words(slot, copy);
    size_t room = size - name_offset(copy->sums);
    size_t length = MIN(room, REGION_NAME_LIMIT);
    memcpy(copy->name, (const char *)slot + name_offset(copy->sums), length);
    copy->name[length] = '\0';
    return true;
}

bool region_pool_copy_next(const struct region_pool *pool, u64 *offset, struct slot_copy *copy)
{
    for (*offset = MAX(*offset, FIRST_SLOT); fits(*offset, SLOT_ALIGNMENT);) {
        u64 start = *offset;
        u64 size = slot_load(slot_at(pool, start), SLOT_SIZE);
        if (!fits(start, size))
            return false;
        *offset += size;
        if (region_pool_copy_at(pool, start, copy))
            return true;
    }
    return false;
}
