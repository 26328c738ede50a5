/* What a profile keeps. Leaving out what no view will show makes it smaller and quicker. */
#pragma once

#include "profile/dimensions/dimension.h"
#include "replay/switches.h"

enum stack_use {
    STACKS_IGNORED,
    STACKS_JUDGED, /* only whether they are whole */
    STACKS_KEPT,
};

struct profile_settings {
    struct dimension_list dimensions; /* that views may ask for */
    enum stack_use stacks;
    bool counts_branches;     /* each branch in a sample counts once, in place of the sample */
    bool weighs_by_latency;   /* only memory accesses count, each with its latency in place of its period */
    bool weighs_by_wall_time; /* a period is divided by the number of threads that were running */
    bool follows_intervals;   /* of leader sampling, as part 5 of the together rule asks */
    bool lists_samples;       /* with STACKS_KEPT: the profile then grows with their number */
    /* These two are promises that save time, and change no row: tests/unit/shortcuts_test.c checks that. With
     * the first, entries depend on the timing of threads, and so do the last digits of any sum of their
     * squares. */
    bool shows_only_functions; /* nothing will ask where in its function a sample was */
    bool shows_no_call_trees;  /* nor anything of a stack but which frames it has */
    bool demangles;
    bool has_full_paths;
    bool keeps_addresses_apart;          /* as in struct naming */
    bool shows_inlined_calls;            /* in stacks */
    const struct filter_request *filter; /* borrowed while the profile is built; or NULL */
    const struct labels *labels;         /* of the recording; borrowed likewise, or NULL */
    struct name_pattern *parent;         /* for DIMENSION_PARENT; borrowed likewise, or NULL */
    bool takes_outermost_parent;         /* of several; or else the innermost */
    bool needs_parent;                   /* samples that have none are set aside */
    struct event_switches switches;
    u32 max_stack;                /* or 0 */
    struct time_steps time_steps; /* for DIMENSION_TIME */
};

static inline void profile_settings_want(struct profile_settings *settings, enum dimension_id id)
{
    dimension_list_add(&settings->dimensions, dimension_of(id));
}

/* Whether entries have locations. */
static inline bool profile_settings_need_code(const struct profile_settings *settings)
{
    return settings->stacks == STACKS_KEPT || settings->counts_branches ||
           dimension_list_has_source(&settings->dimensions, FROM_FUNCTION) ||
           dimension_list_has_source(&settings->dimensions, FROM_LINE);
}

/* Whether it must know how many threads were running at each sample. */
static inline bool profile_settings_need_switches(const struct profile_settings *settings)
{
    const struct dimension *parallelism = dimension_of(DIMENSION_PARALLELISM);
    return settings->weighs_by_wall_time || dimension_list_find(&settings->dimensions, parallelism) != NO_ID;
}
