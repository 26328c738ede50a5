#include "host/cgroups.h"

#include "host/system.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <sys/stat.h>

static struct error *find_root(const char *name, char **root)
{
    *root = find_mount("cgroup", "perf_event");
    if (!*root)
        *root = find_mount("cgroup2", NULL);
    return *root ? NULL
                 : error_new(ERROR_BAD_CGROUP, "cannot find the cgroup %s: no cgroup filesystem is mounted",
                             name);
}

struct error *cgroup_open(const char *name, int *fd)
{
    AUTO_FREE char *root = NULL;
    TRY(find_root(name, &root));
    const char *relative = name[0] == '/' ? name + 1 : name;
    AUTO_FREE char *path = text_format("%s/%s", root, relative);
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd >= 0)
        return NULL;
    struct error *error = error_from_errno(errno, "cannot open the cgroup %s", path);
    return error_hint(error_as(ERROR_BAD_CGROUP, error), "Name a cgroup by its path below %s.", root);
}

static bool is_folder(const char *root, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", root, name);
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A cgroup that is removed meanwhile has no children. */
static void add_children(const char *root, const char *parent, struct text_list *names)
{
    AUTO_FREE char *folder = text_format("%s/%s", root, parent);
    SCOPED(text_list) entries = {0};
    succeeded(file_list_folder(folder, &entries));
    FOR_EACH (entry, &entries) {
        AUTO_FREE char *name =
            text_equal(parent, "/") ? text_copy(*entry) : text_format("%s/%s", parent, *entry);
        if (is_folder(root, name))
            text_list_add(names, name);
    }
}

struct error *cgroups_add_matching(struct text_list *names, const char *pattern)
{
    AUTO_FREE char *root = NULL;
    TRY(find_root(pattern, &root));
    if (is_folder(root, pattern)) {
        text_list_add(names, pattern);
        return NULL;
    }
    AUTO_FREE char *anchored = text_format("^(%s)", pattern);
    regex_t expression;
    if (regcomp(&expression, anchored, REG_EXTENDED | REG_NOSUB) != 0)
        return error_new(ERROR_BAD_VALUE, "'%s' is neither a cgroup nor a regular expression", pattern);

    SCOPED(text_list) all = {0};
    text_list_add(&all, "/");
    for (size_t i = 0; i < all.count; i++)
        add_children(root, all.items[i], &all);
    text_list_sort(&all);
    size_t before = names->count;
    bool is_pattern = strpbrk(pattern, "^$*+?|()[]{}");
    FOR_EACH (name, &all)
        if (is_pattern && regexec(&expression, *name, 0, NULL, 0) == 0)
            text_list_add(names, *name);
    regfree(&expression);
    if (names->count > before)
        return NULL;
    return error_hint(error_new(ERROR_BAD_CGROUP, "no cgroup matches %s", pattern),
                      "Name a cgroup by its path below %s.", root);
}
