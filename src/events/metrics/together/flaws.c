/* The rule for merged recordings: what must be known of each before it is added to others, since a sum no
 * longer shows it. */
#include "events/kinds.h"
#include "events/metrics/together/accounts.h"

static bool is_measured(const struct event *event)
{
    return !event_is_placeholder(event) && !event_is_tool(event) && !event_is_sum(event);
}

u8 event_flaws(const struct evidence *evidence, u32 event)
{
    const struct event *own = evidence_event(evidence, event);
    if (event_is_sum(own))
        return sum_is_lopsided(evidence, event) ? FLAW_LOPSIDED : 0;
    bool has_partner = false;
    bool has_other_group = false;
    FOR_EACH (other, &evidence->events->events) {
        if (other == own || !is_measured(other))
            continue;
        has_partner = true;
        has_other_group |= other->group != own->group;
    }
    if (!has_partner || !is_measured(own))
        return 0;
    bool may_have_rotated = evidence->counts ? count_was_rotated(evidence->counts[event])
                                             : event_group_can_rotate(evidence->events, own->group);
    AUTO_FREE char *account = judge_samples(evidence, event);
    return (has_other_group && may_have_rotated ? FLAW_ROTATED : 0) | (account ? FLAW_UNACCOUNTED : 0);
}

/* Rotation does no harm to a ratio within one group. */
static u8 flaws_that_spoil(const struct event_list *list, const struct id_list *operands)
{
    u32 group = list->events.items[operands->items[0]].group;
    FOR_EACH (operand, operands)
        if (list->events.items[*operand].group != group)
            return FLAW_UNACCOUNTED | FLAW_LOPSIDED | FLAW_ROTATED;
    return FLAW_UNACCOUNTED | FLAW_LOPSIDED;
}

static void mark_operands(const struct event_list *list, const struct binding *binding, u8 *flaws)
{
    SCOPED(id_list) operands = {0};
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID)
            vector_push(&operands, binding->events[i]);
    u8 spoiling = operands.count ? flaws_that_spoil(list, &operands) : 0;
    FOR_EACH (operand, &operands) {
        flaws[*operand] |= spoiling;
        FOR_EACH (part, &list->events.items[*operand].parts)
            flaws[*part] |= spoiling;
    }
}

u8 *flaws_that_matter(const struct event_list *events, const struct metric_list *metrics)
{
    u8 *flaws = NEW_ARRAY(u8, events->events.count);
    if (!metrics)
        return flaws;
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, metrics, &(struct evidence){.events = events});
    FOR_EACH (binding, &bindings)
        mark_operands(events, binding, flaws);
    return flaws;
}
