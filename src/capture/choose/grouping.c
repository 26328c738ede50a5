#include "capture/choose/grouping.h"

#include "base/io/output.h"
#include "capture/choose/core_kinds.h"
#include "capture/plan/capabilities.h"
#include "capture/plan/pmu_rules.h"
#include "events/identity.h"
#include "events/metrics/operands.h"
#include "events/names.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"

struct packer {
    struct request_list *written; /* the user's own */
    struct request_list added;
    struct pmu_list pmus;
    bool is_for_sampling;
};

static void packer_deinit(struct packer *packer)
{
    request_list_deinit(&packer->added);
    pmu_list_deinit(&packer->pmus);
}

static bool has_general_name(const struct event *event)
{
    AUTO_FREE char *base = event_base_name(event);
    return event_code_find(base, &(struct event_code){0});
}

/* A formula finds an event by its name. Only general names, such as faults and page-faults, stand for each
 * other. */
static bool holds(const struct group_request *group, const struct event_request *wanted)
{
    FOR_EACH (member, group)
        if (event_requests_agree(member, wanted) &&
            (text_equal(member->event.name, wanted->event.name) || has_general_name(&wanted->event)))
            return true;
    return false;
}

static void add_missing(struct group_request *group, const struct group_request *more)
{
    FOR_EACH (request, more)
        if (!holds(group, request))
            vector_push(group, event_request_copy(request));
}

/* Makes the groups that would be opened for the events of these two, of which the second may be NULL. */
static bool init_as_opened(struct request_list *groups, const struct packer *packer,
                           const struct group_request *first, const struct group_request *second)
{
    *groups = (struct request_list){0};
    struct group_request *both = vector_extend(groups, 1);
    add_missing(both, first);
    if (second)
        add_missing(both, second);
    if (!succeeded(request_list_split_by_core_kind(groups, &packer->pmus)))
        return false;
    request_list_obey_pmus(groups, NULL);
    return true;
}

/* On each kind of core. */
static bool run_together(const struct packer *packer, const struct group_request *group,
                         const struct group_request *more)
{
    SCOPED(request_list) groups;
    if (!init_as_opened(&groups, packer, group, more))
        return false;
    FOR_EACH (each, &groups)
        if (!group_runs(each, packer->written))
            return false;
    return true;
}

static bool has_all_members(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (!event_is_supported(&member->event))
            return false;
    return true;
}

/* On any kind of core. */
static bool is_supported(const struct packer *packer, const struct group_request *group)
{
    SCOPED(request_list) groups;
    init_as_opened(&groups, packer, group, NULL);
    FOR_EACH (each, &groups)
        if (has_all_members(each))
            return true;
    return false;
}

/* A group that names some kinds of core is for those alone, which would rob a newcomer of the others. */
static bool are_for_the_same_kinds(const struct packer *packer, const struct group_request *a,
                                   const struct group_request *b)
{
    FOR_EACH (pmu, &packer->pmus)
        if (pmu->is_core && group_request_names_kind(a, pmu->name) != group_request_names_kind(b, pmu->name))
            return false;
    return true;
}

/* Software events are kept out of hardware groups where they can be, as they would be rotated with them. */
static bool has_room(const struct packer *packer, const struct group_request *group,
                     const struct group_request *need)
{
    if (group_request_needs_counters(group) != group_request_needs_counters(need))
        return false;
    if (!group_request_needs_counters(need))
        return true;
    /* Whether more fits on an uncore PMU cannot be asked without the right to measure whole CPUs. */
    if (group_request_has_uncore(group) || group_request_has_uncore(need))
        return false;
    return are_for_the_same_kinds(packer, group, need) && run_together(packer, group, need) &&
           is_supported(packer, need) && is_supported(packer, group);
}

static bool has_group_with_all(const struct request_list *list, const struct group_request *need)
{
    FOR_EACH (group, list) {
        size_t held = 0;
        while (held < need->count && holds(group, &need->items[held]))
            held++;
        if (held == need->count)
            return true;
    }
    return false;
}

