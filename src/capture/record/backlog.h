/* Rounds of records on their way from the thread that drains the rings to one that may be slow, so that a
 * slow disk never holds up the draining. When too much waits, samples are dropped and counted; the records
 * that describe tasks and mappings are kept. */
#pragma once

#include "perfdata/rounds.h"

enum { BACKLOG_LIMIT = 256 << 20, BACKLOG_LIMIT_FOR_EACH_CPU = 8 << 20 };

struct backlog_worker {
    void *context;
    /* Runs on the backlog's thread. It may exchange the round's buffers for others. `mark` is that of
     * backlog_add. */
    struct error *(*take)(void *context, struct round *round, int mark);
};

struct backlog;

/* Borrows the schema. */
MUST_CHECK struct error *backlog_create(const struct schema *schema, size_t limit,
                                        struct backlog_worker worker, struct backlog **backlog);

/* Takes the round's bytes, and leaves it empty. A round with a mark other than 0 is never thinned.
 * False once the worker has failed. */
bool backlog_add(struct backlog *backlog, struct round *round, int mark);

/* Waits until all has been taken, and returns the worker's first error. */
MUST_CHECK struct error *backlog_finish(struct backlog *backlog);
void backlog_destroy(struct backlog *backlog);
DEFINE_AUTO(backlog)
