/* Folders as other processes see them, held open so that they stay within reach after a container has gone.
 * Any number of processes share one descriptor for one folder. Zero holds none. Not for use by two threads.
 */
#pragma once

#include "base/containers/vector.h"

struct held_folders {
    VECTOR_OF(struct held_folder);
};

/* A descriptor for the folder of a path, which is ours for a process that has gone; or -1. */
int held_folders_take(struct held_folders *folders, u32 pid, const char *path);

/* `fd` may be -1. */
void held_folders_release(struct held_folders *folders, int fd);
void held_folders_deinit(struct held_folders *folders);
