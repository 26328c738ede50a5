/* The files in which a target's code can be probed: its program, and the libraries that it has or is going to
 * load at its start. Others join when they are named by a path or seen mapped. Not for use by two threads. */
#pragma once

#include "capture/target.h"
#include "symbols/binary_set.h"
#include "symbols/probing/functions.h"

struct probe_file {
    char *path;                 /* as the target's mappings name it */
    struct mmap_record mapping; /* in a process, through which it is reached; or zero */

    /* Once it is open. */
    struct elf_file *elf; /* the very file that runs, for which `binary` may use a copy */
    struct binary *binary;
};

struct probe_files {
    VECTOR_OF(struct probe_file *);
    size_t own_count; /* the first so many are the target's, its program first */
    struct binary_set *binaries;
};

void probe_files_init(struct probe_files *files, const struct target *target);
void probe_files_deinit(struct probe_files *files);

/* The file behind a mapping, which is added if it is new. */
struct probe_file *probe_files_add_mapped(struct probe_files *files, const struct mmap_record *mapping);

MUST_CHECK struct error *probe_file_open(const struct probe_files *files, struct probe_file *file);

/* Whether a base name or a shell pattern means that path. "libz" and "libz.so.1" mean libz.so.1.2.13. */
bool path_is_named(const char *path, const char *name);

/* By its path, or by its name among the target's own. Leaves `file` NULL for a name that none of them has. */
MUST_CHECK struct error *probe_files_find(struct probe_files *files, const char *name,
                                          struct probe_file **file);

/* The same, but then it looks where the loader and the shell would, and fails if there is none. */
MUST_CHECK struct error *probe_files_seek(struct probe_files *files, const char *name,
                                          struct probe_file **file);

/* A function as a user names it: "parse", or "libz.so.1:inflate*". */
struct function_name {
    char *file; /* or NULL */
    char *function;
};

void function_name_init(struct function_name *name, const char *text);
void function_name_deinit(struct function_name *name);

/* Finds functions in `file`; or if that is NULL in the first of the target's own that has any, and sets it.
 * The error tells a function that was inlined from one that is not there. */
MUST_CHECK struct error *probe_files_find_functions(struct probe_files *files, const char *name,
                                                    struct probe_file **file, struct found_functions *found,
                                                    struct notes *notes);

/* The offset of some code in an open file. */
MUST_CHECK struct error *probe_file_offset_of(const struct probe_file *file, u64 address, u64 *offset);
