/* The tracepoints with which system calls are traced. */
#pragma once

#include "capture/target.h"
#include "events/request.h"
#include "host/tracing/syscall_signatures.h"

/* Appends those for the entry into a call and the return from it, with filters that let the set through. Then
 * come those that carry the strings of calls among the signatures, unless they would take too many
 * descriptors on this target. */
MUST_CHECK struct error *syscall_events_request(struct request_list *requests, const struct syscall_set *set,
                                                const struct syscall_signatures *signatures,
                                                const struct target *target, struct notes *notes);
