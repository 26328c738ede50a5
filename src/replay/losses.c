#include "replay/losses.h"

#include "base/io/output.h"

/* In LOST_SAMPLES: a BPF filter dropped them on purpose. */
#define LOST_SAMPLES_MISC_FILTERED (1 << 15)

/* A throttle ends at the next tick, even if the record that says so was lost. */
#define LONGEST_THROTTLE (20 * NS_PER_MS)

enum { MOST_THROTTLES_AT_ONCE = 1024 };

void sample_counts_add(struct sample_counts *sum, const struct sample_counts *more)
{
    /* Each recording has told its losses in two ways, so those are reconciled first. */
    u64 lost_in_rings =
        MAX(sum->lost_in_ring, sum->lost_by_count) + MAX(more->lost_in_ring, more->lost_by_count);
    sum->samples += more->samples;
    sum->strays += more->strays;
    sum->lost_in_ring = lost_in_rings;
    sum->lost_by_count = lost_in_rings;
    sum->lost_in_counter += more->lost_in_counter;
    sum->throttles += more->throttles;
}

void sample_counts_explain(const struct sample_counts *counts, struct notes *notes)
{
    u64 lost = sample_counts_lost(counts);
    if (lost)
        notes_add(notes, NOTE_SAMPLES_LOST,
                  "The recording lost %s samples (%.2f%%). A lower sampling rate avoids that, and so may a "
                  "larger ring buffer (record -m).",
                  group_digits(lost).text, 100.0 * (double)lost / ((double)lost + (double)counts->samples));
    if (counts->throttles)
        notes_add(notes, NOTE_THROTTLED,
                  "The kernel throttled sampling %s times, and took no samples meanwhile. A lower sampling "
                  "rate avoids that.",
                  group_digits(counts->throttles).text);
    if (counts->strays)
        notes_add(notes, NOTE_STRAY_SAMPLES,
                  "%s samples belong to no event that the recording describes, and are left out.",
                  group_digits(counts->strays).text);
}

void losses_deinit(struct losses *losses)
{
    vector_deinit(&losses->throttles);
}

static struct error *take_loss(struct losses *losses, const struct schema *schema,
                               const struct record *record, struct sample_counts *counts)
{
    struct lost_record lost;
    TRY(record_decode_lost(record, &lost));
    if (record->type == PERF_RECORD_LOST) {
        counts->lost_in_ring += lost.count;
        losses->gaps++;
        return NULL;
    }
    if (record->misc & LOST_SAMPLES_MISC_FILTERED)
        return NULL;
    /* Only the kernel's own records have a time. A recorder's count says nothing of where the gap is. */
    if (schema_time_of(schema, record, 0)) {
        counts->lost_in_counter += lost.count;
        losses->gaps++;
    } else {
        counts->lost_by_count += lost.count;
    }
    return NULL;
}

static struct error *take_throttle(struct losses *losses, const struct schema *schema,
                                   const struct record *record, struct sample_counts *counts)
{
    struct throttle_record throttle;
    TRY(record_decode_throttle(record, &throttle));
    losses->gaps++;
    for (size_t i = losses->throttles.count; i--;)
        if (losses->throttles.items[i].stream_id == throttle.stream_id)
            vector_splice(&losses->throttles, i, 1, 0);
    if (record->type == PERF_RECORD_UNTHROTTLE)
        return NULL;

    counts->throttles++;
    if (losses->throttles.count < MOST_THROTTLES_AT_ONCE) {
        struct sample *identity = vector_extend(&losses->throttles, 1);
        sample_decode_trailer(schema_layout_of(schema, record), record, identity);
        identity->stream_id = throttle.stream_id;
    }
    return NULL;
}

struct error *losses_take_record(struct losses *losses, const struct schema *schema,
                                 const struct record *record, struct sample_counts *counts)
{
    switch (record->type) {
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return take_loss(losses, schema, record, counts);
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        return take_throttle(losses, schema, record, counts);
    default:
        return NULL;
    }
}

static bool is_same_cpu_or_thread(const struct sample *a, const struct sample *b)
{
    return a->cpu != NO_ID && b->cpu != NO_ID ? a->cpu == b->cpu : a->tid == b->tid;
}

bool losses_throttle_covers(struct losses *losses, const struct sample *sample)
{
    bool is_covered = false;
    for (size_t i = losses->throttles.count; i--;) {
        const struct sample *throttle = &losses->throttles.items[i];
        if (sample->time > throttle->time + LONGEST_THROTTLE)
            vector_splice(&losses->throttles, i, 1, 0);
        else if (is_same_cpu_or_thread(sample, throttle))
            is_covered = true;
    }
    return is_covered;
}
