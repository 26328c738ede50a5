/* The text of source files. Zero, with its settings, is ready for use. Not for use by two threads. */
#pragma once

#include "base/containers/string_table.h"
#include "perfdata/features/enclosures.h"

struct source_texts {
    struct enclosures enclosures; /* which come before the files of this machine */
    const char *prefix;           /* goes before each path; or NULL */
    u32 stripped;                 /* so many folders of each path are dropped first */

    struct string_table paths;
    VECTOR(struct source_file) files;
};

struct source_file {
    char *text; /* with a NUL at the end of each line */
    VECTOR(const char *) lines;
    time_t changed; /* 0 for one from an archive */
    bool is_newer;  /* than a binary that was built from it */
    char *problem;  /* why it could not be read, or NULL */
};

/* Valid until the next call. Its lines last as long as `texts`. */
const struct source_file *source_texts_open(struct source_texts *texts, const char *path);

/* Lines count from 1. NULL if there is no such line. */
const char *source_texts_line(struct source_texts *texts, const char *path, u32 line);
void source_texts_deinit(struct source_texts *texts);
