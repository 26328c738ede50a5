/* Measures the calls of some functions in a target, from the probes to a listener. */
#pragma once

#include "capture/calls/sites.h"
#include "commands/measure/run.h"
#include "events/metrics/metrics.h"

/* All of it is borrowed until the session ends. */
struct call_request {
    const struct text_list *functions;
    const struct target_request *target;
    struct redirection redirection;
    const struct request_list *events;
    enum probe_means means;
    u64 ring_pages; /* or 0 */
    struct call_listener listener;

    const char *saved; /* the path of a recording to keep; or NULL */
    char *const *command_line;
    const struct metric_list *metrics;
};

struct call_session;

/* Finds the functions, measures the cost of a probe and opens all that it can. It fills in the setup, and
 * goes on to do so while it runs. */
MUST_CHECK struct error *call_session_create(const struct call_request *request, struct call_setup *setup,
                                             struct notes *notes, struct call_session **session);
void call_session_destroy(struct call_session *session);
DEFINE_AUTO(call_session)

/* As of the call that the listener is given. */
const struct tasks *call_session_tasks(const struct call_session *session);

/* To the end of the run. `exit_status` is set after an error too. */
MUST_CHECK struct error *call_session_run(struct call_session *session, int *exit_status);
