/* Rewrites a live sample on its way to a file: a copy of the stack becomes a call chain, and the values of a
 * group become ones that every perf reads rightly. Zero keeps stacks as they are. Not for use by two threads.
 */
#pragma once

#include "base/io/output.h"
#include "replay/stacks/stack_health.h"

struct sample_encoder {
    bool unwinds;
    struct stack_health health; /* of the stacks that it has unwound */
    MAP(u64) totals;            /* of each id's values in the file so far */
};

void sample_encoder_put(struct sample_encoder *encoder, const struct stream_sample *sample,
                        const struct stack *stack, struct output *records);

/* For a new file, in which the values start from 0 again. */
void sample_encoder_restart(struct sample_encoder *encoder);
void sample_encoder_deinit(struct sample_encoder *encoder);
