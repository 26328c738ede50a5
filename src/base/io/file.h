/* Whole files and folders. Every descriptor opened here is close-on-exec. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/* Opens a regular file for reading. Anything else is refused unopened: a path from a recording may name a
 * FIFO or a device. */
MUST_CHECK struct error *file_open_regular(const char *path, int *fd);

/* Reads to the end, without trusting the stated size, as /proc and /sys need. The caller frees the bytes,
 * which end in an extra NUL. `size` may be NULL. */
MUST_CHECK struct error *file_read(const char *path, char **bytes, size_t *size);

/* A small file's text without the white space around it, or NULL with errno set. The caller frees it. */
PRINTF(1) char *file_read_value(const char *path_format, ...);

/* Adds the names in a folder, sorted, without . and .. */
MUST_CHECK struct error *file_list_folder(const char *path, struct text_list *names);

/* Makes the folders on the way to a file, as far as they are missing. */
MUST_CHECK struct error *file_make_folders_above(const char *path, mode_t mode);

/* Writes every byte, through interruptions and short writes. Returns 0 or the errno. */
MUST_CHECK int file_write_all(int fd, const void *bytes, size_t size);

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A file with no name there, gone once it is closed. */
MUST_CHECK struct error *file_open_temporary(int *fd);
