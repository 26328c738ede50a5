/* The options that name events and metrics, shared by every command that measures. */
#pragma once

#include "capture/plan.h"
#include "commands/options/options.h"

struct event_request {
    struct event_list events;
    size_t last_option_start;   /* the first event of the last -e, which --filter applies to */
    struct event_list counters; /* of --add-counter, which join the group that samples */
    bool groups_all;
    bool all_user, all_kernel;
    struct metric_list metrics;
    struct text_list cgroups; /* one for each event in order, where "" is none; or one for all */
};

/* Rows for OPTION_TABLE that fill a struct event_request. */
extern const struct option event_options[], cgroup_options[];

/* Sets a struct metric_list. */
option_setter option_add_metric;

#define METRIC_OPTION(letter, type, field)                                             \
    OPTION_WITH(letter, "metric|metrics", "METRIC", type, field,                       \
                "Show a built-in metric such as ipc, or define one as 'NAME=FORMULA'", \
                .set = option_add_metric)

void event_request_deinit(struct event_request *request);

/* Whether the user named nothing, so that a command should add its defaults. */
static inline bool event_request_is_empty(const struct event_request *request)
{
    return !request->events.events.count && !request->metrics.count;
}

/* Completes the events with the counters, the wishes and the metrics' own, and the metrics with the built-in
 * ones. */
MUST_CHECK struct error *event_request_plan(struct event_request *request, const struct text_list *wishes,
                                            bool is_for_sampling, struct notes *notes);

/* Applies the options that hold for every event: --all-user, --all-kernel and -G with one cgroup. It comes
 * last, when no option has any more events to add. */
MUST_CHECK struct error *event_request_apply_to_all(struct event_request *request);

/* What stat and compare measure by default, and at each level of -d. */
MUST_CHECK struct error *event_request_finish_for_counting(struct event_request *request, u32 detail,
                                                           struct notes *notes);
