/* The side-band records that --show-task-events and its like add to script, in perf's words. */
#pragma once

#include "base/io/output.h"
#include "render/script/style.h"
#include "tasks/tasks.h"

/* One record, ready to be printed. It borrows all that it points to. */
struct side_band_line {
    u32 type;
    u16 misc;
    u32 event;              /* whose fields start the line */
    struct sample identity; /* the task, the CPU and the time */
    const char *comm;
    const char *description; /* not yet escaped; only that of NAMESPACES has lines */
};

bool side_band_is_shown(const struct script_style *style, const struct record *record);

/* These are for a record that is shown. The first gives its identity, but with the thread that it is about.
 */
struct sample side_band_subject(const struct record *record, const struct sample *identity);
MUST_CHECK struct error *side_band_describe(const struct record *record, struct output *text);
