/* The first step of recording_open: maps the files of a recording, each as a segment with no records found
 * yet. A pipe is copied to a temporary file first. The recording owns the segments. For the opening thread.
 */
#pragma once

#include "perfdata/recording.h"

/* Opens the path, or the main file if it is a folder, as the first segment. */
MUST_CHECK struct error *recording_map_main_file(struct recording *recording, const char *path);

/* Adds the files that perf record --threads leaves beside the main one. */
MUST_CHECK struct error *recording_map_thread_files(struct recording *recording, const char *path);

/* Adds any other. The descriptor stays the caller's. `label` is for messages, and may be NULL. */
MUST_CHECK struct error *recording_map_segment(struct recording *recording, int fd, const char *label);
