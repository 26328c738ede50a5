#include "capture/open/containers.h"

#include "base/io/file.h"
#include "host/cgroups.h"
#include "perfdata/write/encode.h"

#include <sys/stat.h>

static void put_namespaces(struct output *records, const struct sample_layout *layout, const char *folder,
                           u32 pid, u32 tid)
{
    /* In the order of the record. A kernel may lack some. */
    static const char *const kinds[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    struct stat namespaces[COUNT_OF(kinds)] = {0};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, kinds[i]);
        stat(path, &namespaces[i]);
    }
    bool has_ended = !namespaces[MNT_NS_INDEX].st_ino;
    if (has_ended)
        return;
    size_t start = record_begin(records, PERF_RECORD_NAMESPACES, 0);
    put_u32(records, pid);
    put_u32(records, tid);
    put_u64(records, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        put_u64(records, namespaces[i].st_dev);
        put_u64(records, namespaces[i].st_ino);
    }
    record_end_with_id(records, start, layout, &(struct sample){.pid = pid, .tid = tid});
}

void synthesize_namespaces(struct output *records, const struct sample_layout *layout, u32 pid, u32 tid)
{
    AUTO_FREE char *folder = text_format("/proc/%u/task/%u/ns", pid, tid);
    put_namespaces(records, layout, folder, pid, tid);
}

void synthesize_namespaces_of_child(struct output *records, const struct sample_layout *layout, u32 pid)
{
    put_namespaces(records, layout, "/proc/self/ns", pid, pid);
}

/* A cgroup's id is the inode number of its folder. */
static void put_cgroup(struct output *records, const struct sample_layout *layout, u64 id, const char *path)
{
    size_t start = record_begin(records, PERF_RECORD_CGROUP, 0);
    put_u64(records, id);
    put_text(records, *path ? path : "/", sizeof(u64));
    record_end_with_id(records, start, layout, &(struct sample){0});
}

void synthesize_cgroups(struct output *records, const struct sample_layout *layout)
{
    AUTO_CLOSE int root = -1;
    if (!succeeded(cgroup_open("/", &root)))
        return;
    SCOPED(text_list) paths = {0};
    text_list_add(&paths, "");
    while (paths.count) {
        AUTO_FREE char *path = paths.items[--paths.count];
        AUTO_FREE char *folder = text_format("/proc/self/fd/%d%s/", root, path);
        struct stat status;
        if (stat(folder, &status) != 0)
            continue;
        put_cgroup(records, layout, status.st_ino, path);
        SCOPED(text_list) names = {0};
        succeeded(file_list_folder(folder, &names));
        FOR_EACH (name, &names)
            vector_push(&paths, text_format("%s/%s", path, *name));
    }
}