/* Puts events that must run together into the first group that has room for them, or a new one. */
static void pack_part(struct packer *packer, const struct group_request *need)
{
    FOR_EACH (group, &packer->added) {
        if (has_room(packer, group, need)) {
            add_missing(group, need);
            return;
        }
    }
    struct group_request *group = vector_extend(&packer->added, 1);
    add_missing(group, need);
    /* If even this much does not fit, the counts are still worth having. */
    FOR_EACH (member, group)
        member->is_weak = group_request_needs_counters(need);
}

static void pack(struct packer *packer, const struct group_request *need)
{
    SCOPED(request_list) parts = {0};
    vector_push(&parts, group_request_copy(need));
    request_list_split_uncore_off(&parts, NULL);
    FOR_EACH (part, &parts)
        if (!has_group_with_all(packer->written, part) && !has_group_with_all(&packer->added, part))
            pack_part(packer, part);
}

/* `kind` is NULL for any. */
static bool is_for_kind(const struct event *event, const char *kind)
{
    return !kind || !event->core_kind || text_equal(event->core_kind, kind);
}

static bool is_served(const struct request_list *written, const struct metric *metric, size_t operand)
{
    FOR_EACH_REQUEST (request, written) {
        if (!is_for_kind(&request->event, metric->core_kind))
            continue;
        enum match match = metric_operand_match(metric, operand, &request->event);
        if (match >= MATCH_NAMED || (match == MATCH_LOOSE && metric->follows_modifiers))
            return true;
    }
    return false;
}

/* The modifiers that say where an event counts, with their colon. The caller frees them. */
static char *privilege_of(const struct perf_event_attr *attr)
{
    bool has_levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
    const struct {
        char letter;
        bool holds;
    } modifiers[] = {
        {'u', has_levels && !attr->exclude_user},
        {'k', has_levels && !attr->exclude_kernel},
        {'h', has_levels && !attr->exclude_hv},
        {'G', attr->exclude_host},
        {'H', attr->exclude_guest},
        {'I', attr->exclude_idle},
    };
    SCOPED(output) text = {0};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (modifiers[i].holds)
            output_format(&text, "%s%c", text.size ? "" : ":", modifiers[i].letter);
    return output_take(&text);
}

/* A built-in metric takes the modifiers of the events that the user gave it. The caller frees them. */
static char *modifiers_for(const struct request_list *written, const struct metric *metric)
{
    const struct event plain = {0};
    for (size_t i = 0; metric->follows_modifiers && i < metric->formula.operands.count; i++)
        FOR_EACH_REQUEST (request, written)
            if (!events_agree(&request->event, &plain, ASPECT_PRIVILEGE) &&
                metric_operand_match(metric, i, &request->event) != MATCH_NONE)
                return privilege_of(&request->event.attr);
    return text_copy("");
}

/* The events that a name gives on one kind of core, or on any if that is NULL. */
static struct error *add_for_kind(const struct packer *packer, struct group_request *need, const char *name,
                                  const char *modifiers, const char *kind)
{
    /* The modifiers follow a closing slash without their colon. */
    bool has_terms = text_ends_with(name, "/");
    AUTO_FREE char *text = text_format("%s%s", name, has_terms && *modifiers ? modifiers + 1 : modifiers);
    SCOPED(request_list) parsed = {0};
    TRY(group_request_parse(vector_extend(&parsed, 1), text));
    if (kind)
        TRY(request_list_split_by_core_kind(&parsed, &packer->pmus));
    size_t before = need->count;
    FOR_EACH_REQUEST (request, &parsed)
        if (is_for_kind(&request->event, kind))
            vector_push(need, event_request_copy(request))->is_for_metric = true;
    if (need->count == before)
        return error_new(ERROR_UNKNOWN_EVENT, "%s has no event %s", kind, name);
    return NULL;
}

