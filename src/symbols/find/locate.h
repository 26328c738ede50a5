/* Finds the files of a binary, and never those of another build.
 *
 * A build id decides. Where the recording has none, a file that the user pointed to is trusted, and one of
 * this machine is taken only if it can be shown to be the file that ran. */
#pragma once

#include "symbols/binary.h"
#include "symbols/find/cache.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* The error says why the file at the recorded path will not do. */
MUST_CHECK struct error *locate_file(const struct binary *binary, struct elf_file **file);

/* A separate file of debug information for a binary whose own file was found, or NULL. */
struct elf_file *locate_debug_file(const struct binary *binary);

/* The same by its debug link alone. */
struct elf_file *locate_debug_link(const struct binary *binary);

/* What goes before every path: --symfs, or nothing. */
const char *locate_root(const struct binary *binary);

/* Where a distribution would keep the debug file of a build, for the caller to free. */
ALLOCATES char *locate_by_build_id(const char *root, const struct build_id *id);

/* A sound copy in the cache, which now counts as used; or NULL. */
struct elf_file *locate_cached_file(const struct build_id *id, enum cache_kind kind);

/* The path of a file that perf keeps for a build id under ~/.debug, for the caller to free; or NULL. */
char *locate_in_perf_cache(const struct build_id *id, const char *name);

/* What the recording encloses for a binary, or an empty span. */
struct span locate_enclosure(const struct binary *binary, enum enclosure_kind kind);

/* The same as an ELF file, or NULL. */
struct elf_file *locate_enclosed_file(const struct binary *binary, enum enclosure_kind kind);

/* What tells a binary from every other among enclosures, for the caller to free. */
ALLOCATES char *binary_key(const struct binary *binary);

/* An error if both build ids are known and they differ. */
MUST_CHECK struct error *check_build_id(const struct binary *binary, const struct build_id *found,
                                        const char *where);
