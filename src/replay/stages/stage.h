/* A stage is one step between a decoded sample and the consumers. It may change a sample, hold it back, or
 * make one up. Each is a file in this folder and a row in replay.c, and a replay links only those that its
 * stream needs. A stage runs on its replay's thread. */
#pragma once

#include "base/notes.h"
#include "events/sample_sum.h"
#include "perfdata/rounds.h"
#include "replay/losses.h"
#include "replay/settings.h"
#include "replay/stream.h"

/* What a stage is given. All of it outlives the stage. */
struct stage_context {
    const struct replay_settings *settings;
    const struct schema *schema;
    struct tasks *tasks;
    const struct losses *losses;
    struct stream_events *events;
    struct sample_sum_list *sample_sums;
    struct notes *notes;
    const struct consumer *next;  /* where its samples go */
    struct record_sink side_band; /* where the other records go that it makes up */
};

struct stage {
    /* Returns the stage's state, or NULL if the stream has no need of the stage. */
    void *(*create)(const struct stage_context *context);
    void (*destroy)(void *state);

    struct error *(*take_sample)(void *state, const struct stream_sample *sample);

    /* A stage that holds samples back, or follows threads, has these two. The first is given each of the
     * kernel's side-band records, with its sample id. The second lets go of all that is held, as measuring
     * has stopped. */
    struct error *(*take_record)(void *state, const struct record *record, const struct sample *identity);
    struct error *(*flush)(void *state, u64 time);

    bool needs_sample_order; /* what it makes of a sample depends on the samples before */
};

extern const struct stage waits_stage;
extern const struct stage deferred_chains_stage;
extern const struct stage regions_stage;
extern const struct stage leader_differences_stage;
extern const struct stage sample_sums_stage;
extern const struct stage parallelism_stage;
extern const struct stage total_time_stage;
extern const struct stage switches_stage;
extern const struct stage stacks_stage;
extern const struct stage java_stage;
extern const struct stage interpreters_stage;
