/* The open probes of `cohort calls`, and the way from their samples to hits. Probes come in sets. Each is a
 * pinned group with the counters, so that every hit reads them all at one moment. For the main thread. */
#pragma once

#include "capture/calls/sites.h"
#include "capture/open/sampler.h"

/* All is borrowed. */
struct call_probe_settings {
    enum probe_means means;
    const struct sampler *host; /* to whose rings they write */
    const struct group_request *counters;
    u32 first_counter; /* the quantity of the first of those, which the others follow */
    bool reads_at_switches;
    struct probe_registry *registry;
};

struct armed_site {
    const struct call_site *site; /* which must last as long as the probes */
    const char *path;             /* these two are for a uprobe */
    u64 offset;
    u64 address; /* and this for a breakpoint */
};

struct armed_sites {
    VECTOR_OF(struct armed_site);
};

struct call_probes;

struct call_probes *call_probes_create(const struct call_probe_settings *settings);
void call_probes_destroy(struct call_probes *probes);
DEFINE_AUTO(call_probes)

/* Opens and starts a set on a target, and gives its number. */
MUST_CHECK struct error *call_probes_arm(struct call_probes *probes, const struct armed_sites *sites,
                                         struct target *target, struct notes *notes, u32 *set);

/* A counter as the kernel has taken it in a set that is open; or NULL. */
const struct event *call_probes_counter(const struct call_probes *probes, u32 set_number, u32 quantity);

/* Its samples can still be decoded afterwards. */
MUST_CHECK struct error *call_probes_close(struct call_probes *probes, u32 set);
MUST_CHECK struct error *call_probes_close_all(struct call_probes *probes);

/* Of the sets that have been closed. */
struct sampler_health call_probes_health(const struct call_probes *probes);

/* False for a sample that is not theirs. For one that only reads the counters, the hit has no site. */
bool call_probes_decode(struct call_probes *probes, const struct record *record, struct probe_hit *hit);

/* How many a thread can have beside those among the events. */
size_t count_free_breakpoints(const struct request_list *events);
