/* The steps of recording_open, which only it and they use. */
#pragma once

#include "base/io/output.h"
#include "perfdata/read/survey.h"

struct reader {
    struct recording *recording;
    struct notes *notes;
    struct watcher watcher;
    struct survey survey;
    struct output pieces;          /* of a long record that simpleperf has split */
    bool is_unfinished;            /* so the records may end in rubbish */
    VECTOR(struct record) updates; /* those that name events, to apply once all events are known */
};

/* reader_input.c: maps a file, or all that a pipe gives, as a new segment with no records yet. */
MUST_CHECK struct error *reader_add_segment(struct reader *reader, int fd, const char *label);

/* Opens the path, or the main file if it is a folder, as the first segment. */
MUST_CHECK struct error *reader_open_input(struct reader *reader, const char *path);

/* Adds the files that perf record --threads leaves beside the main one. */
MUST_CHECK struct error *reader_add_thread_files(struct reader *reader, const char *path);

/* reader_header.c: reads the events, and finds the records and the features. */
MUST_CHECK struct error *reader_read_header(struct reader *reader);

/* Takes a perf_event_attr of any size from the cursor as a new event. */
MUST_CHECK struct error *reader_add_event(struct reader *reader, struct cursor *cursor);

/* reader_scan.c: walks every segment, inflating, indexing, and taking in what describes the recording. */
MUST_CHECK struct error *reader_scan(struct reader *reader);

/* reader_features.c: names and groups the events, and reads the origin and the build ids. */
MUST_CHECK struct error *reader_apply_features(struct reader *reader);
