/* The cache lines that threads contend for, with the code that touches each offset. It is made from a profile
 * with the settings given here, and borrows that. Once made, any thread may read it. */
#pragma once

#include "profile/profile.h"

/* Numbers of samples, but for the latency. */
struct access_counts {
    u64 loads;
    u64 stores;
    u64 locked;
    u64 transfers;    /* the line came from another core's cache: HITM */
    u64 load_latency; /* in cycles, of all the loads together */
};

/* What one line of source does at one offset. */
struct offset_use {
    u32 offset;
    struct access_counts counts;
    struct id_list tids; /* by process, and then in rising order */
    const char *data;    /* the variable with an offset, or the address */
    const char *symbol;
    const char *dso;
    const char *source_line;
};

struct contended_line {
    u64 address; /* where processes share the line, in the one with the lowest pid */
    const char *data_object;
    struct access_counts counts;
    size_t thread_count;

    /* Both are false where the line came from another core, but no sample shows who wrote it. */
    bool has_true_sharing;  /* a thread touches an offset that another writes */
    bool has_false_sharing; /* a thread touches an offset that no other writes, while others write the line */

    VECTOR(struct offset_use) uses; /* by offset */
};

struct sharing {
    VECTOR_OF(struct contended_line); /* the most transfers first, and then the most latency */
    size_t contended_count;           /* with those past the limit */
    struct access_counts totals;      /* of all lines, contended or not */
};

struct profile_settings sharing_profile_settings(void);

/* `limit` is the most lines to keep, or 0 for all. */
void sharing_init(struct sharing *sharing, const struct profile *profile, size_t limit);
void sharing_deinit(struct sharing *sharing);
