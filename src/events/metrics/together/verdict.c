#include "events/metrics/together/verdict.h"

#include "events/kinds.h"
#include "events/metrics/builtin.h"
#include "events/metrics/operands.h"
#include "events/metrics/together/accounts.h"
#include "events/metrics/together/bridge.h"
#include "events/metrics/together/obstacles.h"

static char *explain_absence(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    u32 index = binding->events[operand];
    AUTO_FREE char *name = operand_event_name(binding->metric->formula.operands.items[operand]);
    if (metric_operand_is_time(binding->metric, operand))
        return evidence->duration
                   ? NULL
                   : text_format("it needs the time that passed, which only counting tells; use stat");
    if (index == NO_ID && binding->metric->is_optional)
        return text_format("%s was not measured", name);
    if (index == NO_ID)
        return text_format("%s was not measured; give this --metric when measuring", name);
    const struct event *event = evidence_event(evidence, index);
    struct event_outcome outcome = outcome_of(evidence->outcomes, index);
    if (outcome.status != EVENT_OPENED)
        return text_format("%s is %s: %s", event->name, outcome_words(outcome), outcome.reason);
    if (!evidence->counts || evidence->counts[index].running)
        return NULL;
    if (!evidence->counts[index].enabled)
        return text_format("%s was not counted, as nothing that it watches ran", event->name);
    return text_format("%s never got a counter; measure fewer events, or use --no-multiplex", event->name);
}

/* Whether two operands are apart only in time, in a formula whose events cannot all be counted at once. */
static bool want_bridge(const struct evidence *evidence, const struct binding *binding, size_t i, size_t j)
{
    u32 first = binding->events[i];
    u32 second = binding->events[j];
    if (!binding->metric->fits_no_group || first == NO_ID || second == NO_ID ||
        event_is_sum(evidence_event(evidence, first)))
        return false;
    enum obstacle obstacle = obstacle_between(evidence, binding->metric, first, second);
    return obstacle == ROTATED || obstacle == OTHER_RUN || obstacle == NOT_KNOWN;
}

static char *judge_pairs(struct binding *binding, const struct evidence *evidence)
{
    size_t count = binding->metric->formula.operands.count;
    bool needs_bridge = false;
    char *reason = NULL;
    for (size_t i = 0; i < count && !reason; i++) {
        for (size_t j = i + 1; j < count && !reason; j++) {
            if (want_bridge(evidence, binding, i, j))
                needs_bridge = true;
            else
                reason = judge_pair(evidence, binding, i, j);
        }
    }
    return !reason && needs_bridge ? binding_bridge(binding, evidence) : reason;
}

void binding_judge(struct binding *binding, const struct evidence *evidence)
{
    char *reason = NULL;
    for (size_t i = 0; i < binding->metric->formula.operands.count && !reason; i++)
        reason = explain_absence(evidence, binding, i);
    if (!reason)
        reason = judge_pairs(binding, evidence);
    size_t count = binding_formula(binding)->operands.count;
    for (size_t i = 0; i < count && !reason; i++)
        reason = judge_sum(evidence, binding->events[i]);
    for (size_t i = 0; i < count && !reason; i++)
        reason = judge_samples(evidence, binding->events[i]);
    binding->withheld = reason;
}

static bool divides_by_own_time(const struct metric *metric)
{
    for (size_t i = 0; i < metric->formula.operands.count; i++)
        if (metric_operand_is_time(metric, i) &&
            text_equal(metric->formula.operands.items[i], OPERAND_OWN_TIME))
            return true;
    return false;
}

void binding_list_judge_calls(struct binding_list *bindings, struct call_evidence calls)
{
    FOR_EACH (binding, bindings) {
        if (!binding->withheld && divides_by_own_time(binding->metric))
            binding->withheld =
                text_copy("a call's duration takes in its waits, so its time on a CPU is not known; "
                          "divide by task-clock in a formula of your own");
        if (!binding->withheld && !calls.calls)
            binding->withheld = text_copy("no call was measured from its entry to its return");
        if (!binding->withheld && calls.is_swamped)
            binding->withheld =
                text_copy("the cost of the probes swamps so short a function; measure its caller, "
                          "or sample it with record");
    }
}
