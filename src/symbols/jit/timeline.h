/* Which code lay at an address at some time. Loads are only ever added, so a moment is just how many of them
 * had happened, and any number of readers can be at their own. Zero is the empty timeline. */
#pragma once

#include "base/containers/map.h"

struct jit_load {
    u64 time;
    u64 latest; /* it may have happened as late as this */
    u64 address;
    u64 offset; /* of the code, in its binary */
    u32 size;
    bool is_exact; /* the compiler has said when it was */
};

/* The loads that touch a range of addresses, in order. */
struct jit_bucket {
    VECTOR_OF(struct bucket_entry);
};

struct jit_timeline {
    VECTOR_OF(struct jit_load);
    MAP(struct jit_bucket) buckets; /* by the size class of their loads, and their place */
    u32 classes;                    /* a bit for each that is in use */
};

/* A time before that of the last load is taken as that. */
void jit_timeline_add(struct jit_timeline *timeline, struct jit_load load);
void jit_timeline_deinit(struct jit_timeline *timeline);

size_t jit_timeline_moment(const struct jit_timeline *timeline, u64 time);

/* The last load of an address before a moment, or the first from then on; or NULL. */
const struct jit_load *jit_timeline_before(const struct jit_timeline *timeline, size_t moment, u64 address);
const struct jit_load *jit_timeline_after(const struct jit_timeline *timeline, size_t moment, u64 address);
