/* Events open for sampling, and the ring buffers that the kernel fills for them: the source of records for
 * both record and top. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "capture/open/descriptors.h"
#include "capture/open/drain_layout.h"
#include "capture/open/drainers.h"
#include "capture/plan/sampling.h"
#include "perfdata/schema.h"

struct sampler;

/* Plans the requests for the target and opens them, without starting them. */
MUST_CHECK struct error *sampler_create(const struct request_list *requests,
                                        const struct sampling_request *sampling, struct target *target,
                                        struct notes *notes, struct sampler **sampler);

/* Opens more events, which write to the rings of a host that `is_extended`. The host must outlive them. */
MUST_CHECK struct error *sampler_extend(const struct sampler *host, const struct request_list *requests,
                                        struct target *target, struct notes *notes, struct sampler **sampler);
void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO(sampler)

/* The events as they were opened, with their ids. It never changes, so any thread may read it. */
const struct schema *sampler_schema(const struct sampler *sampler);

/* For starting and stopping. */
const struct descriptors *sampler_descriptors(const struct sampler *sampler);

/* What to poll so as to wake when a ring is filling. Ask anew before each wait; the caller may add to the
 * list. */
struct poll_list *sampler_watched(struct sampler *sampler);

/* Appends all that the rings hold, as whole records: one round. */
void sampler_drain(struct sampler *sampler, struct output *records);

/* Leaves the rings to threads, which must end before the sampler does, and take the place of the two calls
 * above. A thread's number is that of its group. The CPUs of no group have one more. */
MUST_CHECK struct error *sampler_start_drainers(struct sampler *sampler, const struct drain_layout *layout,
                                                struct drainers **drainers);

/* Whether its records may come faster than one thread can drain them from many CPUs, and can wait a moment.
 */
bool sampler_is_bulky(const struct sampler *sampler);

/* The size of the rings for samples on all CPUs together, had locked memory no limit. */
size_t sampler_wanted_ring_bytes(const struct sampler *sampler);

/* If the last round found a ring full, the time from which records may be missing; or else 0. */
u64 sampler_full_since(const struct sampler *sampler);

struct sampler_health {
    u64 lost;
    bool was_off_counters; /* some group was wanted, but did not run */
};

/* Adds to it. */
MUST_CHECK struct error *sampler_read_health(struct sampler *sampler, struct sampler_health *health);

/* Whether all the threads that had its events are gone. */
bool sampler_has_ended(const struct sampler *sampler);

/* Appends a record for each event that has lost some since the last call. The kernel itself tells of a loss
 * only when the same ring gets another record, which may be never. */
MUST_CHECK struct error *sampler_append_losses(struct sampler *sampler, struct output *records);

/* Appends what the events have counted so far, with their enabled and running times. */
MUST_CHECK struct error *sampler_append_totals(struct sampler *sampler, struct output *records);

/* The same for the time since the last call of this. */
MUST_CHECK struct error *sampler_append_part_totals(struct sampler *sampler, struct output *records);

/* Appends a record that only says that the recording has come this far, which is how long the open waits
 * last. */
void sampler_append_time(const struct sampler *sampler, struct output *records);

/* The time by the clock of the samples. If that is the kernel's own, it is known only with --off-cpu, or else
 * 0. */
u64 sampler_now(const struct sampler *sampler);
