/* What a stream says about itself, apart from its samples. Zero is that of the empty stream. */
#pragma once

#include "base/notes.h"
#include "events/count.h"
#include "events/sample_sum.h"
#include "replay/losses.h"
#include "tasks/dropped.h"

struct stream_summary {
    struct sample_counts counts;
    struct dropped_programs dropped;
    VECTOR(struct count) totals; /* what each event of the stream counted; none if that was not recorded */
    struct notes notes;          /* of the stages */
    struct sample_sum_list sample_sums; /* of the events of the schema */
};

void stream_summary_copy(struct stream_summary *copy, const struct stream_summary *summary);
void stream_summary_deinit(struct stream_summary *summary);

/* Adds that of another recording of the same events. Totals and sums of samples stay only if both have them.
 */
void stream_summary_add(struct stream_summary *sum, const struct stream_summary *more);

/* Adds the samples of an earlier part of the same recording, whose side-band records this summary covers. */
void stream_summary_absorb(struct stream_summary *summary, const struct stream_summary *earlier);

/* Notes the groups that were multiplexed, and the share of the run that each saw; and the programs whose
 * events the kernel dropped. */
void stream_summary_explain(const struct stream_summary *summary, const struct event_list *events,
                            struct notes *notes);
