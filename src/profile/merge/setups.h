/* The events of merged recordings. Those that were made with the same events at the same rates are one
 * *setup*, and each setup has events of its own in the merged profile, so that nothing else is ever added up.
 *
 * Within a setup, recordings are a *batch* if their events have the same flaws (see together.h), of those
 * that matter to the metrics. Counts come from all batches, and ratios from the one with the fewest flaws.
 * Which that is, is known only at the end, so until then each batch has provisional numbers for its events.
 * Zero has no recordings. */
#pragma once

#include "profile/profile.h"

/* A profile's events without the placeholders, in which recorders differ. */
struct plain_events {
    struct stream_events events; /* with `is_unaccounted` set */
    struct id_list numbers;      /* by the profile's event: its number here, or NO_ID */
    VECTOR(u8) flaws;
    VECTOR(struct count) totals; /* none if they were not recorded */
};

void plain_events_init(struct plain_events *plain, const struct profile *profile);
void plain_events_deinit(struct plain_events *plain);

struct setups {
    const struct metric_list *metrics; /* borrowed, or NULL */
    struct string_table keys;          /* of the setups */
    VECTOR(u8 *) mattering;            /* by setup: its flaws_that_matter */
    struct string_table batch_keys;    /* by batch */
    VECTOR(struct batch) batches;
    u32 event_count;               /* provisional ones */
    struct stream_summary summary; /* of all, with no totals */
};

void setups_deinit(struct setups *setups);

/* Counts a profile of so many recordings, and returns the provisional number of the first of `plain`. */
u32 setups_add(struct setups *setups, const struct profile *profile, const struct plain_events *plain,
               u64 recordings, const char *cpu_model);

struct final_event {
    u32 number;
    bool is_in_ratios;
};

/* The setup with the most samples comes first. */
struct merged_events {
    struct stream_events events;
    struct stream_summary summary;
    struct setup_list setups;
    struct final_event *finals; /* by provisional number */
};

/* Notes what has been kept apart, and what has been left out of ratios. The caller takes over `setups`. */
void merged_events_init(struct merged_events *merged, struct setups *setups, struct notes *notes);
void merged_events_deinit(struct merged_events *merged);
