/* Follows the records that tell of lost samples and of throttling. They are counted, and they mark the gaps
 * that part 6 of the together rule leaves out. Zero knows of none. Not for use by two threads. */
#pragma once

#include "base/notes.h"
#include "perfdata/schema.h"

/* How many samples a stream had, and how many it lacked. */
struct sample_counts {
    u64 samples;         /* sample records read */
    u64 strays;          /* those among them whose id names no event */
    u64 lost_in_ring;    /* records that did not fit, as the kernel told along the way */
    u64 lost_by_count;   /* the same losses, as the recorder read them from the events */
    u64 lost_in_counter; /* samples that the hardware or the recorder dropped */
    u64 throttles;
};

static inline u64 sample_counts_lost(const struct sample_counts *counts)
{
    return MAX(counts->lost_in_ring, counts->lost_by_count) + counts->lost_in_counter;
}

/* Adds those of another recording. */
void sample_counts_add(struct sample_counts *sum, const struct sample_counts *more);

/* Adds a note for each thing that makes a profile less than whole. */
void sample_counts_explain(const struct sample_counts *counts, struct notes *notes);

struct losses {
    u32 gaps;                        /* rises with each loss, and each start or end of a throttle */
    VECTOR(struct sample) throttles; /* the sample ids of those that have not ended */
};

void losses_deinit(struct losses *losses);

/* Takes in any side-band record, and adds what it tells to `counts`. */
MUST_CHECK struct error *losses_take_record(struct losses *losses, const struct schema *schema,
                                            const struct record *record, struct sample_counts *counts);

/* Whether another event was throttled where and when the sample was taken. Old kernels throttle only the
 * member that sampled too fast, and the others go on. */
bool losses_throttle_covers(struct losses *losses, const struct sample *sample);
