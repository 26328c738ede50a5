/* The further files into which a build puts parts of a binary's DWARF: what dwz has found that several share,
 * the .dwo file of each split unit, and the package (.dwp) that holds all of those. Any thread may ask. */
#pragma once

#include "symbols/elf/elf_file.h"

struct binary;

/* What .gnu_debugaltlink or .debug_sup says. It borrows the file. */
struct shared_link {
    const char *path; /* NULL if there is no link */
    struct build_id id;
};

struct shared_link shared_link_of(const struct elf_file *file);

/* The shared file that `debug_file`, which holds the binary's DWARF, links to; or NULL. */
struct elf_file *locate_shared_debug_file(const struct binary *binary, const struct elf_file *debug_file,
                                          const struct shared_link *link);

/* A package has no build id, so its units' own ids must show whether it is the right one. */
enum package_place {
    PACKAGE_ENCLOSED,
    PACKAGE_IN_CACHE,
    PACKAGE_BY_BINARY,
    PACKAGE_BY_DEBUG_FILE,
    PACKAGE_PLACES
};

/* Or NULL. */
struct elf_file *locate_package(const struct binary *binary, enum package_place place);

/* What the skeleton of a split unit says of it. */
struct split_link {
    u64 id;
    const char *path;
    const char *unit_folder; /* or NULL */
};

enum split_place { SPLIT_ENCLOSED, SPLIT_AS_BUILT, SPLIT_UNDER_BINARY, SPLIT_BY_BINARY, SPLIT_PLACES };

/* A private copy of a .dwo file, which may be of another build; or NULL. */
struct elf_file *locate_split_file(const struct binary *binary, const struct split_link *link,
                                   enum split_place place);

/* The keys by which each kind is enclosed, for the caller to free. A package has that of its binary. */
ALLOCATES char *shared_link_key(const struct shared_link *link);
ALLOCATES char *split_link_key(const struct split_link *link);
