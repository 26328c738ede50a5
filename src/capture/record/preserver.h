/* Keeps what a recording will need after its programs are gone: binaries and kernel symbols in the cache.
 * Zero is ready for use. Not for use by two threads. */
#pragma once

#include "perfdata/features/description.h"
#include "symbols/binary_set.h"

struct preserver {
    bool caches;
    VECTOR(struct dated_binary) dated;
    size_t held_count;
    struct notes notes;
};

/* Takes hold of a binary as soon as it is mapped, while its process, container and file are likely to be
 * there. `mapped_at` is in nanoseconds since 1970. */
void preserver_hold(struct preserver *preserver, struct binary *binary, u64 mapped_at);

/* For a binary that has a sample. Returns its build id, which has a size of 0 if there is none. */
struct build_id preserver_keep(struct preserver *preserver, struct binary *binary);

/* A sentence on how to give a build id to a file that has none, for the toolchain that made the file. */
const char *advice_for_build_id(const struct elf_file *file);

/* Marks the binaries with no build id that have been overwritten. */
void preserver_mark_overwritten(const struct preserver *preserver, struct description *description);
void preserver_deinit(struct preserver *preserver);
