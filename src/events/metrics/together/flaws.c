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
