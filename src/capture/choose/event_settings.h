/* The events and metrics that a user has named, on a command line or to the library, and completing them into
 * groups. Zero names nothing. Not for use by two threads. */
#pragma once

#include "base/notes.h"
#include "events/metrics/metrics.h"
#include "events/request.h"

struct event_settings {
    struct request_list requests;
    size_t last_option_start;      /* the first group of the last -e, which --filter applies to */
    struct group_request counters; /* of --add-counter, which join the group that samples */
    bool groups_all;
    bool all_user;
    bool all_kernel;
    struct metric_list metrics;
    bool skips_thresholds;    /* the metrics that only a threshold needs are not measured */
    struct text_list cgroups; /* one for each event in order, where "" is none; or one for all */
};

void event_settings_deinit(struct event_settings *settings);

/* Whether the user named nothing, so that a command should add its defaults. */
static inline bool event_settings_are_empty(const struct event_settings *settings)
{
    return !settings->requests.count && metric_list_is_empty(&settings->metrics);
}

/* Completes the events with the counters, the wishes and the metrics' own, and the metrics with the built-in
 * ones. */
MUST_CHECK struct error *event_settings_group(struct event_settings *settings, const struct text_list *wishes,
                                              bool is_for_sampling, struct notes *notes);

/* Applies the options that hold for every event: --all-user, --all-kernel and -G with one cgroup. It comes
 * last, when no option has any more events to add. */
MUST_CHECK struct error *event_settings_apply_to_all(struct event_settings *settings);

/* What stat and compare measure by default, and at each level of -d. */
MUST_CHECK struct error *event_settings_finish_for_counting(struct event_settings *settings, u32 detail,
                                                            struct notes *notes);
