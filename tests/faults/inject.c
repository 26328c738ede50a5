/* Linked into a second build of cohort, with --wrap for each call below. The environment then says what goes
 * wrong:
 *
 *     FAULT=open:7      the seventh call of that kind fails, and the file "fault" is made if there was one
 *     FAULT=write:7+    it and all later ones do
 *     FAULT=slow:7      the seventh write takes until the file "go" is there
 *
 * The kinds are open, write, mmap and rename; nameless, for O_TMPFILE; memory, for cohort's allocations;
 * worker, for those on other threads than the first; starve, for those made once "go" is there; and library,
 * for those of libiberty. At a mapping, unchecked crashes as after a failed allocation, and crash without
 * one. Standard error and workloads are left alone. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRAPS(type, name, ...)       \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

static pid_t own_pid;
static const char *fault;

__attribute__((constructor)) static void read_environment(void)
{
    own_pid = getpid();
    fault = getenv("FAULT");
}

static bool is_chosen(const char *kind)
{
    return fault && strncmp(fault, kind, strlen(kind)) == 0 && getpid() == own_pid;
}

static bool fails(const char *kind, int errnum)
{
    static atomic_long calls;
    if (!is_chosen(kind))
        return false;
    char *end;
    long first = strtol(fault + strlen(kind) + 1, &end, 10);
    long call = ++calls;
    if (call < first || (call > first && *end != '+'))
        return false;
    mknod("fault", S_IFREG | 0600, 0);
    errno = errnum;
    return true;
}

WRAPS(int, open, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if ((flags & O_TMPFILE) == O_TMPFILE && fails("nameless", EOPNOTSUPP))
        return -1;
    return fails("open", EMFILE) ? -1 : __real_open(path, flags, mode);
}

WRAPS(int, mkostemp, char *pattern, int flags)
{
    return fails("open", EMFILE) ? -1 : __real_mkostemp(pattern, flags);
}

WRAPS(ssize_t, write, int fd, const void *bytes, size_t size)
{
    struct stat status;
    bool is_file = fd != STDERR_FILENO && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && fails("slow", 0))
        while (access("go", F_OK) != 0)
            usleep(1000);
    return is_file && fails("write", ENOSPC) ? -1 : __real_write(fd, bytes, size);
}

WRAPS(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset)
{
    return fails("write", ENOSPC) ? -1 : __real_pwrite(fd, bytes, size, offset);
}

static void write_through_null(void)
{
    volatile uintptr_t first_field = sizeof(long);
    *(volatile long *)first_field = 0;
}

WRAPS(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (fails("unchecked", ENOMEM) || fails("crash", 0))
        write_through_null();
    return fails("mmap", ENOMEM) ? MAP_FAILED : __real_mmap(address, size, protection, flags, fd, offset);
}

WRAPS(int, rename, const char *from, const char *to)
{
    return fails("rename", EIO) ? -1 : __real_rename(from, to);
}

static bool allocation_fails(void)
{
    if (is_chosen("worker"))
        return gettid() != own_pid && fails("worker", ENOMEM);
    if (is_chosen("starve"))
        return access("go", F_OK) == 0 && fails("starve", ENOMEM);
    return fails("memory", ENOMEM);
}

WRAPS(void *, calloc, size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

WRAPS(void *, reallocarray, void *memory, size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_reallocarray(memory, count, size);
}

/* cohort itself never calls this one. */
WRAPS(void *, realloc, void *memory, size_t size)
{
    return fails("library", ENOMEM) ? NULL : __real_realloc(memory, size);
}
