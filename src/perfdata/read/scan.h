/* The third step of recording_open, and its one pass over the records. It inflates what is compressed, makes
 * the index of times, and takes in the records that describe the recording. For the opening thread, which the
 * indexer may give help. */
#pragma once

#include "perfdata/recording.h"

/* Records that can be understood only once all events are known. They borrow from the recording. */
struct postponed_records {
    VECTOR(struct record) updates; /* EVENT_UPDATE and HEADER_EVENT_TYPE */
    struct record first_sample;    /* its bytes are NULL if there is none */
};

static inline void postponed_records_deinit(struct postponed_records *postponed)
{
    vector_deinit(&postponed->updates);
}

MUST_CHECK struct error *recording_scan(struct recording *recording, struct watcher watcher,
                                        struct notes *notes, struct postponed_records *postponed);
