/* Turns the samples of a replay into those of cohort.h, and keeps them until the caller has had them. It must
 * not move. For one thread at a time. */
#pragma once

#include "library/guard.h"
#include "profile/code/code_finder.h"
#include "replay/stacks/stack_health.h"

/* Innermost first, as code_frames_at has them. */
struct public_frames {
    const struct cohort_frame *own;
    const struct cohort_frame *items;
    u32 count;
};

struct sample_queue {
    const struct event_list *events; /* borrowed */
    struct code_finder finder;
    VECTOR(struct public_frames) frames; /* by location */
    struct string_table texts;
    struct arena lasting;

    VECTOR(struct cohort_sample) waiting;
    size_t next;
    struct arena lists; /* of the waiting samples */
    VECTOR(const struct cohort_frame *) stack;

    struct stack_health health;
    VECTOR(u64) samples_by_binary;
};

void sample_queue_init(struct sample_queue *queue, const struct event_list *events,
                       struct binary_set *binaries, struct naming naming);
void sample_queue_deinit(struct sample_queue *queue);

/* For a consumer. */
MUST_CHECK struct error *sample_queue_add(void *queue, const struct stream_sample *sample);

/* NULL if none waits. The sample lasts until the next call that gives NULL. */
const struct cohort_sample *sample_queue_take(struct sample_queue *queue);

/* Notes the samples that lack names or whole stacks. */
void sample_queue_explain(struct sample_queue *queue, struct notes *notes);