static struct error *add_operand(const struct packer *packer, struct group_request *need,
                                 const struct metric *metric, size_t operand)
{
    const char *name = metric->formula.operands.items[operand];
    bool wants_cpu_clock = packer->is_for_sampling && metric->definition && text_equal(name, "task-clock");
    AUTO_FREE char *modifiers = modifiers_for(packer->written, metric);
    struct error *error =
        add_for_kind(packer, need, wants_cpu_clock ? "cpu-clock" : name, modifiers, metric->core_kind);
    const char *origin = metric->definition ? metric->definition->origin : NULL;
    error = origin ? error_wrap(error, "the metric %s of %s", metric->name, origin)
                   : error_wrap(error, "the metric %s", metric->name);
    if (!metric->definition && strpbrk(name, "/-"))
        return error_hint(error, "In a formula, / and - need spaces round them.");
    return error;
}

enum operands { ALL_OPERANDS, UNSERVED_OPERANDS };

/* Last first, so that a quotient's denominator leads: clocks and cycles make the best leaders. */
static struct error *add_operands(const struct packer *packer, struct group_request *need,
                                  const struct metric *metric, enum operands which)
{
    for (size_t i = metric->formula.operands.count; i--;) {
        if (metric_operand_is_time(metric, i))
            continue;
        if (which == ALL_OPERANDS || !is_served(packer->written, metric, i))
            TRY(add_operand(packer, need, metric, i));
    }
    return NULL;
}

/* Hardware events can be rotated, so where one is missing the metric needs a group with all of them. The need
 * stays empty if the user's events serve it. */
static struct error *find_need(const struct packer *packer, const struct metric *metric,
                               struct group_request *need)
{
    SCOPED(group_request) missing = {0};
    TRY(add_operands(packer, &missing, metric, UNSERVED_OPERANDS));
    if (!missing.count || !packer->written->count) {
        group_request_take_all(need, &missing);
        return NULL;
    }
    SCOPED(group_request) all = {0};
    bool has_all = succeeded(add_operands(packer, &all, metric, ALL_OPERANDS));
    group_request_take_all(need, has_all && group_request_needs_counters(&all) ? &all : &missing);
    return NULL;
}

static bool is_of_core(const struct event_request *request)
{
    return event_needs_counter(&request->event) && !event_is_uncore(&request->event);
}

static bool fits_no_group(const struct packer *packer, const struct group_request *need)
{
    SCOPED(group_request) of_core = {0};
    FOR_EACH (request, need)
        if (is_of_core(request))
            vector_push(&of_core, event_request_copy(request));
    return of_core.count > 1 && !run_together(packer, &of_core, NULL) && is_supported(packer, &of_core);
}

static bool starts_with(const struct group_request *group, const struct group_request *start)
{
    for (size_t i = 0; i < start->count; i++)
        if (i == group->count || !event_requests_agree(&group->items[i], &start->items[i]))
            return false;
    return true;
}

/* Puts one event into a group that starts with the anchors, and says whether there is room for it in any. */
static bool pack_beside_anchors(struct packer *packer, const struct group_request *anchors,
                                const struct event_request *request)
{
    SCOPED(group_request) need = group_request_copy(anchors);
    vector_push(&need, event_request_copy(request));
    FOR_EACH (group, &packer->added)
        if (starts_with(group, anchors) && holds(group, request))
            return true;
    FOR_EACH (group, &packer->added) {
        if (starts_with(group, anchors) && run_together(packer, group, &need)) {
            add_missing(group, &need);
            return true;
        }
    }
    if (!run_together(packer, &need, NULL))
        return false;
    add_missing(vector_extend(&packer->added, 1), &need);
    return true;
}

/* Part 8 of the together rule. What can have no anchors beside it stays in the need. */
static struct error *spread_over_anchored_groups(struct packer *packer, const struct metric *metric,
                                                 struct group_request *need)
{
    AUTO_FREE char *modifiers = modifiers_for(packer->written, metric);
    SCOPED(group_request) anchors = {0};
    TRY(add_for_kind(packer, &anchors, "cycles", modifiers, metric->core_kind));
    TRY(add_for_kind(packer, &anchors, "instructions", modifiers, metric->core_kind));
    SCOPED(group_request) all = TAKE(*need);
    FOR_EACH (request, &all)
        if (!is_of_core(request) || !pack_beside_anchors(packer, &anchors, request))
            vector_push(need, event_request_copy(request));
    return NULL;
}

