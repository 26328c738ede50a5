#include "host/tracing/probe_registry.h"

#include "base/io/file.h"
#include "host/permissions.h"
#include "host/processes.h"
#include "host/tracing/tracefs.h"

#include <fcntl.h>

#define GROUP_PREFIX "cohort_"

static const char *const list_names[] = {
    [PROBES_OF_USER] = "uprobe_events", [PROBES_OF_KERNEL] = "kprobe_events"};

/* Opened in any other way, the list would lose everyone's probes. */
static int open_list(const char *root, enum probe_space space)
{
    AUTO_FREE char *path = text_format("%s/%s", root, list_names[space]);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

/* Returns 0 or the errno. */
static int write_line(const char *root, enum probe_space space, const char *line)
{
    AUTO_CLOSE int fd = open_list(root, space);
    return fd < 0 ? errno : file_write_all(fd, line, strlen(line));
}

static int remove_probe(const char *root, enum probe_space space, const char *name)
{
    AUTO_FREE char *line = text_format("-:%s\n", name);
    return write_line(root, space, line);
}

/* The time at which it started tells a process from earlier ones of its pid. */
static char *group_of_process(long pid)
{
    struct process_stat stat;
    if (!process_stat_read(&stat, (u32)pid) || stat.state == 'Z')
        return text_format(GROUP_PREFIX "%ld_/", pid);
    return text_format(GROUP_PREFIX "%ld_%llu/", pid, stat.start_time / proc_tick());
}

/* The kernel keeps those that are in use, such as those of a cohort in another container. */
static void remove_orphans(const char *root, enum probe_space space)
{
    AUTO_FREE char *list = file_read_value("%s/%s", root, list_names[space]);
    const char *last = "";
    for (char *rest = list; rest;) {
        char *line = strsep(&rest, "\n");
        strsep(&line, ":");
        const char *name = strsep(&line, " ");
        const char *pid = name ? text_after(name, GROUP_PREFIX) : NULL;
        if (!pid || !strspn(pid, "0123456789") || text_equal(name, last))
            continue;
        AUTO_FREE char *living = group_of_process(strtol(pid, NULL, 10));
        if (!text_after(name, living))
            remove_probe(root, space, name);
        last = name;
    }
}

static struct error *refuse_user(struct error *cause)
{
    if (!cause || permissions_read().is_administrator)
        return error_wrap(cause, "cannot register probes");
    error_destroy(cause);
    return error_new(ERROR_NOT_PERMITTED, "only root may register probes");
}

struct error *probe_registry_open(struct probe_registry *registry, enum probe_space space)
{
    if (!registry->root) {
        TRY(refuse_user(tracefs_find(&registry->root)));
        remove_orphans(registry->root, PROBES_OF_USER);
        remove_orphans(registry->root, PROBES_OF_KERNEL);
    }
    AUTO_CLOSE int fd = open_list(registry->root, space);
    if (fd < 0 && errno == ENOENT)
        return error_new(ERROR_UNSUPPORTED_EVENT, "this kernel was built without CONFIG_%s_EVENTS",
                         space == PROBES_OF_USER ? "UPROBE" : "KPROBE");
    return fd < 0 ? refuse_user(error_from_errno(errno, "cannot open %s", list_names[space])) : NULL;
}

/* A path could have spaces, which the kernel's parser does not take. */
static struct error *add_place(const struct probe_registry *registry, const struct registered_probe *probe,
                               const struct probe_place *place, bool at_return)
{
    AUTO_CLOSE int file = place->path ? open(place->path, O_PATH | O_CLOEXEC) : -1;
    if (place->path && file < 0)
        return error_from_errno(errno, "cannot open %s", place->path);
    AUTO_FREE char *where = place->path ? text_format("/proc/self/fd/%d:", file) : text_copy("");
    AUTO_FREE char *line = text_format("%c:%s %s%s %s\n", at_return ? 'r' : 'p', probe->name, where,
                                       place->place, place->arguments);
    int errnum = write_line(registry->root, probe->space, line);
    if (errnum)
        return error_as(ERROR_CANNOT_PROBE,
                        error_from_errno(errnum, "the kernel refuses a probe at %s", place->place));
    return NULL;
}

struct error *probe_registry_add(struct probe_registry *registry, const struct probe_place *places,
                                 size_t count, bool at_return, struct probe_tracepoint *tracepoint)
{
    static unsigned made;
    AUTO_FREE char *group = group_of_process(getpid());
    const struct registered_probe *probe = vector_push(
        &registry->registered, (struct registered_probe){places->path ? PROBES_OF_USER : PROBES_OF_KERNEL,
                                                         text_format("%sprobe%u", group, made++)});
    for (size_t i = 0; i < count; i++)
        TRY(add_place(registry, probe, &places[i], at_return));
    AUTO_FREE char *name = text_copy(probe->name);
    name[strcspn(name, "/")] = ':';
    TRY(tracefs_id(registry->root, name, &tracepoint->id));
    tracepoint->name = TAKE(name);
    return NULL;
}

/* A thread that is ending can hold its copy of an event for a moment longer. */
void probe_registry_deinit(struct probe_registry *registry)
{
    enum { MOST_TRIES = 200, PAUSE_US = 5000 };
    int tries = 0;
    FOR_EACH (probe, &registry->registered) {
        while (remove_probe(registry->root, probe->space, probe->name) == EBUSY && ++tries < MOST_TRIES)
            usleep(PAUSE_US);
        free(probe->name);
    }
    vector_deinit(&registry->registered);
    free(TAKE(registry->root));
}
