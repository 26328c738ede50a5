/* A uprobe on a conditional jump fires whether or not the jump is taken. These make the kernel count only the
 * jumps that are: each probe fetches the flags, and the tracepoint's filter tests them. For x86. Any thread
 * may call. */
#pragma once

#include "capture/probes/uprobes.h"
#include "symbols/probing/steps.h"

/* The probe's condition, which is 0 if the step tests no flags. */
u32 jump_condition_of(const struct code_step *step);

/* Gives the probes their arguments, and returns the filter for the caller to free. If no probe has a
 * condition, it changes nothing and returns NULL. */
char *jumps_filter_taken(struct uprobe_list *probes);
