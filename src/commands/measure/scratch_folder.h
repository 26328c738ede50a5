/* A private folder in $TMPDIR for recordings that are not kept. It is removed with its files, also if the
 * process ends at once. Zero is none; one that has been made must not move. For the main thread. */
#pragma once

#include "base/text.h"
#include "base/undo.h"

struct scratch_folder {
    char *path;
    struct text_list files;
    struct undo removal;
};

MUST_CHECK struct error *scratch_folder_init(struct scratch_folder *scratch);
void scratch_folder_deinit(struct scratch_folder *scratch);

/* The path for a file of that name, which the folder owns. */
const char *scratch_folder_add(struct scratch_folder *scratch, const char *name);
