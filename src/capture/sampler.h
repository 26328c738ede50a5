/* Events open for sampling, and the ring buffers that the kernel fills for them: the source of records for
 * both record and top. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "capture/gate.h"
#include "capture/ring.h"
#include "perfdata/schema.h"

#include <time.h>

enum stack_method { STACKS_NONE, STACKS_BY_FRAME_POINTER, STACKS_BY_DWARF };

enum { DEFAULT_FREQUENCY = 4000 };
#define FREQUENCY_MAX UINT64_MAX

struct sampling_request {
    u64 frequency, period; /* at most one is set */
    u64 ring_pages;        /* for each CPU; 0 lets cohort choose */
    enum stack_method stacks;
    bool declines_stacks; /* STACKS_NONE was asked for, and is no mere default */
    u32 stack_size;       /* that is copied for STACKS_BY_DWARF */
    u64 branch_types;     /* PERF_SAMPLE_BRANCH_*, or 0 */
    bool with_addresses, with_cpu, with_switches, off_cpu;
    bool for_later_unwinding; /* perf reads unwind tables through the data mappings */
    i32 clock;                /* or CLOCK_OF_PERF */
};

enum { CLOCK_OF_PERF = -1, LARGEST_STACK_COPY = 65528 };

/* JIT compilers and programs' own logs go by the monotonic clock. */
#define SAMPLING_DEFAULTS                                          \
    {                                                              \
        .clock = CLOCK_MONOTONIC, .stack_size = LARGEST_STACK_COPY \
    }

/* The last event of the list, which is there only to be told of tasks and mappings. */
struct tracker {
    u32 event;      /* NO_ID if the first event does that too */
    bool is_hidden; /* the schema lacks it, and its records pass for the first event's */
};

struct sampler {
    struct descriptors descriptors;
    struct tracker tracker;
    VECTOR(struct ring) rings; /* one for each CPU; and another for the tracker, if there is memory for it */
    struct pollfd *watched;    /* one for each ring, and room for two more */
    struct schema schema;      /* the events as they were opened, with their ids */
    u64 *told_lost;            /* for each event of the schema */
};

/* Settles the attrs of the events, and may add one that only tracks mappings. The events must outlive it. */
MUST_CHECK struct error *sampler_open(struct sampler *sampler, struct event_list *events,
                                      const struct sampling_request *request, struct target *target,
                                      bool starts_off, struct notes *notes);
void sampler_deinit(struct sampler *sampler);

/* As gate_wait, and also returns when a ring is filling, or `wake_fd` can be read. That may be -1. */
MUST_CHECK struct error *sampler_wait(struct sampler *sampler, struct gate *gate, struct run *run,
                                      u64 deadline, int wake_fd, struct notes *notes);

/* Appends all that the rings hold, as whole records: one round. */
void sampler_drain(struct sampler *sampler, struct output *records);

/* Appends a record for each event that has lost some since the last call. The kernel itself tells of a loss
 * only when the same ring gets another record, which may be never. */
MUST_CHECK struct error *sampler_append_losses(struct sampler *sampler, struct output *records);

/* Appends what the events have counted so far, with their enabled and running times. */
MUST_CHECK struct error *sampler_append_totals(struct sampler *sampler, struct output *records);

/* The time by the clock of the samples; or 0 if that is the kernel's own, which we cannot read. */
u64 sampler_now(const struct sampler *sampler);

static inline u32 sampler_event_in_schema(const struct sampler *sampler, u32 event)
{
    return event == sampler->tracker.event && sampler->tracker.is_hidden ? 0 : event;
}
