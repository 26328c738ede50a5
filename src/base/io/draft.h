/* A new file that takes its name only when it is whole, so that a failure leaves an earlier file as it was.
 *
 * Where the file system allows, a draft has no name, and nothing is left however the process ends. Elsewhere
 * it is cohort-PID-N.part, and is on the list of base/undo.h. One thread at a time may use a draft. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct draft;

/* Starts a file that will be `path`, replacing whatever has that name, even a link: base/io/destination.h
 * finds where a user's path leads. The caller owns the descriptor, and keeps it open until draft_publish. */
MUST_CHECK struct error *draft_create(const char *path, mode_t mode, struct draft **draft, int *fd);

/* Gives it its name. The descriptor may still be written to. */
MUST_CHECK struct error *draft_publish(struct draft *draft);

/* The same, but an earlier file that holds anything is first renamed to `old_path`. */
MUST_CHECK struct error *draft_publish_keeping(struct draft *draft, const char *old_path);

/* Removes it, unless it was published. */
void draft_destroy(struct draft *draft);
DEFINE_AUTO(draft)
