#include "host/pipe_writers.h"

#include "base/clock.h"
#include "base/containers/map.h"
#include "base/io/file.h"
#include "host/processes.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

struct process {
    struct pipe_writer writer;
    u32 parent;
    bool only_copies;
    bool is_ours; /* cohort itself, or an ancestor */
};

struct process_list {
    VECTOR_OF(struct process);
    struct id_map by_pid;
};

static void process_list_deinit(struct process_list *processes)
{
    id_map_deinit(&processes->by_pid);
    vector_deinit(processes);
}

/* Such as pipe:[1234], or NULL if it may not be seen. Pipes are told apart by this, because stat could hang
 * on another process's remote file. */
static char *descriptor_name(u32 pid, int fd)
{
    AUTO_FREE char *link = text_format("/proc/%u/fd/%d", pid, fd);
    char name[PATH_MAX];
    ssize_t size = readlink(link, name, sizeof name);
    return size > 0 ? memory_copy(name, (size_t)size) : NULL;
}

static bool is_write_end(u32 pid, int fd, const char *pipe)
{
    AUTO_FREE char *name = descriptor_name(pid, fd);
    if (!name || !text_equal(name, pipe))
        return false;
    AUTO_FREE char *link = text_format("/proc/%u/fd/%d", pid, fd);
    struct stat status;
    return lstat(link, &status) == 0 && (status.st_mode & S_IWUSR);
}

static void add_process(struct process_list *processes, u32 pid)
{
    static const char *const copiers[] = {"cat", "tee", "pv"};
    struct process_stat stat;
    if (!process_stat_read(&stat, pid))
        return;
    struct process process = {
        .writer.pid = pid,
        .writer.is_running = stat.state == 'R' || stat.state == 'D',
        .writer.cpu_time =
            stat.user_time + stat.system_time + stat.children_user_time + stat.children_system_time,
        .parent = stat.parent,
        .only_copies = text_is_among(stat.name, copiers, COUNT_OF(copiers)),
    };
    id_map_set(&processes->by_pid, 0, process.writer.pid, (u32)processes->count);
    vector_push(processes, process);
}

static struct process *find_process(const struct process_list *processes, u32 pid)
{
    u32 index = id_map_find(&processes->by_pid, 0, pid);
    return index == NO_ID ? NULL : &processes->items[index];
}

static void process_list_init(struct process_list *processes)
{
    *processes = (struct process_list){0};
    SCOPED(text_list) names = {0};
    if (!succeeded(file_list_folder("/proc", &names)))
        return;
    FOR_EACH (name, &names)
        if (isdigit((u8)(*name)[0]))
            add_process(processes, (u32)strtoul(*name, NULL, 10));
    struct process *ours = find_process(processes, (u32)getpid());
    for (; ours && !ours->is_ours; ours = find_process(processes, ours->parent))
        ours->is_ours = true;
}

/* A shell's new child has the pipe under another number at first, and may sleep until the shell lets it go.
 */
static bool is_about_to_write(const struct process_list *processes, const struct process *process,
                              const char *pipe)
{
    enum { HIGHEST_OF_A_SHELL = 63 };
    const struct process *parent = find_process(processes, process->parent);
    if (!process->writer.is_running && !(parent && parent->is_ours && parent->writer.is_running))
        return false;
    for (int fd = STDERR_FILENO + 1; fd <= HIGHEST_OF_A_SHELL; fd++)
        if (is_write_end(process->writer.pid, fd, pipe))
            return true;
    return false;
}

static void mark_writers(struct process_list *processes, const char *pipe)
{
    FOR_EACH (process, processes) {
        struct pipe_writer *writer = &process->writer;
        if (writer->holds_pipe || process->is_ours)
            continue;
        /* In this order, so that one that moves the pipe meanwhile is seen either way. */
        bool is_starting = is_about_to_write(processes, process, pipe);
        writer->holds_pipe = is_starting || is_write_end(writer->pid, STDOUT_FILENO, pipe);
        writer->is_running |= is_starting;
        if (!writer->holds_pipe || !process->only_copies)
            continue;
        AUTO_FREE char *source = descriptor_name(writer->pid, STDIN_FILENO);
        if (source && text_after(source, "pipe:"))
            mark_writers(processes, source);
    }
}

static bool descends_from_writer(const struct process_list *processes, const struct process *process)
{
    /* Pids are used again, so what was read at different moments may hold a circle. */
    enum { DEEPEST = 64 };
    for (unsigned depth = 0; process && depth < DEEPEST; depth++) {
        if (process->writer.holds_pipe)
            return true;
        process = find_process(processes, process->parent);
    }
    return false;
}

void pipe_writer_list_init(struct pipe_writer_list *writers)
{
    *writers = (struct pipe_writer_list){0};
    AUTO_FREE char *pipe = descriptor_name((u32)getpid(), STDIN_FILENO);
    if (!pipe)
        return;
    SCOPED(process_list) processes;
    process_list_init(&processes);
    mark_writers(&processes, pipe);
    FOR_EACH (process, &processes)
        if (descends_from_writer(&processes, process))
            vector_push(writers, process->writer);
}

void pipe_writer_list_deinit(struct pipe_writer_list *writers)
{
    vector_deinit(writers);
}
