#include "capture/plan.h"

#include "capture/trial.h"
#include "events/hybrid.h"
#include "events/identity.h"
#include "events/metrics/together.h"
#include "events/names.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"

struct planner {
    struct event_list *written;
    VECTOR(struct event_list) sets; /* each is to become a group */
    struct pmu_list pmus;
    bool is_for_sampling;
};

static void planner_deinit(struct planner *planner)
{
    FOR_EACH (set, &planner->sets)
        event_list_deinit(set);
    vector_deinit(&planner->sets);
    pmu_list_deinit(&planner->pmus);
}

static bool has_general_name(const struct event *event)
{
    AUTO_FREE char *base = event_base_name(event);
    return event_code_find(base, &(struct event_code){0});
}

/* A formula finds an event by its name. Only general names, such as faults and page-faults, stand for each
 * other. */
static bool holds(const struct event_list *list, const struct event *wanted)
{
    FOR_EACH (event, &list->events)
        if (events_agree(event, wanted, ASPECT_ALL) &&
            (text_equal(event->name, wanted->name) || has_general_name(wanted)))
            return true;
    return false;
}

static bool needs_counters(const struct event_list *set)
{
    FOR_EACH (event, &set->events)
        if (event_needs_counter(event))
            return true;
    return false;
}

static void add_missing(struct event_list *set, const struct event_list *more)
{
    FOR_EACH (event, &more->events)
        if (!holds(set, event))
            event_list_add_leader(set, event_copy(event));
    if (set->events.count)
        event_list_join(set, 0, (u32)set->events.count, NULL);
}

/* On each kind of core. */
static bool union_runs(const struct planner *planner, const struct event_list *set,
                       const struct event_list *more)
{
    SCOPED(event_list) both = {0};
    add_missing(&both, set);
    add_missing(&both, more);
    bool runs = succeeded(event_list_split_by_core_kind(&both, &planner->pmus));
    FOR_EACH (group, &both.groups)
        runs = runs && group_runs(&both.events.items[group->leader], group->size, planner->written);
    return runs;
}

/* On any kind of core. */
static bool is_supported(const struct planner *planner, const struct event_list *need)
{
    SCOPED(event_list) copy = {0};
    add_missing(&copy, need);
    bool any = false;
    succeeded(event_list_split_by_core_kind(&copy, &planner->pmus));
    for (u32 group = 0; group < copy.groups.count; group++) {
        bool all = true;
        FOR_EACH_MEMBER (event, &copy, group)
            all = all && event_is_supported(event);
        any |= all;
    }
    return any;
}

/* Software events are kept out of hardware groups where they can be, as they would be rotated with them. */
static void place(struct planner *planner, const struct event_list *need)
{
    bool is_hardware = needs_counters(need), can_run = !is_hardware || is_supported(planner, need);
    FOR_EACH (set, &planner->sets) {
        if (can_run && needs_counters(set) == is_hardware &&
            (!is_hardware || (is_supported(planner, set) && union_runs(planner, set, need)))) {
            add_missing(set, need);
            return;
        }
    }
    struct event_list *set = vector_extend(&planner->sets, 1);
    add_missing(set, need);
    /* If even this much does not fit, the counts are still worth having. */
    FOR_EACH (event, &set->events)
        event->is_weak = is_hardware;
}

static bool is_served(const struct event_list *events, const struct metric *metric, size_t operand)
{
    FOR_EACH (event, &events->events) {
        enum match match = metric_operand_match(metric, operand, event);
        if (match >= MATCH_NAMED || (match == MATCH_LOOSE && metric->builtin))
            return true;
    }
    return false;
}

/* The modifiers that say where an event counts, with their colon; or an empty text. The caller frees it. */
static char *privilege_of(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    bool has_levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
    AUTO_FREE char *letters = text_format(
        "%s%s%s%s%s%s", has_levels && !attr->exclude_user ? "u" : "",
        has_levels && !attr->exclude_kernel ? "k" : "", has_levels && !attr->exclude_hv ? "h" : "",
        attr->exclude_host ? "G" : "", attr->exclude_guest ? "H" : "", attr->exclude_idle ? "I" : "");
    return text_format("%s%s", *letters ? ":" : "", letters);
}

/* A built-in metric takes the modifiers of the events that the user gave it. The caller frees them. */
static char *modifiers_for(const struct event_list *written, const struct metric *metric)
{
    const struct event plain = {0};
    for (size_t i = 0; metric->builtin && i < metric->formula.operands.count; i++)
        FOR_EACH (event, &written->events)
            if (!events_agree(event, &plain, ASPECT_PRIVILEGE) && metric_operand_match(metric, i, event))
                return privilege_of(event);
    return text_copy("");
}

static struct error *add_operand(const struct planner *planner, struct event_list *need,
                                 const struct metric *metric, size_t operand)
{
    const char *name = metric->formula.operands.items[operand];
    bool wants_cpu_clock = planner->is_for_sampling && metric->builtin && text_equal(name, "task-clock");
    AUTO_FREE char *modifiers = modifiers_for(planner->written, metric);
    AUTO_FREE char *text = text_format("%s%s", wants_cpu_clock ? "cpu-clock" : name, modifiers);
    struct error *error = error_wrap(event_list_parse(need, text), "the metric %s", metric->name);
    return strpbrk(name, "/-") ? error_hint(error, "In a formula, / and - need spaces round them.") : error;
}

