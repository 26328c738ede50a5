/* Which events each metric is bound to. */
#include "events/identity.h"
#include "events/kinds.h"
#include "events/metrics/operands.h"
#include "events/metrics/together/bridge.h"
#include "events/metrics/together/obstacles.h"
#include "events/metrics/together/verdict.h"

#include <math.h>

static size_t usable_count(const struct evidence *evidence)
{
    return evidence->among ? evidence->among->count : evidence->events->events.count;
}

static u32 usable_event(const struct evidence *evidence, size_t place)
{
    return evidence->among ? evidence->among->items[place] : (u32)place;
}

static bool is_of_other_kind(const struct metric *metric, const struct event *event)
{
    if (!metric->core_kind)
        return false;
    return event_is_sum(event) || (event->core_kind && !text_equal(event->core_kind, metric->core_kind));
}

/* For each operand of a metric, the events that could serve as it. */
struct candidates {
    VECTOR_OF(struct id_list);
};

/* Unless a metric follows its events' modifiers, it means the closest ones. */
static void find_for_operand(const struct evidence *evidence, const struct metric *metric, size_t operand,
                             struct id_list *found)
{
    enum match best = MATCH_LOOSE;
    for (size_t place = 0; place < usable_count(evidence); place++) {
        u32 event = usable_event(evidence, place);
        if (is_of_other_kind(metric, evidence_event(evidence, event)))
            continue;
        enum match match = metric_operand_match(metric, operand, evidence_event(evidence, event));
        if (match > best && !metric->follows_modifiers) {
            best = match;
            found->count = 0;
        }
        if (match >= best)
            vector_push(found, event);
    }
}

static void candidates_init(struct candidates *candidates, const struct evidence *evidence,
                            const struct metric *metric)
{
    *candidates = (struct candidates){0};
    for (size_t i = 0; i < metric->formula.operands.count; i++) {
        struct id_list *found = vector_extend(candidates, 1);
        if (!metric_operand_is_time(metric, i))
            find_for_operand(evidence, metric, i, found);
    }
}

static void candidates_deinit(struct candidates *candidates)
{
    FOR_EACH (found, candidates)
        id_list_deinit(found);
    vector_deinit(candidates);
}

/* The higher the better. The first event itself serves only where nothing else does. */
static u32 rate_partner(const struct evidence *evidence, const struct metric *metric, u32 first, u32 partner)
{
    enum { ITSELF = 1, BRIDGEABLE = 1, OF_GROUP = 2, PER_OBSTACLE_PASSED = 4 };
    if (partner == first)
        return ITSELF;
    u32 rating = PER_OBSTACLE_PASSED * (1 + obstacle_between(evidence, metric, first, partner));
    if (evidence_event(evidence, first)->group == evidence_event(evidence, partner)->group)
        return rating + OF_GROUP;
    return metric->fits_no_group && is_anchored(evidence, partner) ? rating + BRIDGEABLE : rating;
}

static u32 best_partner(const struct evidence *evidence, const struct metric *metric,
                        const struct id_list *candidates, u32 first)
{
    u32 best = NO_ID;
    u32 best_rating = 0;
    FOR_EACH (candidate, candidates) {
        u32 rating = rate_partner(evidence, metric, first, *candidate);
        if (rating > best_rating) {
            best = *candidate;
            best_rating = rating;
        }
    }
    return best;
}

u32 binding_first_event(const struct binding *binding)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID)
            return binding->events[i];
    return NO_ID;
}

/* Whether two bindings answer the same question, so that one of them is enough. */
static bool are_rivals(const struct evidence *evidence, const struct binding *a, const struct binding *b)
{
    if (a->metric != b->metric)
        return false;
    unsigned aspects = ASPECT_CGROUP | ASPECT_CPUS | (a->metric->follows_modifiers ? ASPECT_PRIVILEGE : 0);
    return events_agree(evidence_event(evidence, binding_first_event(a)),
                        evidence_event(evidence, binding_first_event(b)), aspects);
}

