/* The metrics of one command: built in, from a vendor's table or the user's own. They are first asked for,
 * and resolved once it is known what is measured, and where. Whether one has a value is for together.h to
 * say.
 *
 * A list owns its metrics. Any thread may read one that is no longer added to. */
#pragma once

#include "base/notes.h"
#include "events/metrics/dictionary.h"
#include "events/metrics/formula.h"

enum { METRIC_LIMIT = 1024 };

/* On a hybrid CPU, a name may stand for one of these for each kind of core. */
struct metric {
    char *name;
    char *label; /* follows the value in stat */
    struct formula formula;
    char *text;                                 /* as --metric takes it */
    const struct metric_definition *definition; /* NULL for the user's own */
    const char *core_kind;                      /* the only one that it holds for, or NULL */
    struct formula threshold;                   /* over the names of metrics; empty if it has none */
    u32 topdown_level;                          /* its level in the tree that was asked for; or 0 */
    char *deeper; /* there, the options of stat that divide it further; or NULL */

    bool is_requested; /* or else it is shown only where its events happen to be there */
    bool is_optional;  /* it came with a group or a threshold, so it is no error if its events are unknown */
    bool follows_modifiers; /* it names none, so any will do that all its events share: part 3 of the rule */
    bool fits_no_group;     /* the planner found so, and part 8 of the rule applies */
};

static inline bool metric_is_share(const struct metric *metric)
{
    return metric->definition && metric->definition->is_share;
}

static inline bool metric_is_of_vendor(const struct metric *metric)
{
    return metric->definition && definition_is_of_vendor(metric->definition);
}

struct metric_request {
    char *name;       /* of a metric or a group */
    bool is_recorded; /* a recording names it, so it is passed over if it means nothing here */
    bool fits_no_group;
    bool is_of_tree; /* so it comes with the top-down tree, if that goes to its level */
};

struct recorded_metric {
    const char *text;
    bool fits_no_group;
    bool is_of_tree;
};

enum topdown_standing {
    TOPDOWN_UNWANTED,
    TOPDOWN_IF_FREE, /* it comes with the default events, if it costs no rotation */
    TOPDOWN_ASKED,
    TOPDOWN_ALONE, /* it was asked for, and nothing else was */
};

enum { TOPDOWN_LEVEL_LIMIT = 8, TOPDOWN_DEEPEST_BUILT_IN };

struct topdown_request {
    enum topdown_standing standing;
    u32 level;          /* the last that is wanted; a reader with 0 gets all that were recorded */
    bool is_of_reader;  /* so there is only what the recording was made with, */
    u32 recorded_level; /* which is 0 if it has no tree */
    bool is_resolved;
};

/* Zero is the empty list. The requested metrics come first. */
struct metric_list {
    VECTOR_OF(struct metric);
    VECTOR(struct metric_request) pending;
    struct topdown_request topdown;
    struct dictionary dictionary;
};

/* Takes "NAME=FORMULA", or a list of the names of metrics and metric groups. Only the syntax is checked. */
MUST_CHECK struct error *metric_list_ask(struct metric_list *metrics, const char *text);

/* The same for one metric that a recording was made with. The user's own of that name wins over it. */
void metric_list_ask_recorded(struct metric_list *metrics, const struct recorded_metric *recorded);

/* Makes requested metrics of all that was asked for. `notes` may be NULL. */
MUST_CHECK struct error *metric_list_resolve(struct metric_list *metrics, struct notes *notes);

/* Asks and resolves at once. */
MUST_CHECK struct error *metric_list_add(struct metric_list *metrics, const char *text);

/* Requests the metrics that the thresholds of those in the list depend on. */
void metric_list_add_for_thresholds(struct metric_list *metrics);

/* Adds the built-in metrics that are not yet there, as not requested. */
void metric_list_add_builtins(struct metric_list *metrics);

static inline bool metric_list_is_empty(const struct metric_list *metrics)
{
    return !metrics->count && !metrics->pending.count && metrics->topdown.standing < TOPDOWN_ASKED;
}

/* The first of that name, in any letter case; or NULL. */
const struct metric *metric_list_find(const struct metric_list *metrics, const char *name);
void metric_list_deinit(struct metric_list *metrics);
