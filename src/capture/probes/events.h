/* Makes tracepoints of the events that name probes: uprobe:, uretprobe:, kprobe:, kretprobe: and sdt_.
 * docs/calls.md has their syntax. For the main thread. */
#pragma once

#include "capture/target.h"
#include "events/request.h"
#include "host/tracing/probe_registry.h"

/* Gives each such request that has none yet its tracepoint. */
MUST_CHECK struct error *probe_events_register(struct request_list *requests, const struct target *target,
                                               struct probe_registry *registry, struct notes *notes);
