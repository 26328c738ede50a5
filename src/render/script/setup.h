/* What a printer of samples is given. It borrows all of it, and each thread has a setup of its own. */
#pragma once

#include "base/io/output.h"
#include "perfdata/features/tracepoints.h"
#include "profile/code/code_finder.h"
#include "render/script/event_files.h"
#include "render/script/style.h"
#include "replay/replay.h"
#include "replay/stacks/stack.h"

struct script_setup {
    const struct script_style *style;
    const struct schema *schema;
    const struct event_style *events; /* for each of the schema's */
    struct code_finder *finder;
    struct tracepoints *tracepoints;
    struct output *output;
    struct event_files *event_files; /* where samples go instead; or NULL */
    const char *architecture;        /* of the recording; or NULL */
};
