/* The files of --per-event-dump, one for each name of an event. Not for use by two threads. */
#pragma once

#include "base/containers/string_table.h"
#include "base/io/output.h"
#include "events/event.h"

/* Zero has none. */
struct event_files {
    struct string_table paths;
    VECTOR(struct output) outputs; /* by the number of the path */
    struct id_list of_event;       /* that number; NO_ID for a placeholder */
};

/* Each is called RECORDING.EVENT.dump, with _ for any slash in the event's name. */
MUST_CHECK struct error *event_files_open(struct event_files *files, const char *recording,
                                          const struct event_list *events);
MUST_CHECK struct error *event_files_finish(struct event_files *files);
void event_files_deinit(struct event_files *files);

void event_files_write(struct event_files *files, u32 event, const char *bytes, size_t size);
