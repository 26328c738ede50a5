#include "capture/jit/folders.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>

struct held_folder {
    dev_t device;
    ino_t inode;
    int fd;
    size_t users;
};

int held_folders_take(struct held_folders *folders, u32 pid, const char *path)
{
    AUTO_FREE char *ours = memory_copy(path, (size_t)(text_base_name(path) - path));
    AUTO_FREE char *theirs = text_format("/proc/%u/root%s", pid, ours);
    AUTO_CLOSE int fd = open(theirs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fd = open(ours, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    FOR_EACH (folder, folders) {
        if (folder->device == status.st_dev && folder->inode == status.st_ino) {
            folder->users++;
            return folder->fd;
        }
    }
    return vector_push(folders, (struct held_folder){status.st_dev, status.st_ino, take_fd(&fd), 1})->fd;
}

void held_folders_release(struct held_folders *folders, int fd)
{
    FOR_EACH (folder, folders) {
        if (folder->fd != fd)
            continue;
        folder->users--;
        if (folder->users)
            return;
        close(fd);
        *folder = *vector_last(folders);
        folders->count--;
        return;
    }
}

void held_folders_deinit(struct held_folders *folders)
{
    FOR_EACH (folder, folders)
        close(folder->fd);
    vector_deinit(folders);
}
