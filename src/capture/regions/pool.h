/* The memory in which threads add up their regions, for another thread or process to read at any moment.
 *
 * It is a run of slots, each claimed by one thread for one region and never given back. Nobody waits for
 * anybody, so a program that is killed leaves it readable. It is part of the channel's format, which
 * docs/formats.md describes. The reader trusts none of it. */
#pragma once

#include "base/cursor.h"

#include <stdatomic.h>

enum { POOL_SIZE = 64 << 20, REGION_NAME_LIMIT = 1023 };

/* Why a call of a region was not measured. */
enum region_fault {
    FAULT_REFUSED,     /* the thread's counters did not open */
    FAULT_UNREADABLE,  /* or could not be read */
    FAULT_NO_ROOM,     /* in the pool, or in memory */
    FAULT_BAD_NAME,    /* none, or too long */
    FAULT_NEVER_BEGUN, /* an end with no begin on its thread */
    FAULT_NEVER_ENDED, /* its thread ended first */
    REGION_FAULT_COUNT,
    REGION_FAULT_LIMIT = 8,
};

/* Zeroed memory of POOL_SIZE bytes is the empty pool. */
struct region_pool {
    _Atomic u64 faults[REGION_FAULT_LIMIT];
    _Atomic u64 refusal; /* the last: the event's number in the high half, and the errno in the low */
    _Atomic u64 next;    /* no slot before this offset is free */
};

/* One for this process alone. Its pages cost nothing until they are used. */
struct region_pool *region_pool_create(void);
void region_pool_destroy(struct region_pool *pool);
DEFINE_AUTO(region_pool)

/* Empties such a pool. */
void region_pool_clear(struct region_pool *pool);

/* The words of a slot. A snapshot's follow, each the sum of its changes; and then the name. */
enum {
    SLOT_SIZE,     /* in bytes; 0 for one that is free */
    SLOT_SEQUENCE, /* 0 until it has its name, and odd while the sums change */
    SLOT_IS_OPEN,
    SLOT_CALLS,
    SLOT_READS, /* how often the counters were read within it, its own ends included */
    SLOT_FIRST_SUM,
};

typedef _Atomic u64 slot_word;

static inline u64 slot_load(const slot_word *slot, size_t word)
{
    return atomic_load_explicit(&slot[word], memory_order_acquire);
}

/* These two are for the slot's own thread. */
static inline void slot_store(slot_word *slot, size_t word, u64 value)
{
    atomic_store_explicit(&slot[word], value, memory_order_release);
}

static inline void slot_add(slot_word *slot, size_t word, u64 more)
{
    slot_store(slot, word, atomic_load_explicit(&slot[word], memory_order_relaxed) + more);
}

static inline void region_pool_add_fault(struct region_pool *pool, enum region_fault fault)
{
    atomic_fetch_add(&pool->faults[fault], 1);
}

/* A slot with so many sums, all of whose pages have been touched; or NULL if the pool is full. */
slot_word *region_pool_claim(struct region_pool *pool, size_t sums, const char *name);

static inline u32 region_pool_offset_of(const struct region_pool *pool, const slot_word *slot)
{
    return (u32)((const u8 *)slot - (const u8 *)pool);
}

/* A copy of a slot as it was at one moment. */
struct slot_copy {
    u64 *words; /* the caller's, with room for SLOT_FIRST_SUM and the sums */
    size_t sums;
    char name[REGION_NAME_LIMIT + 1];
};

/* False if no whole slot is at that offset. */
bool region_pool_copy_at(const struct region_pool *pool, u64 offset, struct slot_copy *copy);

/* Copies the slot at `*offset` or the next whole one, and moves past it. Start with 0. */
bool region_pool_copy_next(const struct region_pool *pool, u64 *offset, struct slot_copy *copy);
