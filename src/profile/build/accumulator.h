/* Adds charges to the entries of some sums, which is where a report spends most of its time. Entries are too
 * many for the cache, so charges wait in a batch while theirs are fetched. It borrows the sums. Not for use
 * by two threads.
 *
 * An entry is found in two steps. Its kind is all that tells it from others but for the offset or the stack.
 * Kinds are few, and a caller can remember them. */
#pragma once

#include "profile/build/stack_interner.h"
#include "profile/settings.h"

enum { BATCH_CHARGES = 64 };

struct waiting_charge {
    u64 key; /* the offset, or the hash of the stack */
    u64 period;
    u64 time;
    u32 kind;
    u32 entry;
    struct noted_stack stack;
};

struct accumulator {
    struct sums *sums;
    struct location_source source;
    bool keeps_locations;
    bool keeps_stacks;
    bool lists_samples;
    struct stack_interner stacks;
    MAP(struct entry_kind) kinds;
    struct id_map entries; /* by kind and key */
    struct waiting_charge batch[BATCH_CHARGES];
    size_t batch_count;
};

void accumulator_init(struct accumulator *accumulator, struct sums *sums, struct location_source source,
                      const struct profile_settings *settings);
void accumulator_deinit(struct accumulator *accumulator);

/* Brings the sums up to date with all that has been added. */
void accumulator_flush(struct accumulator *accumulator);

struct entry_kind {
    u32 event;
    u32 context;
    u32 far_end; /* or NO_ID */
    bool spans_gap;
    u32 binary; /* these two are 0 where the key is no offset */
    u32 mode;
};

u32 accumulator_intern_kind(struct accumulator *accumulator, const struct entry_kind *kind);

/* The key is an offset; or 0 for a profile without code. */
static ALWAYS_INLINE void accumulator_add(struct accumulator *accumulator, u32 kind, u64 key, u64 period)
{
    id_map_prefetch(&accumulator->entries, kind, key);
    struct waiting_charge *charge = &accumulator->batch[accumulator->batch_count++];
    charge->key = key;
    charge->period = period;
    charge->kind = kind;
    if (UNLIKELY(accumulator->batch_count == BATCH_CHARGES))
        accumulator_flush(accumulator);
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
    accumulator_add(accumulator, kind, stack->hash, period);
}
