/* Finds what a name means on this machine, for the parser. Zero is ready for use: sysfs is read only once a
 * name needs it.
 *
 * Each function adds events to `found`. Those that are not simply what was written come with a name. */
#pragma once

#include "events/request.h"
#include "host/pmus.h"

struct lookup {
    struct pmu_list pmus;
    bool has_pmus;
};

void lookup_deinit(struct lookup *lookup);

/* A general name, a raw code, an event of any PMU, or one of a vendor's table or of libpfm, in that order. An
 * unknown name adds nothing. An error is for a table's event that cannot be used. */
MUST_CHECK struct error *lookup_event(struct lookup *lookup, const char *name, struct group_request *found);

/* As event_apply_term, and a term may also be the vendor's name for one of the PMU's events. */
MUST_CHECK struct error *lookup_apply_term(struct lookup *lookup, struct event_request *request,
                                           const struct pmu *pmu, const char *term, const char *value);

/* An event of that PMU, or of each of its numbered instances, whose terms are still to come. */
bool lookup_pmu(struct lookup *lookup, const char *name, struct group_request *found);

/* The PMU of such an event. Ask before its terms are applied, as they may change its type. */
const struct pmu *lookup_pmu_of(const struct lookup *lookup, const struct event *event);

/* FIRST:SECOND: tracepoints, by shell patterns, or a vendor's event with its mask. */
MUST_CHECK struct error *lookup_two_part_event(struct lookup *lookup, const char *first, const char *second,
                                               struct group_request *found);

/* The error for a name that nothing knows, with the names that are near it. */
MUST_CHECK struct error *lookup_refuse(struct lookup *lookup, const char *name, bool may_be_pmu);
