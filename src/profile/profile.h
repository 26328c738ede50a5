/* A finished profile: samples added up, with one entry for each distinct event, context and location or
 * stack. Its size follows the variety of the samples and not their number. Every view is made from one.
 *
 * It never changes, so any number of threads may ask it at once. What it returns lasts as long as it does. It
 * borrows the binaries of its samples and the pattern of hidden functions, and nothing else. build/builder.h
 * makes one from samples, and merge/ from other profiles. */
#pragma once

#include "profile/settings.h"
#include "profile/sums.h"
#include "replay/summary.h"

struct profile;

/* Those of a merged profile's recordings that were made with the same events at the same rates. */
struct setup {
    char *description;
    u64 recordings;
    u64 recordings_in_ratios; /* the samples of the others count as spanning a gap */
    bool has_totals;
};

struct setup_list {
    VECTOR_OF(struct setup);
};

void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* For profiles whose rows will be matched by name, before anything has been asked of them: a source file then
 * has the same name in all. */
void profiles_name_files_alike(struct profile *const *profiles, size_t count);

/* Without the filter and the parent. */
const struct profile_settings *profile_settings(const struct profile *profile);

/* Those of the recording, and after them any that are derived from those, such as the sums of events/kinds.h.
 * Times are in milliseconds. */
const struct event_list *profile_events(const struct profile *profile);

static inline const struct event *profile_event(const struct profile *profile, u32 event)
{
    return &profile_events(profile)->events.items[event];
}

/* There are none unless a merger has made the profile. */
const struct setup_list *profile_setups(const struct profile *profile);

/* Its name, and with several setups which is meant. The caller frees it. */
ALLOCATES char *profile_event_title(const struct profile *profile, u32 event);

/* Another event in whose table this one belongs; or NO_ID. */
u32 profile_event_shown_beside(const struct profile *profile, u32 event);

/* The first event that has samples, or else the very first; on all kinds of core. */
u32 profile_first_event(const struct profile *profile);

/* The event's samples that a filter left out, but that still count towards its total. */
struct weight profile_set_aside(const struct profile *profile, u32 event);

const struct sample_counts *profile_sample_counts(const struct profile *profile);

/* What each event counted in all; or NULL where that was not recorded. */
const struct count *profile_totals(const struct profile *profile);

/* What the together rule may know of some of its events, which are of one setup. */
struct evidence profile_evidence(const struct profile *profile, const struct id_list *among);

const struct entry_list *profile_entries(const struct profile *profile);

/* In no useful order. There are none unless the settings list samples. */
const struct timed_sample_list *profile_samples(const struct profile *profile);

/* NULL for an entry that has none. */
const struct far_end *profile_far_end(const struct profile *profile, const struct entry *entry);

/* With leader sampling: as near as the profile can tell whether its intervals began under the same callers.
 */
bool profile_began_in_same_function(const struct profile *profile, const struct entry *entry);

const struct code_table *profile_code(const struct profile *profile);

/* Its items are locations. */
const struct stack_tree *profile_stacks(const struct profile *profile);
enum stack_end profile_stack_end(const struct profile *profile, u32 stack);

/* How many samples' stacks end in each way. All are 0 with STACKS_IGNORED. */
struct stack_health profile_stack_health(const struct profile *profile);

/* What a dimension is asked about. A frame is NO_ID where there is none. */
struct subject {
    u32 context;
    u32 frame;
    u32 branch_target; /* a frame */
};

/* For a dimension that the settings name, or any of functions in a profile with code. */
u64 profile_value(const struct profile *profile, const struct dimension *dimension, struct subject subject);
const struct value_names *profile_value_names(const struct profile *profile);

/* The same for a dimension that is taken from samples. The second is for one of text. */
u64 profile_context_value(const struct profile *profile, u32 context, enum dimension_id id);
const char *profile_context_text(const struct profile *profile, u32 context, enum dimension_id id);

/* Adds notes on what the profile could not see: losses, cut stacks, and binaries with no symbols. */
void profile_explain(const struct profile *profile, struct notes *notes);

/* For a builder: what a profile is made from. It takes over the sums and the code, and copies the rest. */
struct profile_parts {
    const struct profile_settings *settings;
    const struct stream_events *events;
    const struct stream_summary *summary;
    struct sums sums;
    struct code_table code;   /* which knows every location of the sums */
    struct setup_list setups; /* taken over too */
};

struct profile *profile_assemble(struct profile_parts parts);

/* For a merger: what a profile was made from, all borrowed. */
const struct sums *profile_sums(const struct profile *profile);
const struct stream_events *profile_stream_events(const struct profile *profile);
const struct stream_summary *profile_summary(const struct profile *profile);
