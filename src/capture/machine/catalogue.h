/* The events and metrics that this machine really has: each is tried before it is listed. Those of a
 * vendor's table are too many for that, and are listed if the machine has their PMU. */
#pragma once

#include "base/notes.h"

enum catalogue_kind {
    KIND_HARDWARE,
    KIND_CACHE,
    KIND_SOFTWARE,
    KIND_TOOL,
    KIND_PMU,
    KIND_VENDOR,
    KIND_TRACEPOINT,
    KIND_MARKER,
    KIND_METRIC,
    KIND_METRIC_GROUP,
    KIND_COUNT
};

/* As `cohort list` takes and shows them, ending in NULL. */
extern const char *const catalogue_kinds[];

/* All texts are owned, and all but the name may be NULL. */
struct catalogue_entry {
    enum catalogue_kind kind;
    char *name;
    char *alias;
    char *description;
    char *definition; /* a metric's formula, or a PMU event's terms; for a group, its metrics */

    /* What a vendor's table adds. */
    bool is_from_table;
    char *limits; /* of an event: whole sentences on its counters and its samples */
    char *core_kind;
    char *groups; /* of a metric, with semicolons between */
    char *threshold;
};

struct catalogue {
    VECTOR_OF(struct catalogue_entry);
};

/* Each word is a kind, a binary whose markers are wanted, or a pattern or part of a name. With neither, all
 * is listed. */
void catalogue_init(struct catalogue *catalogue, char *const *words, struct notes *notes);
void catalogue_deinit(struct catalogue *catalogue);
