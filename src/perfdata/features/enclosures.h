/* Files that travel with a recording. A recorder puts the names of JIT code in a feature of cohort's own. An
 * archive is any recording, unchanged, with its binaries, debug files and sources after it. They are only
 * ever read in place: a key may look like a path, but nothing is written there. */
#pragma once

#include "base/containers/string_table.h"
#include "base/cursor.h"
#include "base/io/mapped_file.h"
#include "base/io/output.h"

struct description;

/* A list of enclosures starts with this number. */
enum { ENCLOSURES_VERSION = 1 };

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
    ENCLOSED_JIT_HISTORY, /* by the path of a map or a dump: see symbols/jit/history.h */
    ENCLOSED_OPTION,      /* by its name: a mark that the recorder had it */
    ENCLOSED_DEBUG_PART,  /* a .dwo, a .dwp or a shared file of dwz; see symbols/find/debug_parts.h */
    ENCLOSED_COMMAND_LINES = 16, /* with no key: for each, a pid in 32 bits and words that end in a NUL */
    ENCLOSED_CALLS,              /* with no key: see replay/calls/stored.h */
    ENCLOSED_REGIONS,            /* with no key: see replay/regions.h */
};

void enclosure_put(struct output *output, enum enclosure_kind kind, const char *key, struct span bytes);

/* For enclosure_put to add to. */
struct output *description_enclosures(struct description *description);

/* Those of an open recording, from which it borrows. Zero has none. Any thread may use it. */
struct enclosures {
    struct cursor archived;  /* the list that an archive has added, which comes first */
    struct cursor recorded;  /* the list in the recording's own feature */
    struct mapped_file file; /* that holds both */
    const char *file_name;
};

/* An empty span if there is no such file. */
struct span enclosure_find(const struct enclosures *enclosures, enum enclosure_kind kind, const char *key);

/* Adds the keys of those of one kind that the recorder has enclosed. */
void enclosures_list(const struct enclosures *enclosures, enum enclosure_kind kind,
                     struct string_table *keys);

/* An error if the recording's file has changed, so that what was copied from it must be dropped. */
MUST_CHECK struct error *enclosures_check(const struct enclosures *enclosures);
