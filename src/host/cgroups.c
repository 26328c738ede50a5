#include "host/cgroups.h"

#include "host/system.h"

#include <errno.h>
#include <fcntl.h>

struct error *cgroup_open(const char *name, int *fd)
{
    AUTO_FREE char *root = find_mount("cgroup", "perf_event");
    if (!root)
        root = find_mount("cgroup2", NULL);
    if (!root)
        return error_new(ERROR_BAD_CGROUP, "cannot find the cgroup %s: no cgroup filesystem is mounted",
                         name);
    const char *relative = name[0] == '/' ? name + 1 : name;
    AUTO_FREE char *path = text_format("%s/%s", root, relative);
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd >= 0)
        return NULL;
    struct error *error = error_from_errno(errno, "cannot open the cgroup %s", path);
    return error_hint(error_as(ERROR_BAD_CGROUP, error), "Name a cgroup by its path below %s.", root);
}
