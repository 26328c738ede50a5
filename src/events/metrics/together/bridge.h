/* Part 8 of the rule: a formula that fits no group is worked out across several. Each of them also carries
 * the anchors, cycles and instructions, and each event is taken relative to the cycles of its own group. */
#pragma once

#include "events/metrics/together.h"

/* Whether the event's group has both anchors. */
bool is_anchored(const struct evidence *evidence, u32 event);

/* Gives the binding its bridged formula; or returns why it cannot have one, for the caller to free. */
char *binding_bridge(struct binding *binding, const struct evidence *evidence);
