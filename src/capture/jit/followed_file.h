/* A perf map or a jitdump that its process is still writing, and may write anew. Not for use by two threads.
 */
#pragma once

#include "base/cursor.h"
#include "base/io/output.h"

#include <sys/stat.h>

enum { EDGE_SIZE = 256 };

struct followed_file {
    int folder_fd; /* borrowed; -1 while there is nothing to follow */
    char *name;
    bool is_dump;

    struct stat seen; /* at the last look; zero until the file has been there */
    u64 position;     /* up to which it has been taken */
    /* The first and the last bytes before that, by which a file that was written anew is known. */
    u8 head[EDGE_SIZE];
    u8 tail[EDGE_SIZE];
};

struct look_rules {
    u64 oldest_date; /* what was written before that is another process's */
    u64 most_bytes;
    bool is_last; /* so that a line need not have its end */
};

struct file_growth {
    enum { NOT_GROWN, GROWN, FOUND_STALE, FOUND_TOO_LARGE } outcome;
    bool starts_file;
    u64 date; /* of the last write */
};

/* Puts the whole lines or records that are new into `bytes`, which must be empty. */
struct file_growth followed_file_look(struct followed_file *file, struct look_rules rules,
                                      struct output *bytes);