/* The metrics that fit no group come first, since their groups often serve the others too. */
static struct error *pack_metrics(struct packer *packer, struct metric_list *metrics, struct notes *notes)
{
    SCOPED(request_list) needs = {0};
    FOR_EACH (metric, metrics) {
        SCOPED(group_request) need = {0};
        AUTO(error) error = metric->is_requested ? find_need(packer, metric, &need) : NULL;
        if (error && !metric->is_optional)
            return TAKE(error);
        if (error)
            notes_add(notes, NOTE_EVENTS_LEFT_OUT, "This machine cannot measure %s.", error->message);
        metric->fits_no_group = fits_no_group(packer, &need);
        if (metric->fits_no_group)
            TRY(spread_over_anchored_groups(packer, metric, &need));
        if (need.count)
            vector_push(&needs, TAKE(need));
    }
    FOR_EACH (need, &needs)
        pack(packer, need);
    /* The user wrote none of these groups, and so needs no word of what a PMU changes in them. */
    FOR_EACH (group, &packer->added)
        group_request_obey_pmu(group, NULL);
    return NULL;
}

static struct error *pack_wishes(struct packer *packer, const struct text_list *wishes, struct notes *notes)
{
    SCOPED(text_list) left_out = {0};
    FOR_EACH (wish, wishes) {
        SCOPED(group_request) need = {0};
        TRY(group_request_parse(&need, *wish));
        if (packer->pmus.core_count && is_supported(packer, &need))
            pack(packer, &need);
        else
            text_list_add(&left_out, *wish);
    }
    if (left_out.count && !packer->pmus.core_count) {
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        notes_add(notes, NOTE_NO_PMU, "The default events are software events, because %s (no PMU).",
                  diagnosis.cause);
    } else if (left_out.count) {
        AUTO_FREE char *names = text_list_join(&left_out, "} and {");
        notes_add(notes, NOTE_EVENTS_LEFT_OUT, "This CPU cannot count {%s}.", names);
    }
    return NULL;
}

/* The events of one kind of core, or of the only kind, that are in some groups; one for each that is opened.
 */
static void gather_for_kind(struct group_request *all, const struct request_list *groups,
                            const struct pmu *pmu, bool is_hybrid)
{
    FOR_EACH_REQUEST (request, groups)
        if (is_of_core(request) && (!is_hybrid || is_for_kind(&request->event, pmu->name)))
            vector_push(all, event_request_copy(request));
    group_request_obey_pmu(all, NULL);
}

/* Tries all the groups of each kind of core as one large group. */
static bool none_would_rotate(const struct packer *packer, const struct request_list *groups)
{
    SCOPED(request_list) opened;
    request_list_init_copy(&opened, groups);
    if (!succeeded(request_list_split_by_core_kind(&opened, &packer->pmus)))
        return false;
    FOR_EACH (pmu, &packer->pmus) {
        SCOPED(group_request) all = {0};
        if (pmu->is_core)
            gather_for_kind(&all, &opened, pmu, packer->pmus.core_count > 1);
        if (all.count && !group_runs(&all, NULL))
            return false;
    }
    return true;
}

/* As nothing is to rotate, the tree can use the cycles of the default events from outside their group. */
static void add_unless_wished(struct group_request *group, const struct group_request *need)
{
    FOR_EACH (request, need)
        if (!event_counts_generic(&request->event, PERF_COUNT_HW_CPU_CYCLES) && !holds(group, request))
            vector_push(group, event_request_copy(request));
}

/* Level 1 joins the default events only if there are counters for them all. */
static void add_topdown_if_free(struct packer *packer, const struct metric_list *metrics)
{
    if (metrics->topdown.standing != TOPDOWN_IF_FREE || !packer->added.count)
        return;
    SCOPED(group_request) events = {0};
    FOR_EACH (metric, metrics) {
        SCOPED(group_request) need = {0};
        if (metric->topdown_level && !succeeded(add_operands(packer, &need, metric, ALL_OPERANDS)))
            return;
        add_unless_wished(&events, &need);
    }
    group_request_obey_pmu(&events, NULL);
    SCOPED(request_list) with_tree;
    request_list_init_copy(&with_tree, &packer->added);
    vector_push(&with_tree, group_request_copy(&events));
    if (none_would_rotate(packer, &with_tree) && has_all_members(&events))
        vector_push(&packer->added, TAKE(events));
}

