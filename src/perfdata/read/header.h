/* The second step of recording_open: the header of a file or a pipe. For the opening thread. */
#pragma once

#include "perfdata/recording.h"

/* Reads the events, and finds the records and the features. Where the header promises no end for the
 * records, or one that the file does not reach, the recording is marked as cut short. */
MUST_CHECK struct error *recording_read_header(struct recording *recording, struct notes *notes);

/* Takes a perf_event_attr of any size from the cursor as a new event. */
MUST_CHECK struct error *schema_take_attr(struct schema *schema, struct cursor *cursor);
