/* The features of a pipe that perf's own FEATURE records cannot hold: cohort's, those too large for one
 * record, and those that are known only at the end. perf stops at a feature or a record type that it does not
 * know, but passes over an EVENT_UPDATE of an unknown kind, so they travel in those. docs/formats.md has the
 * layout. Everything is the caller's; nothing is shared between threads. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

/* The kind of such an EVENT_UPDATE. */
#define EVENT_UPDATE_CARRIED_FEATURE 0x544654524f484f43ULL /* "COHORTFT" */

/* Appends the records of one feature. `event_id` is any id of the recording's, as perf looks it up. */
void carried_feature_put(struct output *records, u64 event_id, unsigned feature, const struct output *body);

/* Appends the record by which a reader knows that the recorder got to finish. */
void carried_features_put_end(struct output *records, u64 event_id);

/* Joins the pieces of features. Zero is the start. */
struct carried_features {
    struct output pieces; /* of the feature that is under way */
    bool has_begun;
    bool has_ended;
};

/* Takes any record. A feature that it completes replaces the recording's own of that number. */
MUST_CHECK struct error *carried_features_take(struct carried_features *carried, const struct record *record,
                                               struct recording *recording);
void carried_features_deinit(struct carried_features *carried);
