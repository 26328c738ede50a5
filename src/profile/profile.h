/* Samples added up: one entry for each distinct event, task and place. Its size follows the variety of the
 * samples and not their number. Tables, trees and exports are all made from it.
 *
 * It borrows the schema and the binaries. Not for use by two threads. */
#pragma once

#include "profile/places.h"
#include "profile/replay.h"

struct weight {
    u64 samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

/* What a profile tells apart. Leaving out what no view will show makes it smaller and quicker. */
enum detail {
    DETAIL_COMM = 1 << 0,
    DETAIL_THREAD = 1 << 1,
    DETAIL_CPU = 1 << 2,
    DETAIL_PLACE = 1 << 3,
};

/* Who was running, and where. Details that the profile does not keep are NO_ID. */
struct context {
    u32 comm; /* in the names of the replay's tasks */
    u32 pid, tid, cpu;
};

struct entry {
    struct weight weight;
    u32 event;
    u32 context;
    u32 location; /* NO_ID without DETAIL_PLACE */
};

struct profile_settings {
    unsigned details;
};

/* Entries are too many for the cache, so charges wait in a batch while theirs are fetched. */
enum { PENDING_CHARGES = 64 };

struct pending_charge {
    struct location location;
    u64 period;
    u32 event, context, site, entry;
};

struct profile {
    const struct event_list *events;
    struct profile_settings settings;
    struct replay replay;
    struct places places;
    struct string_table contexts;
    MAP(struct entry) entries;
    struct id_map last_names; /* of each thread, by pid and tid */

    VECTOR(struct recent_context) recent; /* by the slot of the thread */
    struct id_map sites;                  /* numbers all that tells entries apart, but for the offset */
    struct pending_charge pending[PENDING_CHARGES];
    size_t pending_count;
};

/* An empty profile, for records to be replayed into. */
struct profile *profile_create(const struct schema *schema, struct binary_set *binaries,
                               const struct profile_settings *settings);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* Brings the entries up to date with the records replayed so far. */
void profile_settle(struct profile *profile);

/* The profile of the recording that the binaries belong to. */
MUST_CHECK struct error *profile_build(struct binary_set *binaries, const struct profile_settings *settings,
                                       struct profile **profile);

static inline const struct context *profile_context(const struct profile *profile, u32 context)
{
    return (const void *)profile->contexts.items[context].bytes;
}

/* The name that a thread had at its last sample. Needs DETAIL_THREAD. */
const char *profile_thread_name(const struct profile *profile, u32 pid, u32 tid);

/* Adds notes on what the profile could not see: losses, and binaries with no symbols. */
void profile_explain(struct profile *profile, struct notes *notes);
