/* Finds out what the kernel accepts on a target, by trying it. Only plan.c uses this. */
#pragma once

#include "base/io/descriptor_lists.h"
#include "base/notes.h"
#include "capture/target.h"
#include "events/outcome.h"
#include "events/request.h"

/* All is borrowed. */
struct trial_settings {
    const struct target *target;
    bool each_cpu;
    bool requires_all; /* an event that cannot be had is an error, instead of getting an outcome */
    struct outcome_list *outcomes; /* an event that has one already is not tried */
    struct fd_list *kept_fds;      /* gets the descriptors that are slow to close */
    struct notes *notes;
};

/* Tries each group. It may narrow an event to user space and rename it, settle its precision, give it an
 * outcome, and dissolve a weak group. Events keep their order. */
MUST_CHECK struct error *trial_run(struct request_list *requests, const struct trial_settings *settings);
