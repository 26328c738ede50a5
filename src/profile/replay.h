/* Plays records, in time order, to a listener: the one way in which any command goes through samples.
 *
 * It keeps the tasks up to date, decodes each sample, turns the running totals of leader sampling into
 * differences, completes samples that wait for a later record, and counts what was lost. Records may come
 * from a recording or from ring buffers. Not for use by two threads. */
#pragma once

#include "base/output.h"
#include "events/count.h"
#include "tasks/dropped.h"
#include "tasks/tasks.h"

/* How much of one event a sample stands for. */
struct charge {
    u32 event;
    u64 period;
};

/* A sample, and all that is known about it at its moment. Valid during the listener's call. */
struct hit {
    const struct record *record;
    const struct sample *sample;
    struct thread *thread;
    u32 event; /* the one that took the sample */
    /* That event alone; or with leader sampling, each member of its group, whose period may then be 0. */
    const struct charge *charges;
    size_t charge_count;
    bool is_leader_sampled;
    bool spans_gap; /* records were lost, or a member throttled, in the time that it stands for */
    struct words deferred_chain; /* the user part of its call chain, where that came later */
};

/* The mode of a made-up sample for time off the CPU, where no stack was taken. */
enum { CPU_MODE_OFF_CPU = PERF_RECORD_MISC_CPUMODE_MASK };

struct listener {
    void *context;
    struct error *(*on_hit)(void *context, const struct hit *hit);
    /* For every record that is not a sample, after the tasks have taken it in. May be NULL. */
    struct error *(*on_record)(void *context, const struct record *record);
};

struct tally {
    u64 samples;         /* sample records read */
    u64 strays;          /* those among them whose id names no event */
    u64 lost_in_ring;    /* records that did not fit, as the kernel told along the way */
    u64 lost_by_count;   /* the same losses, as the recorder read them from the events */
    u64 lost_in_counter; /* samples that the hardware or the recorder dropped */
    u64 throttles;
};

static inline u64 tally_lost(const struct tally *tally)
{
    return MAX(tally->lost_in_ring, tally->lost_by_count) + tally->lost_in_counter;
}

/* Adds a note for each thing in the tally that makes a profile less than whole. */
void tally_explain(const struct tally *tally, struct notes *notes);

/* A thread's samples that wait for a later record. */
struct waiting {
    struct output deferred; /* for the user part of their call chains */
    struct output blocked;  /* for the thread to be back on a CPU */
    u32 pid, tid;
    u64 left_cpu_at; /* 0 while it is on one */
};

struct replay {
    const struct schema *schema; /* borrowed */
    struct listener listener;
    bool holds_nothing;        /* every sample is passed on as it comes, as a recorder needs */
    bool only_adds_up;         /* the listener does not mind the order of samples among themselves */
    struct time_window window; /* replay_recording passes on only the samples in it */
    struct tasks tasks;
    struct dropped_tasks dropped;
    struct tally tally;
    struct count *counts; /* each event's totals, if the recording has them; or NULL */

    struct sample sample;
    struct thread *last_thread; /* of the last sample, until another record comes; or NULL */
    u32 last_pid;
    VECTOR(struct charge) charges;
    MAP(struct running_total) totals; /* by id, and by thread where the event is inherited */
    u32 gaps;
    VECTOR(struct sample) throttled; /* the sample ids of throttles that have not ended */

    u32 off_cpu_event; /* or NO_ID */
    u64 last_time;
    MAP(struct waiting) waiting; /* by tid */
};

void replay_init(struct replay *replay, const struct schema *schema, struct binary_set *binaries,
                 struct listener listener);
void replay_deinit(struct replay *replay);

MUST_CHECK struct error *replay_record(struct replay *replay, const struct record *record);
MUST_CHECK struct error *replay_recording(struct replay *replay, const struct recording *recording,
                                          struct watcher watcher);

/* Notes the groups that were rotated, and the share of the run that each saw. */
void replay_explain_rotation(const struct replay *replay, struct notes *notes);

/* Notes the programs at whose exec the kernel dropped the events, where the schema shows that they followed
 * tasks. */
void replay_explain_dropped(const struct replay *replay, struct notes *notes);

/* Between replay.c and replay_waiting.c. */
MUST_CHECK struct error *replay_deliver(struct replay *replay, struct hit hit);
bool replay_hold(struct replay *replay, const struct record *record, u32 event);
MUST_CHECK struct error *replay_release(struct replay *replay, const struct record *record);
MUST_CHECK struct error *replay_release_all(struct replay *replay);
