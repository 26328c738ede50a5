/* The side-band records that --show-task-events and its like add to script, in perf's words. */
#pragma once

#include "base/io/output.h"
#include "render/script/style.h"
#include "tasks/tasks.h"

/* One record, ready to be printed. It borrows all that it points to. */
struct side_band_line {
    u32 type;
    u32 event;              /* whose fields start the line */
    struct sample identity; /* the task, the CPU and the time */
    const char *comm;
    const char *description; /* not yet escaped */
};

bool side_band_is_shown(const struct script_style *style, const struct record *record);

/* These are for a record that is shown. The first gives the thread that it is about. */
const struct thread *side_band_thread(struct tasks *tasks, const struct record *record,
                                      const struct sample *identity);
MUST_CHECK struct error *side_band_describe(const struct record *record, struct output *text);
