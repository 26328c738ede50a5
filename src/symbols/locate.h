/* Finds the files of a binary, and never those of another build.
 *
 * A build id decides. Where the recording has none, a file that the user pointed to is trusted, and one of
 * this machine is taken only if it can be shown to be the file that ran. */
#pragma once

#include "symbols/binary_set.h"

/* The error says why the file at the recorded path will not do. */
MUST_CHECK struct error *locate_file(const struct binary *binary, struct elf_file **file);

/* The build id of a binary that is running on this machine now; of size 0 if it has none. */
struct build_id locate_live_build_id(const struct binary *binary);

/* A separate file of debug information for a binary whose own file was found, or NULL. */
struct elf_file *locate_debug_file(const struct binary *binary);

/* An error if both build ids are known and they differ. */
MUST_CHECK struct error *check_build_id(const struct binary *binary, const struct build_id *found,
                                        const char *where);