/* Adds a group's events to the user's group, if that is the only one and they can run in it. */
static bool join_only_group(const struct packer *packer, const struct group_request *more)
{
    if (packer->written->count != 1)
        return false;
    struct group_request *only = &packer->written->items[0];
    if (group_request_has_uncore(only) || group_request_has_uncore(more))
        return false;
    if (group_request_needs_counters(more) &&
        !(is_supported(packer, more) && run_together(packer, only, more)))
        return false;
    FOR_EACH (request, more)
        if (!holds(only, request))
            vector_push(only, event_request_copy(request))->is_weak = false;
    return true;
}

/* Adds a group's events to a group of the user's that has the same slots, if they can run in it. A leader
 * that reads its group would smear them. */
static bool join_slots_group(const struct packer *packer, const struct group_request *more)
{
    const struct event_request *slots = group_request_sole_counter(more);
    if (!slots)
        return false;
    SCOPED(group_request) others = {0};
    FOR_EACH (request, more)
        if (request != slots)
            vector_push(&others, event_request_copy(request))->is_weak = false;
    FOR_EACH (group, packer->written) {
        const struct event_request *own = group_request_sole_counter(group);
        if (own && events_agree(&own->event, &slots->event, ASPECT_PRIVILEGE | ASPECT_CPUS | ASPECT_CGROUP) &&
            !group_request_is_read(group) && run_together(packer, group, &others)) {
            add_missing(group, &others);
            return true;
        }
    }
    return false;
}

/* Sampling cannot go on without an event. A metric that one kind of core lacks is still worth having on the
 * other. */
static void drop_what_a_kind_lacks(struct request_list *requests, struct notes *notes)
{
    SCOPED(request_list) kept = {0};
    FOR_EACH (group, requests) {
        SCOPED(group_request) own = group_request_like(group);
        FOR_EACH (member, group) {
            if (member->is_for_metric && member->event.core_kind && !event_is_supported(&member->event))
                notes_add(notes, NOTE_EVENTS_LEFT_OUT, "This CPU cannot count %s.", member->event.name);
            else
                vector_push(&own, event_request_copy(member));
        }
        if (own.count)
            vector_push(&kept, TAKE(own));
    }
    if (!kept.count)
        return;
    request_list_deinit(requests);
    *requests = TAKE(kept);
}

/* Reading sysfs takes longer than all else in a short run of software events. */
static bool may_need_pmus(const struct request_list *requests, const struct grouping_settings *settings)
{
    FOR_EACH (group, requests)
        if (group_request_needs_counters(group))
            return true;
    return settings->wishes->count || settings->metrics->count;
}

struct error *request_list_group(struct request_list *requests, const struct grouping_settings *settings,
                                 struct notes *notes)
{
    SCOPED(packer) packer = {.written = requests, .is_for_sampling = settings->is_for_sampling};
    /* Now, since an event that a PMU demands can serve a metric; and again for what is added. */
    request_list_obey_pmus(requests, notes);
    if (may_need_pmus(requests, settings))
        pmu_list_init(&packer.pmus);

    TRY(pack_wishes(&packer, settings->wishes, notes));
    TRY(pack_metrics(&packer, settings->metrics, notes));
    add_topdown_if_free(&packer, settings->metrics);
    SCOPED(request_list) apart = {0};
    FOR_EACH (group, &packer.added)
        if (!join_slots_group(&packer, group))
            vector_push(&apart, group_request_copy(group));
    FOR_EACH (group, &apart)
        if (!settings->wants_one_group || !join_only_group(&packer, group))
            vector_push(requests, group_request_copy(group));
    TRY(request_list_split_by_core_kind(requests, &packer.pmus));
    if (settings->is_for_sampling)
        drop_what_a_kind_lacks(requests, notes);
    request_list_obey_pmus(requests, notes);
    return NULL;
}