static void binding_deinit(struct binding *binding)
{
    free(binding->withheld);
    formula_deinit(&binding->bridged);
}

static bool is_better(const struct binding *binding, const struct binding *rival)
{
    if (binding->withheld)
        return false;
    return rival->withheld || (binding_is_estimate(rival) && !binding_is_estimate(binding));
}

static void offer(struct binding_list *bindings, const struct evidence *evidence, struct binding binding)
{
    binding_judge(&binding, evidence);
    FOR_EACH (earlier, bindings) {
        if (!are_rivals(evidence, earlier, &binding))
            continue;
        if (is_better(&binding, earlier)) {
            binding_deinit(earlier);
            *earlier = binding;
        } else {
            binding_deinit(&binding);
        }
        return;
    }
    vector_push(bindings, binding);
}

static bool has_operand(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    if (metric_operand_is_time(binding->metric, operand))
        return evidence->duration > 0;
    u32 event = binding->events[operand];
    return event != NO_ID && event_was_opened(evidence->outcomes, event);
}

static bool is_possible(const struct evidence *evidence, const struct binding *binding)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (!has_operand(evidence, binding, i))
            return false;
    return true;
}

/* Where a built-in metric has a value, events whose modifiers find no partner are no news. */
static bool is_needless(const struct evidence *evidence, const struct binding_list *bindings,
                        const struct binding *binding)
{
    u32 first = binding_first_event(binding);
    if (!binding->metric->follows_modifiers || first == NO_ID)
        return false;
    bool has_sibling = false;
    FOR_EACH (other, bindings)
        has_sibling |= other != binding && other->metric == binding->metric;
    bool lacks_partner = false;
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        lacks_partner |= binding->events[i] != NO_ID &&
                         !events_agree(evidence_event(evidence, first),
                                       evidence_event(evidence, binding->events[i]), ASPECT_PRIVILEGE);
    return has_sibling && lacks_partner;
}

/* A metric of one kind of core is not missed where only another kind is shown. */
static bool is_missed(const struct evidence *evidence, const struct metric *metric)
{
    bool has_own_kind = false;
    bool has_other_kind = false;
    for (size_t place = 0; place < usable_count(evidence); place++) {
        const struct event *event = evidence_event(evidence, usable_event(evidence, place));
        if (is_of_other_kind(metric, event))
            has_other_kind = true;
        else if (event->core_kind)
            has_own_kind = true;
    }
    return metric->is_requested && (has_own_kind || !has_other_kind);
}

static void bind_metric(struct binding_list *bindings, const struct metric *metric,
                        const struct evidence *evidence)
{
    SCOPED(candidates) candidates;
    candidates_init(&candidates, evidence, metric);
    size_t first = 0;
    while (first < candidates.count && metric_operand_is_time(metric, first))
        first++;

    struct binding binding = {.metric = metric, .value = NAN};
    memset(binding.events, 0xff, sizeof binding.events);
    if (first == candidates.count || !candidates.items[first].count) {
        if (is_missed(evidence, metric))
            binding_judge(vector_push(bindings, binding), evidence);
        return;
    }
    FOR_EACH (event, &candidates.items[first]) {
        binding.events[first] = *event;
        for (size_t i = first + 1; i < candidates.count; i++)
            binding.events[i] = best_partner(evidence, metric, &candidates.items[i], *event);
        if (metric->is_requested || is_possible(evidence, &binding))
            offer(bindings, evidence, binding);
    }
}

void binding_list_init(struct binding_list *bindings, const struct metric_list *metrics,
                       const struct evidence *evidence)
{
    *bindings = (struct binding_list){0};
    FOR_EACH (metric, metrics)
        bind_metric(bindings, metric, evidence);
    for (size_t i = bindings->count; i--;) {
        if (is_needless(evidence, bindings, &bindings->items[i])) {
            binding_deinit(&bindings->items[i]);
            vector_splice(bindings, i, 1, 0);
        }
    }
}

void binding_list_deinit(struct binding_list *bindings)
{
    FOR_EACH (binding, bindings)
        binding_deinit(binding);
    vector_deinit(bindings);
}
