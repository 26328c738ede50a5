/* The parts that a profile is made of. */
#pragma once

#include "events/metrics/together.h"

struct weight {
    u64 samples;
    u64 period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline bool weights_have_samples(const struct weight *weights, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (weights[i].samples)
            return true;
    return false;
}

/* The samples of one event that nothing tells apart. A profile may have several entries that are alike, so
 * views add them up. */
struct entry {
    struct weight weight; /* a live profile keeps some with no samples */
    double squares;       /* the sum of the squares of its samples' periods */
    u32 event : 31;
    u32 spans_gap : 1;
    u32 context;  /* the values of the dimensions that were taken from its samples */
    u32 location; /* of its samples, or the source of its branches; NO_ID in a profile without code */
    u32 stack;    /* NO_ID in a profile without stacks */
    u32 far_end;  /* where its intervals of leader sampling began, or its branches went; or NO_ID */
    u32 outermost_samples; /* with STACKS_JUDGED: those whose stacks are to be judged by its own location */
};

static inline struct sampled entry_sampled(const struct entry *entry)
{
    return (struct sampled){entry->weight.samples, (double)entry->weight.period, entry->squares};
}

struct entry_list {
    VECTOR_OF(struct entry);
};

struct far_end {
    u32 context;
    u32 location;
};

/* One sample, for a view that shows each in time. */
struct timed_sample {
    u64 time;
    u64 period;
    u32 entry;
};

struct timed_sample_list {
    VECTOR_OF(struct timed_sample);
};
