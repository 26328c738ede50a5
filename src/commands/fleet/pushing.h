/* record --push: a thread that turns each file that the recorder finishes into an upload, and sends those
 * through a spool. It never holds up the recorder, and tells of its troubles on standard error itself. */
#pragma once

#include "commands/options/input.h"

struct push_request {
    const char *address; /* or NULL */
    u64 interval;        /* in nanoseconds */
    const char *spool;   /* or NULL */
    u64 spool_size;
};

/* The labels that a push gives: those of its address, and then the others. An address to push to has no
 * times. */
MUST_CHECK struct error *pushing_labels(const struct address *address, const struct labels *others,
                                        struct labels *labels);

/* Checks the address and the credentials as pusher_create does, but makes no spool. It sends nothing. */
MUST_CHECK struct error *push_request_check(const struct push_request *request);

struct pusher;

/* Nothing is sent, and no thread is started, until there is a file. */
MUST_CHECK struct error *pusher_create(const struct push_request *request, const struct labels *labels,
                                       struct pusher **pusher);
void pusher_destroy(struct pusher *pusher);
DEFINE_AUTO(pusher)

/* What the recorder's files should be named after. */
const char *pusher_recording_path(const struct pusher *pusher);

/* For recorder_settings.take_file, with the pusher as its context. It removes the file when it has read it.
 */
void pusher_take_file(void *context, const char *path);

struct push_summary {
    const char *database; /* borrowed, like the next */
    const char *spool;
    u64 sent;
    u64 waiting; /* in the spool */
    u64 dropped;
};

/* Takes in the last files, and tries for a few seconds to send what waits. */
struct push_summary pusher_finish(struct pusher *pusher);
