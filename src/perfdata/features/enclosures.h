/* Files that travel with a recording. A recorder puts the names of JIT code in a feature of cohort's own. An
 * archive is any recording, unchanged, with its binaries, debug files and sources after it. They are only
 * ever read in place: a key may look like a path, but nothing is written there. */
#pragma once

#include "perfdata/features/description.h"
#include "perfdata/recording.h"

/* Each is found by its kind and a key. */
enum enclosure_kind {
    ENCLOSED_BINARY,       /* by the binary's key */
    ENCLOSED_DEBUG_FILE,   /* the same */
    ENCLOSED_KALLSYMS,     /* the same */
    ENCLOSED_JIT,          /* a map or a dump, by its path */
    ENCLOSED_SOURCE,       /* by its path */
    ENCLOSED_RECORDS,      /* one of the files of perf record --threads, by its number from 0 */
    ENCLOSED_NEWER_SOURCE, /* by its path: one that had changed since its binary was built */
    ENCLOSED_OVERWRITTEN, /* by the key of a binary with no build id: a mark that it changed during the run */
};

void enclosure_put(struct output *output, enum enclosure_kind kind, const char *key, struct span bytes);

/* For enclosure_put to add to. */
struct output *description_enclosures(struct description *description);

/* An empty span if there is no such file. `recording` may be NULL. */
struct span enclosure_find(const struct recording *recording, enum enclosure_kind kind, const char *key);

/* Enclosures go between these two. */
void archive_begin(struct output *output, const struct recording *recording);
void archive_end(struct output *output, const struct recording *recording);

/* Tells a recording's own bytes from what an archive has added to them. */
MUST_CHECK struct error *archive_split(struct recording *recording);
