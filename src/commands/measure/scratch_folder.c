#include "commands/measure/scratch_folder.h"

#include "base/io/file.h"

#include <errno.h>

static void remove_all(void *context)
{
    const struct scratch_folder *scratch = context;
    FOR_EACH (file, &scratch->files)
        unlink(*file);
    rmdir(scratch->path);
}

static struct error *make_folder(struct scratch_folder *scratch)
{
    AUTO_FREE char *path = text_format("%s/cohort-XXXXXX", temporary_folder());
    if (!mkdtemp(path))
        return error_from_errno(errno, "cannot make a folder in %s", temporary_folder());
    scratch->path = TAKE(path);
    scratch->removal = (struct undo){.run = remove_all, .context = scratch};
    undo_add(&scratch->removal);
    return NULL;
}

struct error *scratch_folder_init(struct scratch_folder *scratch)
{
    *scratch = (struct scratch_folder){0};
    undo_lock();
    struct error *error = make_folder(scratch);
    undo_unlock();
    return error;
}

void scratch_folder_deinit(struct scratch_folder *scratch)
{
    if (scratch->path)
        remove_all(scratch);
    undo_remove(&scratch->removal);
    text_list_deinit(&scratch->files);
    free(TAKE(scratch->path));
}

const char *scratch_folder_add(struct scratch_folder *scratch, const char *name)
{
    undo_lock();
    const char *path = *vector_push(&scratch->files, text_format("%s/%s", scratch->path, name));
    undo_unlock();
    return path;
}
