#include "host/tracing/tracefs.h"

#include "host/system.h"

#include <errno.h>
#include <glob.h>
#include <linux/mount.h>
#include <stdatomic.h>
#include <sys/syscall.h>

/* The private mount, or -1. */
static atomic_int detached = -1;

/* Returns the descriptor, or -1. */
static int mount_detached(void)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

static char *find_public_mount(void)
{
    char *mounted = find_mount("tracefs", NULL);
    AUTO_FREE char *debugfs = mounted ? NULL : find_mount("debugfs", NULL);
    return debugfs ? text_format("%s/tracing", debugfs) : mounted;
}

/* Of two threads that make one at once, the first keeps its mount. */
static char *make_private_mount(void)
{
    int none = -1;
    AUTO_CLOSE int fd = detached < 0 ? mount_detached() : -1;
    if (fd >= 0 && atomic_compare_exchange_strong(&detached, &none, fd))
        take_fd(&fd);
    return detached < 0 ? NULL : text_format("/proc/self/fd/%d", detached);
}

struct error *tracefs_find(char **root)
{
    AUTO_FREE char *found = detached < 0 ? find_public_mount() : NULL;
    if (!found)
        found = make_private_mount();
    if (!found)
        return error_hint(error_new(ERROR_NO_TRACEFS, "tracefs is not mounted"),
                          "As root: mount -t tracefs tracefs /sys/kernel/tracing");
    AUTO_FREE char *events = text_format("%s/events", found);
    if (access(events, R_OK | X_OK) != 0)
        return error_hint(error_from_errno(errno, "cannot read %s", events),
                          "Run as root, or have root mount tracefs with -o gid=GROUP,mode=750.");
    *root = TAKE(found);
    return NULL;
}

bool tracefs_is_private(void)
{
    return detached >= 0;
}

void tracefs_match(const char *root, const char *system_pattern, const char *event_pattern,
                   struct text_list *names)
{
    AUTO_FREE char *pattern = text_format("%s/events/%s/%s/id", root, system_pattern, event_pattern);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *rest = found.gl_pathv[i] + strlen(root) + strlen("/events/");
        const char *system = strsep(&rest, "/");
        vector_push(names, text_format("%s:%s", system, strsep(&rest, "/")));
    }
    globfree(&found);
}

char *tracefs_path(const char *root, const char *name, const char *file)
{
    int system_length = (int)strcspn(name, ":");
    const char *event = name[system_length] ? name + system_length + 1 : "";
    return text_format("%s/events/%.*s/%s/%s", root, system_length, name, event, file);
}

struct error *tracefs_id(const char *root, const char *name, u64 *id)
{
    AUTO_FREE char *path = tracefs_path(root, name, "id");
    AUTO_FREE char *text = NULL;
    TRY(file_read(path, &text, NULL));
    return text_to_u64(text, id);
}
