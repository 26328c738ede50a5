/* Samples added up: one entry for each distinct event, task and place or stack. Its size follows the variety
 * of the samples and not their number. Tables, trees and exports are all made from it.
 *
 * It borrows the schema and the binaries. Not for use by two threads. */
#pragma once

#include "events/together.h"
#include "profile/filter.h"
#include "profile/stack_tree.h"

struct weight {
    u64 samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline bool weights_have_samples(const struct weight *weights, size_t count)
{
    while (count && !weights[count - 1].samples)
        count--;
    return count;
}

/* What a profile tells apart. Leaving out what no view will show makes it smaller and quicker. */
enum detail {
    DETAIL_COMM = 1 << 0,
    DETAIL_THREAD = 1 << 1,
    DETAIL_CPU = 1 << 2,
    DETAIL_TIME = 1 << 3,
    DETAIL_PLACE = 1 << 4,
    DETAIL_LINE = 1 << 5,
    DETAIL_STACK = 1 << 6,
    DETAIL_BRANCH = 1 << 7,     /* each branch in a sample counts once, in place of the sample */
    DETAIL_METRICS = 1 << 8,    /* what parts 5 and 6 of the together rule ask */
    DETAIL_STACK_ENDS = 1 << 9, /* without DETAIL_STACK: only whether they are whole */
    DETAIL_MOMENTS =
        1 << 10, /* with DETAIL_STACK: also a list of the samples, which grows with their number */
};

/* Who was running, where and when. Details that the profile does not keep are NO_ID. */
struct context {
    u32 comm; /* in the names of the replay's tasks */
    u32 pid, tid, cpu;
    u32 slot;   /* the time since the settings' start, in quanta */
    u32 branch; /* its cycles, shifted over the letter of its prediction */
};

struct entry {
    struct weight weight;
    double squares; /* the sum of those of its samples' periods */
    u32 event : 31, spans_gap : 1;
    u32 context;
    u32 location; /* NO_ID without DETAIL_PLACE; the source of a branch */
    u32 stack;    /* NO_ID without DETAIL_STACK */
    u32 other;    /* in profile.others: where the intervals of leader sampling began, or a branch's target; or
                     NO_ID */
};

static inline struct sampled entry_sampled(const struct entry *entry)
{
    return (struct sampled){entry->weight.samples, (double)entry->weight.period, entry->squares};
}

struct entry_list {
    VECTOR_OF(struct entry);
};

struct moment {
    u64 time, period;
    u32 entry;
};

struct other_end {
    u32 context, location;
};

struct profile_settings {
    unsigned details;
    const struct filter_request *filter; /* borrowed, or NULL */
    u32 max_stack;                       /* or 0 */
    u64 start_time, time_quantum;        /* for DETAIL_TIME */
};

/* Entries are too many for the cache, so charges wait in a batch while theirs are fetched. */
enum { PENDING_CHARGES = 64 };

struct pending_charge {
    u64 key, period, time;
    u32 site, entry;
    struct noted_stack stack;
};

struct profile {
    struct event_list events; /* the schema's; and with time off the CPU, then its sum with the time on it */
    u32 on_cpu_event;         /* the clock that goes into that sum, or NO_ID */
    struct profile_settings settings;
    struct replay replay;
    struct places places;
    struct stack_tree stacks;
    struct stack_census census; /* only without DETAIL_STACK */
    struct string_table contexts;
    struct entry_list entries;
    struct id_map entry_index;
    MAP(struct other_end) others;
    VECTOR(struct moment) moments;
    struct weight *set_aside; /* of each event, by the filter */
    struct id_map last_names; /* of each thread, by pid and tid */

    struct filter filter;
    struct stack stack;
    VECTOR(struct recent_context) recent; /* by the slot of the thread */
    MAP(struct site) sites;               /* all that tells entries apart, but for the offset or the stack */
    struct id_map last_ends;              /* of each counter's last interval, in `others` */
    struct pending_charge pending[PENDING_CHARGES];
    size_t pending_count;
};

/* An empty profile, for records to be replayed into. */
struct profile *profile_create(const struct schema *schema, struct binary_set *binaries,
                               const struct profile_settings *settings);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* Brings the entries up to date with the records replayed so far. */
void profile_flush(struct profile *profile);

/* The same, and loads their binaries. */
void profile_settle(struct profile *profile);

/* Frees what only adding more would need. */
void profile_stop_adding(struct profile *profile);

static inline const struct context *profile_context(const struct profile *profile, u32 context)
{
    return (const void *)profile->contexts.items[context].bytes;
}

/* With leader sampling: as near as the profile can tell whether its intervals began under the same callers.
 */
static inline bool entry_began_in_its_function(struct profile *profile, const struct entry *entry)
{
    return entry->other != NO_ID &&
           places_function_of(&profile->places, profile->others.items[entry->other].location) ==
               places_function_of(&profile->places, entry->location);
}

/* The first event that has samples, or else 0. */
u32 profile_first_event(const struct profile *profile);

/* The last name of a thread that has samples. Needs DETAIL_THREAD. */
const char *profile_thread_name(const struct profile *profile, u32 pid, u32 tid);

/* What the together rule may know of some of its events. */
struct evidence profile_evidence(const struct profile *profile, const struct id_list *among);

/* How many samples' stacks end in each way. Needs DETAIL_STACK or DETAIL_STACK_ENDS. */
struct stack_health profile_stack_health(struct profile *profile);

/* Adds notes on what the profile could not see: losses, cut stacks, and binaries with no symbols. */
void profile_explain(struct profile *profile, struct notes *notes);
