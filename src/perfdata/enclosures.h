/* Files that travel inside a recording, in a feature of cohort's own: the names of JIT code, and in an
 * archive binaries, debug files and sources. They are only ever read in place, never written out. */
#pragma once

#include "perfdata/description.h"

/* Each is found by its kind and a key. */
enum enclosure_kind {
    ENCLOSED_BINARY,     /* by the binary's key */
    ENCLOSED_DEBUG_FILE, /* the same */
    ENCLOSED_KALLSYMS,   /* the same */
    ENCLOSED_JIT,        /* a map or a dump, by its path */
    ENCLOSED_SOURCE,     /* by its path */
};

void enclosure_add(struct description *description, enum enclosure_kind kind, const char *key,
                   struct span bytes);

/* `feature` is the body of FEATURE_COHORT_FILES. An empty span if there is no such file. */
struct span enclosure_find(struct cursor feature, enum enclosure_kind kind, const char *key);
