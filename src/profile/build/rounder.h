/* Rounds a sample's offset down to the start of its function, for a profile whose views show nothing finer. A
 * large program has samples at twenty times as many addresses as it has functions, and each address would be
 * an entry to store, join and look up.
 *
 * It is only a saving: an offset that stays as it is gives the same rows. So no thread waits for a binary
 * that another is loading. Not for use by two threads. */
#pragma once

#include "symbols/binary_set.h"

/* Offsets that are all rounded to the first. */
struct rounding {
    u64 start;
    u32 size; /* 0 in a slot that is free */
    u32 binary : 31;
    u32 is_refused : 1; /* they stay as they are */
};

enum { ROUNDER_SLOTS = 1 << 16, ROUNDER_GRAIN = 128 };

struct rounder {
    const struct binary_set *binaries;
    struct rounding slots[ROUNDER_SLOTS]; /* a cache, by binary and offset */
};

/* It borrows the binaries, and is released with free. */
ALLOCATES struct rounder *rounder_create(const struct binary_set *binaries);

u64 rounder_look_up(struct rounder *rounder, struct binary *binary, u64 offset);

static inline struct rounding *rounder_slot(struct rounder *rounder, u32 binary, u64 offset)
{
    return &rounder->slots[id_map_hash(binary, offset / ROUNDER_GRAIN) % ROUNDER_SLOTS];
}

static ALWAYS_INLINE void rounder_prefetch(struct rounder *rounder, u32 binary, u64 offset)
{
    __builtin_prefetch(rounder_slot(rounder, binary, offset));
}

static ALWAYS_INLINE u64 rounder_round(struct rounder *rounder, u32 binary, u64 offset)
{
    struct rounding known = *rounder_slot(rounder, binary, offset);
    if (LIKELY(offset - known.start < known.size && known.binary == binary))
        return known.is_refused ? offset : known.start;
    return rounder_look_up(rounder, rounder->binaries->items[binary], offset);
}
