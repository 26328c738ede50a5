/* Events as they were asked for: the first of an event's three stages. The parser makes requests, the planner
 * completes and regroups them, and a plan turns them into the events of event.h. A list owns all that is in
 * it. Not for use by two threads. */
#pragma once

#include "events/event.h"

struct event_request {
    struct event event; /* as its spelling gives it, before the kernel has had a say; in no list yet */

    /* What the spelling said that an attr cannot. */
    bool is_renamed;         /* by name= */
    bool has_privilege;      /* :u, :k or :h */
    bool wants_most_precise; /* :P, or its table says that it must be precise */
    bool reads_group;        /* :S */
    bool is_weak;            /* :W */

    bool is_from_table; /* a vendor's table gave its encoding */
    u64 table_period;   /* at which that table would sample it, or 0 */

    bool takes_no_stack; /* though the other events do */
    bool also_samples;   /* and reads its group, where :S would leave that to one member */
    bool is_for_metric;  /* cohort chose it, and not the user */
    bool only_counts;    /* its PMU will not have it sample, or it is there only because the PMU demands it */
};

struct event_request event_request_copy(const struct event_request *request);

/* Whether they ask for the same thing in every way, whatever they are called. */
bool event_requests_agree(const struct event_request *a, const struct event_request *b);

/* Adds the modifier u or k, to the name as well. */
void event_request_restrict(struct event_request *request, char modifier);

/* The leader comes first. A plain event is a group of one. Zero is the empty group. */
struct group_request {
    VECTOR_OF(struct event_request);
    char *name;      /* NULL unless the user gave one, as in name{a,b} */
    char *modifiers; /* the ":u" of {a,b}:u, or NULL */
};

/* An empty group with the name and the modifiers of another. */
struct group_request group_request_like(const struct group_request *group);
struct group_request group_request_copy(const struct group_request *group);
void group_request_deinit(struct group_request *group);

/* Moves all the members of another group to the end of this one. */
void group_request_take_all(struct group_request *group, struct group_request *other);

/* Whether any member has :S, so that the leader samples for them all. */
bool group_request_is_read(const struct group_request *group);
bool group_request_needs_counters(const struct group_request *group);
bool group_request_has_uncore(const struct group_request *group);

/* No group in it is empty. Zero is the empty list. */
struct request_list {
    VECTOR_OF(struct group_request);
};

/* Declares `request` as a pointer to each member of each group in turn. `break` leaves only the group. */
#define FOR_EACH_REQUEST(request, list) \
    FOR_EACH (request##_group, list)    \
        FOR_EACH (request, request##_group)

/* Appends a group of one, which takes the request's strings. */
struct event_request *request_list_add_plain(struct request_list *list, struct event_request request);
size_t request_list_event_count(const struct request_list *list);

/* Makes one group of all its events. */
void request_list_join(struct request_list *list);
void request_list_init_copy(struct request_list *copy, const struct request_list *list);
void request_list_deinit(struct request_list *list);

/* Appends copies of the events as they stand. */
void event_list_add_requested(struct event_list *events, const struct request_list *list);
