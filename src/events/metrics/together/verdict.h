/* All the parts of the rule that hold for a whole measurement, in the order in which a user should hear of
 * them. */
#pragma once

#include "events/metrics/together.h"

/* Gives a binding whose events are chosen its reason to be withheld, or its bridge, if it needs either. */
void binding_judge(struct binding *binding, const struct evidence *evidence);