static struct error *plan_metric(struct planner *planner, const struct metric *metric)
{
    SCOPED(event_list) all = {0};
    SCOPED(event_list) missing = {0};
    size_t count = metric->formula.operands.count;
    /* Last first, so that a quotient's denominator leads: clocks and cycles make the best leaders. */
    for (size_t i = count; i--;)
        if (!metric_operand_is_time(metric, i) && !is_served(planner->written, metric, i))
            TRY(add_operand(planner, &missing, metric, i));
    if (!missing.events.count)
        return NULL;
    bool is_whole = true;
    for (size_t i = count; i--;)
        is_whole = is_whole &&
                   (metric_operand_is_time(metric, i) || succeeded(add_operand(planner, &all, metric, i)));
    place(planner, is_whole && needs_counters(&all) ? &all : &missing);
    return NULL;
}

static struct error *plan_wish(struct planner *planner, const char *wish, struct text_list *left_out)
{
    SCOPED(event_list) need = {0};
    TRY(event_list_parse(&need, wish));
    if (planner->pmus.core_count && is_supported(planner, &need))
        place(planner, &need);
    else
        text_list_add(left_out, wish);
    return NULL;
}

static void explain_left_out(const struct planner *planner, const struct text_list *left_out, size_t wishes,
                             struct notes *notes)
{
    if (left_out->count == wishes && !planner->pmus.core_count) {
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        notes_add(notes, NOTE_NO_PMU, "The default events are software events, because %s (no PMU).",
                  diagnosis.cause);
    } else {
        AUTO_FREE char *names = text_list_join(left_out, "} and {");
        notes_add(notes, NOTE_EVENTS_LEFT_OUT, "This CPU cannot count {%s}.", names);
    }
}

/* Adds a set's events to the first group, if that is the only one and they can run in it. */
static bool join_only_group(const struct planner *planner, const struct event_list *set)
{
    struct event_list *events = planner->written;
    if (events->groups.count != 1)
        return false;
    if (needs_counters(set) && !(is_supported(planner, set) && union_runs(planner, events, set)))
        return false;
    FOR_EACH (event, &set->events)
        if (!holds(events, event))
            event_list_add_member(events, event_copy(event))->is_weak = false;
    return true;
}

struct error *plan_events(struct event_list *events, const struct plan_request *request, struct notes *notes)
{
    SCOPED(planner) planner = {.written = events, .is_for_sampling = request->is_for_sampling};
    if (needs_counters(events) || request->wishes->count || request->metrics->count)
        pmu_list_init(&planner.pmus);

    SCOPED(text_list) left_out = {0};
    FOR_EACH (wish, request->wishes)
        TRY(plan_wish(&planner, *wish, &left_out));
    if (left_out.count)
        explain_left_out(&planner, &left_out, request->wishes->count, notes);
    FOR_EACH (metric, request->metrics)
        if (metric->is_requested)
            TRY(plan_metric(&planner, metric));

    FOR_EACH (set, &planner.sets)
        if (!request->wants_one_group || !join_only_group(&planner, set))
            event_list_copy_group(events, set, 0);
    return event_list_split_by_core_kind(events, &planner.pmus);
}

/* Tries the groups of a pass that compete with an event as one large group. The copies share their strings.
 */
static bool pass_fits(const struct event_list *events, u32 pass, const struct event *newcomer)
{
    AUTO_VECTOR(struct event) together = {0};
    FOR_EACH (event, &events->events) {
        bool is_rival = events_agree(event, newcomer, ASPECT_CPUS);
        if (event->pass == pass && is_rival && event_needs_counter(event) && event_is_supported(event))
            vector_push(&together, *event);
    }
    return together.count < 2 || group_runs(together.items, together.count, &(struct event_list){0});
}

static void set_pass(struct event_list *events, const struct id_list *groups, u32 pass)
{
    FOR_EACH (group, groups)
        FOR_EACH_MEMBER (event, events, *group)
            event->pass = pass;
}

/* Puts the groups of some events, as far as they have no pass yet, into the first that has room for them all.
 */
static void place_together(struct event_list *events, const u32 *wanted, size_t count, u32 *passes)
{
    SCOPED(id_list) groups = {0};
    const struct event *newcomer = NULL;
    u32 pass = 0;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = wanted[i] == NO_ID ? NULL : &events->events.items[wanted[i]];
        if (event && event->pass == NO_ID)
            vector_push(&groups, (newcomer = event)->group);
        else if (event)
            pass = event->pass;
    }
    for (; newcomer && pass <= *passes; pass++) {
        set_pass(events, &groups, pass);
        bool fits = pass_fits(events, pass, newcomer) && breakpoints_fit(events, pass);
        if (fits || (pass == *passes && count == 1)) {
            *passes = MAX(*passes, pass + 1);
            return;
        }
    }
    set_pass(events, &groups, NO_ID);
}

u32 plan_passes(struct event_list *events, const struct metric_list *metrics)
{
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, metrics, &(struct evidence){.events = events, .duration = 1});
    u32 passes = 0;
    FOR_EACH (event, &events->events)
        event->pass = NO_ID;
    FOR_EACH (binding, &bindings)
        place_together(events, binding->events, binding->metric->formula.operands.count, &passes);
    for (u32 event = 0; event < events->events.count; event++)
        place_together(events, &event, 1, &passes);
    return MAX(passes, 1);
}

u32 count_free_counters(const char *event_name)
{
    enum { MOST = 32 };
    SCOPED(event_list) one = {0};
    if (!succeeded(event_list_parse(&one, event_name)) || !kernel_accepts(one.events.items[0].attr))
        return 0;
    struct event copies[MOST];
    u32 count = 0;
    while (count < MOST &&
           (copies[count] = one.events.items[0], group_runs(copies, count + 1, &(struct event_list){0})))
        count++;
    return count;
}
