/* What particular PMUs demand, all in one place. Where the kernel will tell by refusing, the demand is learnt
 * by trying; the rest is known from sysfs and from an event's encoding. Applying a rule twice changes nothing
 * more. Any thread may call.
 *
 *     a group holds the events of one PMU; an uncore one has no threads, so it shares with no other event
 *     Intel's topdown events only count, in a group led by slots, which then only counts too
 *     mem-loads on Sapphire Rapids and Alder Lake gives its data source only behind mem-loads-aux
 *     Apple's cores cannot count guests
 *     big.LITTLE before Linux 6.6 takes no PMU type in the config of a generic event
 *
 * How precise each member of a group can be is also a PMU's matter, but only trial.c can find that out. */
#pragma once

#include "base/notes.h"
#include "events/request.h"

/* Splits, joins and completes the groups. `notes` may be NULL. */
void request_list_obey_pmus(struct request_list *requests, struct notes *notes);

/* The part of that which stays within one group: it adds or moves the events that must come first. */
void group_request_obey_pmu(struct group_request *group, struct notes *notes);

/* The part that gives the events of each uncore PMU a group of their own. */
void request_list_split_uncore_off(struct request_list *requests, struct notes *notes);

/* The member that has a counter of which the PMU has only one, as slots does; or NULL. Two groups that each
 * have it would take turns. */
const struct event_request *group_request_sole_counter(const struct group_request *group);

/* How many of a group's first members cannot do without its leader, that included. */
size_t group_request_inseparable_count(const struct group_request *group);

/* Changes an attr that was refused with that errno into one that some driver wants instead, and that counts
 * the same on the CPUs that it is opened on. False if there is none. */
bool attr_adapt_to_refusal(struct perf_event_attr *attr, int errnum);
