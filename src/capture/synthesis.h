/* Records for what was there before the events were opened, as the kernel would have written them. They have
 * no time, and so come before all others. */
#pragma once

#include "base/output.h"
#include "capture/target.h"
#include "perfdata/schema.h"

/* The kernel's own code, its modules and its BPF programs; and the target's names and mappings. */
void synthesize_start(struct output *records, const struct schema *schema, const struct target *target);
