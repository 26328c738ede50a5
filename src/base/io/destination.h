/* Where the path that a user gave for output leads, once its symbolic links are followed. The caller owns the
 * struct. Any thread may call. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

enum destination_kind {
    DESTINATION_FILE,       /* a regular file, or nothing yet: a draft may take its place */
    DESTINATION_DESCRIPTOR, /* one that cohort was started with, as in "-" or /dev/stdout */
    DESTINATION_IN_PLACE,   /* a device, a FIFO or another process's descriptor: it must not be replaced */
};

struct destination {
    enum destination_kind kind;
    const char *name; /* for messages; borrowed */
    char *path;       /* at the end of the links */
    int descriptor;   /* of DESTINATION_DESCRIPTOR */
    bool exists;
    struct stat status; /* if it exists */
};

MUST_CHECK struct error *destination_init(struct destination *destination, const char *path);
void destination_deinit(struct destination *destination);

/* Opens it as it is, with O_TRUNC or O_APPEND; a FIFO waits for its reader. A descriptor is copied, and goes
 * on from where it stands. The caller closes the result. */
MUST_CHECK struct error *destination_open(const struct destination *destination, int flags, int *fd);

/* Whether the path leads to the file that has this status. */
bool destination_is_file(const char *path, const struct stat *file);

/* Whether what is written to the path would mix with a workload's standard output. */
bool destination_is_standard_output(const char *path);

/* Whether a file written to one path would replace one written to the other. Neither need exist yet. */
bool destinations_are_one_file(const char *one, const char *other);

/* Fails unless cohort was started with the descriptor open for writing. */
MUST_CHECK struct error *descriptor_check_writable(int fd, const char *name);

/* Fills whichever of descriptors 0, 1 and 2 are closed, so that no file of ours gets their numbers. Reads and
 * writes still fail, and a workload still finds them closed. Call it before anything is opened. */
MUST_CHECK struct error *standard_descriptors_reserve(void);
