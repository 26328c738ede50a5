/* Traces the system calls of a target, from the ring buffers to a listener. */
#pragma once

#include "capture/open/sampler.h"
#include "commands/measure/run.h"
#include "perfdata/rounds.h"
#include "replay/replay.h"
#include "replay/syscalls.h"

/* All of it is borrowed until the session ends. */
struct trace_request {
    const struct target_request *target;
    struct redirection redirection;
    const struct syscall_set *set;
    const struct syscall_signatures *signatures; /* of the calls whose strings are wanted */
    u64 ring_pages;                              /* or 0 */
    struct syscall_listener listener;
};

/* Zero is unopened. */
struct trace_session {
    struct run *run;
    struct sampler *sampler;
    struct round_sorter sorter;
    struct output round;
    struct binary_set *binaries;
    struct replay *replay;
    struct syscall_matcher *matcher;
};

MUST_CHECK struct error *trace_session_open(struct trace_session *session,
                                            const struct trace_request *request, struct notes *notes);
MUST_CHECK struct error *trace_session_start(struct trace_session *session);

/* Until the run ends or the output fails. The output, to which the listener writes, is flushed as it goes. */
MUST_CHECK struct error *trace_session_follow(struct trace_session *session, struct output *output,
                                              struct notes *notes);

/* The records that found no room in a ring buffer. */
u64 trace_session_lost(const struct trace_session *session);
void trace_session_deinit(struct trace_session *session);
