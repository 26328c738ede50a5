#include "events/metrics/together/obstacles.h"

#include "base/io/output.h"
#include "events/identity.h"
#include "events/kinds.h"

#include <math.h>

/* The part of a sum that is for the same kind of core as an event; or NO_ID. */
static u32 part_beside(const struct evidence *evidence, const struct event *sum, u32 event)
{
    FOR_EACH (part, &sum->parts)
        if (text_equal(evidence_event(evidence, *part)->core_kind,
                       evidence_event(evidence, event)->core_kind))
            return *part;
    return NO_ID;
}

static bool add_up_the_same_kinds(const struct evidence *evidence, const struct event *a,
                                  const struct event *b)
{
    FOR_EACH (part, &a->parts)
        if (part_beside(evidence, b, *part) == NO_ID)
            return false;
    return a->parts.count == b->parts.count;
}

enum obstacle obstacle_between(const struct evidence *evidence, const struct metric *metric, u32 first,
                               u32 second)
{
    const struct event *a = evidence_event(evidence, first);
    const struct event *b = evidence_event(evidence, second);
    if (event_is_tool(a) || event_is_tool(b))
        return a->pass == b->pass ? NO_OBSTACLE : OTHER_RUN;
    if (!events_agree(a, b, ASPECT_CGROUP))
        return OTHER_CGROUP;
    if (!add_up_the_same_kinds(evidence, a, b))
        return OTHER_CPUS;
    bool is_either_uncore = event_is_uncore(a) || event_is_uncore(b);
    if (is_either_uncore && !a->core_kind && !b->core_kind) {
        if (!evidence->covers_machine && !events_agree(a, b, ASPECT_CPUS))
            return OTHER_REACH;
    } else if (!events_agree(a, b, ASPECT_CPUS)) {
        return OTHER_CPUS;
    }
    if (metric->follows_modifiers && !events_agree(a, b, ASPECT_PRIVILEGE))
        return OTHER_PRIVILEGE;
    if (a->pass != b->pass)
        return OTHER_RUN;
    if (a->group == b->group)
        return NO_OBSTACLE;
    if (evidence->counts) {
        bool was_rotated =
            count_was_rotated(evidence->counts[first]) || count_was_rotated(evidence->counts[second]);
        return was_rotated ? ROTATED : NO_OBSTACLE;
    }
    bool can_rotate = event_group_can_rotate(evidence->events, a->group) ||
                      event_group_can_rotate(evidence->events, b->group);
    return can_rotate ? NOT_KNOWN : NO_OBSTACLE;
}

/* What to use so that they run together. */
static char *group_option(const struct evidence *evidence, const struct binding *binding)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID && event_is_uncore(evidence_event(evidence, binding->events[i])))
            return text_copy("fewer events, as an uncore event can join no group of another PMU");
    SCOPED(output) option = {0};
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID)
            output_format(&option, "%s%s", option.size ? "," : "--group ",
                          evidence_event(evidence, binding->events[i])->name);
    return output_take(&option);
}

/* Rounded down like stat's column, so that a rotated event never ran 100.00% of the time. */
static double percent_running(const struct evidence *evidence, u32 event)
{
    return floor(count_percent_running(evidence->counts[event]) * 100) / 100;
}

static char *explain_obstacle(const struct evidence *evidence, const struct binding *binding,
                              enum obstacle obstacle, u32 first, u32 second)
{
    const char *a = evidence_event(evidence, first)->name;
    const char *b = evidence_event(evidence, second)->name;
    AUTO_FREE char *option = group_option(evidence, binding);
    switch (obstacle) {
    case OTHER_CGROUP:
        return text_format("%s and %s cover different cgroups; give both the same -G", a, b);
    case OTHER_CPUS:
        if (event_is_uncore(evidence_event(evidence, first)) ||
            event_is_uncore(evidence_event(evidence, second)))
            return text_format(
                "of %s and %s, one counts for whole sockets and the other for one kind of core", a, b);
        return text_format("%s and %s cover different CPUs or kinds of core; use %s", a, b, option);
    case OTHER_REACH:
        return text_format(
            "%s and %s do not cover the same, as an uncore event counts for whole sockets; use -a", a, b);
    case OTHER_PRIVILEGE:
        return text_format("%s and %s have different modifiers; give both the same, or use --metric %s alone",
                           a, b, binding->metric->name);
    case OTHER_RUN:
        return text_format("%s and %s were counted in different runs; use %s", a, b, option);
    case NOT_KNOWN:
        return text_format("%s and %s are not in one group, and the recording does not say whether they were "
                           "multiplexed; use %s",
                           a, b, option);
    case ROTATED:
        return text_format(
            "%s and %s are not in one group and were multiplexed (they ran %.2f%% and %.2f%% of "
            "the time); use %s",
            a, b, percent_running(evidence, first), percent_running(evidence, second), option);
    default:
        return NULL;
    }
}

static char *judge_events(const struct evidence *evidence, const struct binding *binding, u32 first,
                          u32 second)
{
    enum obstacle obstacle = obstacle_between(evidence, binding->metric, first, second);
    return obstacle == NO_OBSTACLE ? NULL : explain_obstacle(evidence, binding, obstacle, first, second);
}

/* A ratio of sums is true only if the rule holds on each kind of core. */
static char *judge_each_kind(const struct evidence *evidence, const struct binding *binding,
                             const struct event *a, const struct event *b)
{
    FOR_EACH (part, &a->parts) {
        char *reason = judge_events(evidence, binding, *part, part_beside(evidence, b, *part));
        if (reason)
            return reason;
    }
    return NULL;
}

/* How much of a sum's weight may lie on the wrong kind of core. */
#define MOST_MISPLACED_WEIGHT 0.02

bool sum_is_lopsided(const struct evidence *evidence, u32 event)
{
    if (!evidence->counts || !evidence->counts[event].running)
        return false;
    struct count all = evidence->counts[event];
    double overweight = 0;
    FOR_EACH (part, &evidence_event(evidence, event)->parts) {
        struct count own = evidence->counts[*part];
        double share_seen = (double)own.running / (double)all.running;
        double true_share = (double)own.enabled / (double)MAX(all.enabled, 1);
        overweight += fmax(share_seen - true_share, 0);
    }
    return overweight > MOST_MISPLACED_WEIGHT;
}

char *judge_sum(const struct evidence *evidence, u32 event)
{
    if (event == NO_ID || !sum_is_lopsided(evidence, event))
        return NULL;
    return text_format(
        "%s was multiplexed more on one kind of core than on another, so its sum favours one; look at "
        "each kind apart, or measure fewer events",
        evidence_event(evidence, event)->name);
}

char *judge_pair(const struct evidence *evidence, const struct binding *binding, size_t i, size_t j)
{
    u32 first = binding->events[i];
    u32 second = binding->events[j];
    if (first == NO_ID || second == NO_ID)
        return NULL;
    char *const *names = binding->metric->formula.operands.items;
    if (first == second)
        return text_format("%s and %s would both mean the one event %s; measure each of them", names[i],
                           names[j], evidence_event(evidence, first)->name);
    const struct event *a = evidence_event(evidence, first);
    const struct event *b = evidence_event(evidence, second);
    if (event_is_sum(a) && add_up_the_same_kinds(evidence, a, b))
        return judge_each_kind(evidence, binding, a, b);
    return judge_events(evidence, binding, first, second);
}
