/* Adds charges to the entries of some sums, which is where a report spends most of its time. Entries are too
 * many for the cache, so charges wait in a batch while theirs are fetched. It borrows the sums. Not for use
 * by two threads.
 *
 * An entry is found in two steps. Its kind is all that tells it from others but for the offset or the stack.
 * Kinds are few, and a caller can remember them. */
#pragma once

#include "profile/build/stack_interner.h"
#include "profile/settings.h"

struct entry_kind {
    u32 event;
    u32 context;
    u32 far_end; /* or NO_ID */
    bool spans_gap;
    u32 binary; /* these two are 0 where the key is no offset */
    u32 mode;
};

struct entry_kinds {
    VECTOR_OF(struct entry_kind);
    struct id_map index;
};

u32 entry_kinds_intern(struct entry_kinds *kinds, const struct entry_kind *kind);

struct entry_key {
    u64 key; /* the offset, or the hash of the stack */
    u32 kind;
};

enum { BATCH_CHARGES = 64 };

struct waiting_charge {
    u64 key; /* the offset, or the hash of the stack */
    u64 period;
    u64 time;
    u32 kind;
    u32 entry;
    bool is_outermost; /* it counts towards the entry's outermost_samples */
    struct noted_stack stack;
};

struct accumulator {
    struct sums *sums;
    struct location_source source;
    bool keeps_locations;
    bool keeps_stacks;
    bool lists_samples;
    bool repeats_locations;  /* without stacks, each entry has its own until the sums are joined */
    struct rounder *rounder; /* or NULL */
    struct stack_interner stacks;
    struct entry_kinds kinds;
    VECTOR(struct entry_key) keys; /* by entry */
    struct id_map entries;         /* by kind and key */
    struct waiting_charge batch[BATCH_CHARGES];
    size_t batch_count;
};

void accumulator_init(struct accumulator *accumulator, struct sums *sums, struct location_source source,
                      const struct profile_settings *settings);
void accumulator_deinit(struct accumulator *accumulator);

/* Brings the sums up to date with all that has been added. */
void accumulator_flush(struct accumulator *accumulator);

/* Frees what only adding would need, here and in the sums. */
void accumulator_stop(struct accumulator *accumulator);

static inline u32 accumulator_intern_kind(struct accumulator *accumulator, const struct entry_kind *kind)
{
    return entry_kinds_intern(&accumulator->kinds, kind);
}

static ALWAYS_INLINE void accumulator_add_key(struct accumulator *accumulator, u32 kind, u64 key, u64 period,
                                              bool is_outermost)
{
    struct waiting_charge *charge = &accumulator->batch[accumulator->batch_count++];
    charge->key = key;
    charge->period = period;
    charge->kind = kind;
    charge->is_outermost = is_outermost;
    if (UNLIKELY(accumulator->batch_count == BATCH_CHARGES))
        accumulator_flush(accumulator);
}

/* The location is zero in a profile without code. */
static ALWAYS_INLINE void accumulator_add_judged(struct accumulator *accumulator, u32 kind,
                                                 struct location location, u64 period, bool is_outermost)
{
    if (accumulator->rounder)
        rounder_prefetch(accumulator->rounder, location.binary, location.offset);
    else
        id_map_prefetch(&accumulator->entries, kind, location.offset);
    accumulator_add_key(accumulator, kind, location.offset, period, is_outermost);
}

static ALWAYS_INLINE void accumulator_add(struct accumulator *accumulator, u32 kind, struct location location,
                                          u64 period)
{
    accumulator_add_judged(accumulator, kind, location, period, false);
}

/* For a profile with stacks, in place of accumulator_add: the first once for a sample, and then the second
 * for each of its charges, of which there must be at least one. */
struct noted_stack accumulator_note_stack(struct accumulator *accumulator,
                                          const struct stream_sample *sample);

static ALWAYS_INLINE void accumulator_add_at_stack(struct accumulator *accumulator, u32 kind,
                                                   const struct noted_stack *stack, u64 period, u64 time)
{
    struct waiting_charge *charge = &accumulator->batch[accumulator->batch_count];
    charge->stack = *stack;
    charge->time = time;
    id_map_prefetch(&accumulator->entries, kind, stack->hash);
    accumulator_add_key(accumulator, kind, stack->hash, period, false);
}

/* Adds many samples at once. `stack` is NULL in a profile without stacks, where the offset counts. */
void accumulator_add_sum(struct accumulator *accumulator, u32 kind, u64 offset,
                         const struct noted_stack *stack, struct weight weight, double squares);
