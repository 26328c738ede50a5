#include "base/io/file.h"

#include "base/undo.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct error *file_open_regular(const char *path, int *fd)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_new(ERROR_NOT_A_FILE, "cannot open %s: it is not a regular file", path);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? error_from_errno(errno, "cannot open %s", path) : NULL;
}

struct error *file_read(const char *path, char **bytes, size_t *size)
{
    enum { SMALLEST_READ = 4096 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "cannot open %s", path);

    AUTO_VECTOR(char) buffer = {0};
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size > SMALLEST_READ)
        vector_reserve(&buffer, (size_t)status.st_size + SMALLEST_READ);
    for (;;) {
        vector_reserve(&buffer, buffer.count + SMALLEST_READ);
        ssize_t got = read(fd, buffer.items + buffer.count, buffer.capacity - buffer.count);
        if (got == 0)
            break;
        if (got > 0)
            buffer.count += (size_t)got;
        else if (errno != EINTR)
            return error_from_errno(errno, "cannot read %s", path);
    }
    if (size)
        *size = buffer.count;
    vector_push(&buffer, '\0');
    *bytes = TAKE(buffer.items);
    return NULL;
}

char *file_read_value(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = text_format_list(path_format, arguments);
    va_end(arguments);

    AUTO_FREE char *text = NULL;
    AUTO(error) error = file_read(path, &text, NULL);
    if (error) {
        errno = error->errnum;
        return NULL;
    }
    return text_copy(text_trim(text));
}

struct error *file_list_folder(const char *path, struct text_list *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(errno, "cannot list %s", path);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            text_list_add(names, entry->d_name);
    closedir(folder);
    text_list_sort(names);
    return NULL;
}

struct error *file_make_folders_above(const char *path, mode_t mode)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = memory_copy(path, (size_t)(slash - path));
        if (mkdir(folder, mode) != 0 && errno != EEXIST)
            return error_from_errno(errno, "cannot make the folder %s", folder);
    }
    return NULL;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct error *file_open_temporary(int *fd)
{
    const char *folder = temporary_folder();
    AUTO_FREE char *path = text_format("%s/cohort-XXXXXX", folder);
    undo_lock();
    *fd = mkostemp(path, O_CLOEXEC);
    int errnum = errno;
    if (*fd >= 0)
        unlink(path);
    undo_unlock();
    if (*fd < 0)
        return error_hint(error_from_errno(errnum, "cannot make a temporary file in %s", folder),
                          "Set TMPDIR to a folder that you may write to.");
    return NULL;
}
