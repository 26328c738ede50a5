#include "base/io/destination.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum { MOST_LINKS = 40 }; /* as in the kernel */

static char *folder_of(const char *path)
{
    return text_format("%.*s.", (int)(text_base_name(path) - path), path);
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_in_proc(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool lists_own_descriptors(const char *folder)
{
    char given[PATH_MAX];
    char own[PATH_MAX];
    if (!realpath(folder, given))
        return false;
    return (realpath("/proc/self/fd", own) && text_equal(given, own)) ||
           (realpath("/proc/thread-self/fd", own) && text_equal(given, own));
}

/* The links in /proc lead to an open file, and not to the name that they show. */
static void set_proc_destination(struct destination *destination, const char *folder)
{
    u64 number = 0;
    bool is_own = lists_own_descriptors(folder) &&
                  succeeded(text_to_u64(text_base_name(destination->path), &number)) && number <= INT_MAX;
    destination->kind = is_own ? DESTINATION_DESCRIPTOR : DESTINATION_IN_PLACE;
    destination->descriptor = (int)number;
}

/* The rule of fs.protected_symlinks, which the kernel cannot apply to a link that we follow ourselves. */
static bool is_planted(const struct stat *link, const char *folder)
{
    const mode_t shared = S_ISVTX | S_IWOTH;
    struct stat parent;
    return link->st_uid != geteuid() && stat(folder, &parent) == 0 && (parent.st_mode & shared) == shared &&
           link->st_uid != parent.st_uid;
}

static struct error *follow_link(struct destination *destination, const char *folder)
{
    if (is_planted(&destination->status, folder))
        return error_new(ERROR_UNSAFE_LINK,
                         "cannot write %s: it is another user's link in a folder that all may write to",
                         destination->name);
    char target[PATH_MAX + 1] = {0};
    if (readlink(destination->path, target, PATH_MAX) < 0)
        return error_from_errno(errno, "cannot write %s", destination->name);
    AUTO_FREE char *link = destination->path;
    int folder_length = target[0] == '/' ? 0 : (int)(text_base_name(link) - link);
    destination->path = text_format("%.*s%s", folder_length, link, target);
    return NULL;
}

struct error *destination_init(struct destination *destination, const char *path)
{
    if (text_equal(path, "-")) {
        *destination = (struct destination){
            .kind = DESTINATION_DESCRIPTOR, .name = "standard output", .descriptor = STDOUT_FILENO};
        return NULL;
    }
    *destination = (struct destination){.kind = DESTINATION_FILE, .name = path, .path = text_copy(path)};
    for (unsigned links = 0; links <= MOST_LINKS; links++) {
        AUTO_FREE char *folder = folder_of(destination->path);
        if (is_in_proc(folder)) {
            set_proc_destination(destination, folder);
            return NULL;
        }
        destination->exists = lstat(destination->path, &destination->status) == 0;
        if (!destination->exists) {
            bool can_be_made = errno == ENOENT && *text_base_name(destination->path);
            return can_be_made ? NULL : error_from_errno(errno, "cannot write %s", path);
        }
        if (!S_ISLNK(destination->status.st_mode)) {
            if (!S_ISREG(destination->status.st_mode))
                destination->kind = DESTINATION_IN_PLACE;
            return NULL;
        }
        TRY(follow_link(destination, folder));
    }
    return error_from_errno(ELOOP, "cannot write %s", path);
}

void destination_deinit(struct destination *destination)
{
    free(destination->path);
    *destination = (struct destination){0};
}

struct error *destination_open(const struct destination *destination, int flags, int *fd)
{
    if (destination->kind == DESTINATION_DESCRIPTOR) {
        TRY(descriptor_check_writable(destination->descriptor, destination->name));
        *fd = fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0);
    } else {
        *fd = open(destination->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC | flags, 0666);
    }
    return *fd < 0 ? error_from_errno(errno, "cannot write %s", destination->name) : NULL;
}

bool destination_is_file(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && is_same_file(&status, file);
}

bool destination_is_standard_output(const char *path)
{
    if (text_equal(path, "-"))
        return true;
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && !S_ISCHR(standard.st_mode) &&
           destination_is_file(path, &standard);
}

struct error *descriptor_check_writable(int fd, const char *name)
{
    /* All that cohort opens is close-on-exec, and nothing that it inherits can be. */
    int descriptor_flags = fcntl(fd, F_GETFD);
    if (descriptor_flags < 0 || (descriptor_flags & FD_CLOEXEC))
        return error_new(ERROR_BAD_DESCRIPTOR, "cannot write %s: descriptor %d is closed", name, fd);
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return error_new(ERROR_BAD_DESCRIPTOR, "cannot write %s: descriptor %d is open only for reading",
                         name, fd);
    return NULL;
}

struct error *standard_descriptors_reserve(void)
{
    /* open gives the lowest number that is free. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
            return error_from_errno(errno, "cannot reserve the closed descriptor %d", fd);
    return NULL;
}

/* Gives the folder in which a draft would take the path's place, and its name there. */
static bool find_place(const char *path, struct stat *folder_status, char **name)
{
    SCOPED(destination) destination = {0};
    if (!succeeded(destination_init(&destination, path)) || destination.kind != DESTINATION_FILE)
        return false;
    AUTO_FREE char *folder = folder_of(destination.path);
    *name = text_copy(text_base_name(destination.path));
    return stat(folder, folder_status) == 0;
}

bool destinations_are_one_file(const char *one, const char *other)
{
    struct stat folder;
    struct stat other_folder;
    AUTO_FREE char *name = NULL;
    AUTO_FREE char *other_name = NULL;
    return find_place(one, &folder, &name) && find_place(other, &other_folder, &other_name) &&
           is_same_file(&folder, &other_folder) && text_equal(name, other_name);
}
