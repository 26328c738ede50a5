#include "base/io/draft.h"

#include "base/text.h"
#include "base/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

struct draft {
    char *path;
    char *folder;    /* empty, or ending in a slash */
    char *temporary; /* its name meanwhile, or NULL while it has none */
    int fd;          /* borrowed */
    struct undo removal;
};

static void remove_temporary(void *context)
{
    const struct draft *draft = context;
    if (draft->temporary)
        unlink(draft->temporary);
}

static char *next_temporary_name(const struct draft *draft)
{
    static atomic_uint count;
    return text_format("%scohort-%d-%u.part", draft->folder, getpid(), count++);
}

static int open_nameless(const struct draft *draft, mode_t mode)
{
    /* Only through /proc can it be given a name later. */
    if (access("/proc/self/fd", X_OK) != 0)
        return -1;
    return open(*draft->folder ? draft->folder : ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
}

static struct error *open_named(struct draft *draft, mode_t mode)
{
    for (;;) {
        AUTO_FREE char *name = next_temporary_name(draft);
        draft->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->fd >= 0) {
            draft->temporary = TAKE(name);
            return NULL;
        }
        if (errno != EEXIST)
            return error_from_errno(errno, "cannot write %s", draft->path);
    }
}

struct error *draft_create(const char *path, mode_t mode, struct draft **draft, int *fd)
{
    AUTO(draft) created = NEW(struct draft);
    created->path = text_copy(path);
    created->folder = memory_copy(path, (size_t)(text_base_name(path) - path));
    created->removal = (struct undo){.run = remove_temporary, .context = created};
    undo_add(&created->removal);
    created->fd = open_nameless(created, mode);
    if (created->fd < 0) {
        undo_lock();
        struct error *error = open_named(created, mode);
        undo_unlock();
        TRY(error);
    }
    *fd = created->fd;
    *draft = TAKE(created);
    return NULL;
}

/* A link cannot replace a file, as a rename can, so a nameless draft takes a temporary name first. */
static struct error *give_temporary_name(struct draft *draft)
{
    AUTO_FREE char *source = text_format("/proc/self/fd/%d", draft->fd);
    while (!draft->temporary) {
        AUTO_FREE char *name = next_temporary_name(draft);
        if (linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0)
            draft->temporary = TAKE(name);
        else if (errno != EEXIST)
            return error_from_errno(errno, "cannot write %s", draft->path);
    }
    return NULL;
}

static struct error *move_earlier_file(const char *path, const char *old_path)
{
    struct stat status;
    if (lstat(old_path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return error_new(ERROR_NOT_A_FILE, "cannot keep the earlier %s as %s, which is not a regular file",
                         path, old_path);
    if (rename(path, old_path) != 0)
        return error_from_errno(errno, "cannot keep the earlier %s as %s", path, old_path);
    return NULL;
}

static struct error *take_name(struct draft *draft, const char *old_path)
{
    TRY(give_temporary_name(draft));
    struct stat status;
    bool keeps_earlier = old_path && stat(draft->path, &status) == 0 && status.st_size > 0;
    if (keeps_earlier)
        TRY(move_earlier_file(draft->path, old_path));
    if (rename(draft->temporary, draft->path) == 0) {
        free(TAKE(draft->temporary));
        return NULL;
    }
    int errnum = errno;
    bool earlier_has_moved = keeps_earlier && rename(old_path, draft->path) != 0;
    struct error *error = error_from_errno(errnum, "cannot write %s", draft->path);
    return earlier_has_moved ? error_hint(error, "The earlier file is now %s.", old_path) : error;
}

struct error *draft_publish_keeping(struct draft *draft, const char *old_path)
{
    /* NFS tells of a failed write only when a descriptor is closed. */
    int copy = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) != 0)
        return error_from_errno(errno, "cannot write %s", draft->path);
    undo_lock();
    struct error *error = take_name(draft, old_path);
    undo_unlock();
    return error;
}

struct error *draft_publish(struct draft *draft)
{
    return draft_publish_keeping(draft, NULL);
}

void draft_destroy(struct draft *draft)
{
    remove_temporary(draft);
    undo_remove(&draft->removal);
    free(draft->temporary);
    free(draft->folder);
    free(draft->path);
    free(draft);
}
