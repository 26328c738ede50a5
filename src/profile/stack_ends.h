/* How the stacks of a profile end, judged on every core once their code has been looked up. */
#pragma once

#include "profile/code/code_table.h"
#include "profile/sums.h"

/* By node: the enum stack_end of the stack whose innermost frame it is. The caller frees it. */
ALLOCATES u8 *stack_ends_judge(const struct sums *sums, const struct code_table *code);

/* How many samples' stacks end in each way. `ends` are those of the nodes. */
struct stack_health stack_ends_count(const struct sums *sums, const struct code_table *code,
                                     const struct event_list *events, const u8 *ends);
