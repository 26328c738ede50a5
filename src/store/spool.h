/* A folder in which uploads wait for their server, each as one file. Processes may share one, as sending
 * twice does no harm. docs/formats.md has the format. It is for one thread at a time. */
#pragma once

#include "store/upload.h"

struct spool {
    char *folder; /* which only this address uses */
    u64 limit;    /* on the bytes of its files */
};

/* Makes the folder. `parent` is NULL for the user's own, under $XDG_STATE_HOME. */
MUST_CHECK struct error *spool_init(struct spool *spool, const char *parent, const struct address *address,
                                    u64 limit);
void spool_deinit(struct spool *spool);

MUST_CHECK struct error *spool_add(const struct spool *spool, const struct upload *upload);

/* The paths of its files, the oldest first. */
void spool_list(const struct spool *spool, struct text_list *paths);

/* Removes the oldest files until the rest are within the limit, but not the newest `spared`. Returns how many
 * went. */
u64 spool_trim(const struct spool *spool, size_t spared);

/* The upload must be zero, and is to be deinitialised even after an error. */
MUST_CHECK struct error *spool_read(const char *path, struct upload *upload);
MUST_CHECK struct error *spool_decode(struct span file, struct upload *upload);
