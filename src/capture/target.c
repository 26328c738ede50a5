#include "capture/target.h"

#include "base/io/file.h"
#include "base/io/output.h"
#include "host/cpus.h"
#include "host/processes.h"

#include <pwd.h>
#include <sys/resource.h>
#include <sys/stat.h>

void target_request_deinit(struct target_request *request)
{
    text_list_deinit(&request->environment);
    id_list_deinit(&request->pids);
    id_list_deinit(&request->tids);
    id_list_deinit(&request->cpus);
}

static char *describe_ids(const char *opening, const struct id_list *ids)
{
    SCOPED(output) text = {0};
    FOR_EACH (id, ids)
        output_format(&text, "%s%u", id == ids->items ? opening : ",", *id);
    output_char(&text, '\'');
    return output_take(&text);
}

char *target_request_describe(const struct target_request *request)
{
    if (request->user)
        return text_format("user '%s'", request->user);
    if (request->pids.count)
        return describe_ids("process id '", &request->pids);
    if (request->tids.count)
        return describe_ids("thread id '", &request->tids);
    if (request->cpus.count)
        return describe_ids("'CPU(s) ", &request->cpus);
    if (request->all_cpus)
        return text_copy("'system wide'");
    SCOPED(output) text = {0};
    for (char *const *word = request->command; *word; word++)
        output_format(&text, "%s%s", word == request->command ? "'" : " ", *word);
    output_char(&text, '\'');
    return output_take(&text);
}

static void add_once(struct id_list *list, u32 id)
{
    if (!id_list_contains(list, id))
        vector_push(list, id);
}

struct task_status {
    pid_t process; /* 0 if there is no such task */
    bool dead;     /* it only waits to be collected */
    long threads;  /* of its process, the dead included */
};

/* The kernel escapes line ends in the task's name, so a key cannot be forged. */
static const char *status_value(const char *status, const char *key)
{
    const char *line = status ? strstr(status, key) : NULL;
    return line ? line + strlen(key) : "";
}

static struct task_status read_task_status(u32 tid)
{
    AUTO_FREE char *status = file_read_value("/proc/%u/status", tid);
    char state = *status_value(status, "\nState:\t");
    return (struct task_status){
        .process = (pid_t)strtol(status_value(status, "\nTgid:\t"), NULL, 10),
        .dead = state == 'Z' || state == 'X',
        .threads = strtol(status_value(status, "\nThreads:\t"), NULL, 10),
    };
}

bool thread_has_ended(const struct target_thread *thread)
{
    struct task_status status = read_task_status((u32)thread->tid);
    return status.process != thread->pid || status.dead;
}

/* A process outlives its first thread for as long as it has others. */
static bool process_has_ended(u32 pid)
{
    struct task_status status = read_task_status(pid);
    return status.process != (pid_t)pid || (status.dead && status.threads <= 1);
}

static struct error *choose_tasks(struct target *target, const struct target_request *request)
{
    FOR_EACH (pid, &request->pids) {
        pid_t process = read_task_status(*pid).process;
        if (!process)
            return error_new(ERROR_NO_SUCH_TASK, "there is no process %u", *pid);
        if (process != (pid_t)*pid)
            return error_hint(error_new(ERROR_NO_SUCH_TASK, "%u is not a process but a thread of process %d",
                                        *pid, process),
                              "Use -t %u for the thread, or -p %d for the process.", *pid, process);
        if (process_has_ended(*pid))
            return error_new(ERROR_TARGET_ENDED, "process %u has already ended", *pid);
        add_once(&target->pids, *pid);
    }
    if (request->takes_descendants) {
        process_list_add_descendants(&target->pids);
        id_list_sort_unique(&target->pids);
    }
    FOR_EACH (tid, &request->tids) {
        struct task_status status = read_task_status(*tid);
        if (!status.process)
            return error_new(ERROR_NO_SUCH_TASK, "there is no thread %u", *tid);
        if (status.dead)
            return error_new(ERROR_TARGET_ENDED, "thread %u has already ended", *tid);
        if (!id_list_contains(&target->pids, (u32)status.process))
            add_once(&target->tids, *tid);
    }
    target_list_threads(target, &target->threads);
    return NULL;
}

static struct error *find_user(const char *user, uid_t *uid)
{
    u64 number;
    if (succeeded(text_to_u64(user, &number)) && number < UINT32_MAX) {
        *uid = (uid_t)number;
        return NULL;
    }
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return error_new(ERROR_BAD_VALUE, "-u: there is no user '%s'", user);
    *uid = entry->pw_uid;
    return NULL;
}

/* A process that its user may not inspect, such as a key agent, has its files in /proc owned by root. */
static bool is_process_of(u32 pid, uid_t uid)
{
    AUTO_FREE char *path = text_format("/proc/%u/status", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == uid && !process_has_ended(pid);
}

static struct error *choose_user(struct target *target, const char *user, pid_t workload)
{
    uid_t uid = 0;
    TRY(find_user(user, &uid));
    SCOPED(text_list) names = {0};
    TRY(file_list_folder("/proc", &names));
    FOR_EACH (name, &names) {
        u64 pid;
        if (!succeeded(text_to_u64(*name, &pid)) || (pid_t)pid == getpid() || (pid_t)pid == workload)
            continue;
        if (is_process_of((u32)pid, uid))
            vector_push(&target->pids, (u32)pid);
    }
    if (!target->pids.count)
        return error_new(ERROR_NO_SUCH_TASK, "the user %s has no processes", user);
    id_list_sort_unique(&target->pids);
    target_list_threads(target, &target->threads);
    return NULL;
}

static struct error *choose_cpus(struct target *target, const struct id_list *chosen)
{
    const struct id_list *online = &target->online;
    TRY(cpus_online(&target->online));
    FOR_EACH (cpu, chosen) {
        if (id_list_contains(online, *cpu))
            continue;
        AUTO_FREE char *text = cpu_list_format(online);
        return error_hint(error_new(ERROR_CPU_OFFLINE, "CPU %u is not online", *cpu),
                          "The CPUs that are online: %s.", text);
    }
    target->cpus_chosen = chosen->count > 0;
    FOR_EACH (cpu, online)
        if (!target->cpus_chosen || id_list_contains(chosen, *cpu))
            vector_push(&target->cpus, *cpu);
    return NULL;
}

struct error *target_init(struct target *target, const struct target_request *request, pid_t workload)
{
    *target = (struct target){.command = request->command, .inherit = !request->no_inherit};
    TRY(choose_cpus(target, &request->cpus));
    if (request->user) {
        target->kind = TARGET_TASKS;
        return choose_user(target, request->user, workload);
    }
    if (request->pids.count || request->tids.count) {
        target->kind = TARGET_TASKS;
        return choose_tasks(target, request);
    }
    if (request->all_cpus || target->cpus_chosen) {
        target->kind = TARGET_CPUS;
        target->inherit = false;
        vector_push(&target->threads, ALL_THREADS);
    } else {
        target->kind = TARGET_WORKLOAD;
        vector_push(&target->threads, (struct target_thread){workload, workload});
    }
    return NULL;
}

void target_deinit(struct target *target)
{
    id_list_deinit(&target->pids);
    id_list_deinit(&target->tids);
    id_list_deinit(&target->cpus);
    id_list_deinit(&target->online);
    thread_list_deinit(&target->threads);
}

int compare_threads(const void *a, const void *b)
{
    const struct target_thread *first = a;
    const struct target_thread *second = b;
    return COMPARE(first->tid, second->tid);
}

void process_list_threads(u32 pid, struct thread_list *threads)
{
    AUTO_FREE char *folder = text_format("/proc/%u/task", pid);
    SCOPED(text_list) names = {0};
    if (!succeeded(file_list_folder(folder, &names)))
        return;
    FOR_EACH (name, &names) {
        u64 tid;
        if (succeeded(text_to_u64(*name, &tid)))
            vector_push(threads, (struct target_thread){(pid_t)pid, (pid_t)tid});
    }
}

void target_list_threads(const struct target *target, struct thread_list *threads)
{
    threads->count = 0;
    FOR_EACH (pid, &target->pids)
        process_list_threads(*pid, threads);
    FOR_EACH (tid, &target->tids) {
        pid_t process = read_task_status(*tid).process;
        if (process)
            vector_push(threads, (struct target_thread){process, (pid_t)*tid});
    }
    vector_sort(threads, compare_threads);
}

bool target_has_descriptors_to_spare(const struct target *target, size_t events)
{
    struct rlimit limit;
    size_t needed = events * target->threads.count * target->cpus.count;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && 2 * needed <= limit.rlim_cur;
}

bool target_has_ended(const struct target *target)
{
    FOR_EACH (pid, &target->pids)
        if (!process_has_ended(*pid))
            return false;
    FOR_EACH (thread, &target->threads)
        if (id_list_contains(&target->tids, (u32)thread->tid) && !thread_has_ended(thread))
            return false;
    return true;
}

struct target_thread target_living_thread(const struct target *target)
{
    FOR_EACH (thread, &target->threads)
        if (target->kind != TARGET_TASKS || !thread_has_ended(thread))
            return *thread;
    return (struct target_thread){INT32_MAX, INT32_MAX};
}

void target_explain_new_cpus(const struct target *target, struct notes *notes)
{
    SCOPED(id_list) online = {0};
    succeeded(cpus_online(&online));
    FOR_EACH (cpu, &online)
        if (!id_list_contains(&target->online, *cpu))
            notes_add(notes, NOTE_CPU_CAME_ONLINE,
                      "CPU %u came online during the run. Samples, and counts by CPU, leave it out.", *cpu);
}

void target_explain_children(const struct target *target, struct notes *notes)
{
    SCOPED(id_list) family = {0};
    vector_assign(&family, &target->pids);
    process_list_add_descendants(&family);
    id_list_sort_unique(&family);
    size_t others = 0;
    FOR_EACH (pid, &family)
        if (!id_list_contains(&target->pids, *pid) && *pid != (u32)getpid() && !process_has_ended(*pid))
            others++;
    if (others)
        notes_add(notes, NOTE_CHILDREN_LEFT_OUT,
                  "The target already has %zu child process%s, which %s not measured. --tree measures all "
                  "its descendants too.",
                  others, others > 1 ? "es" : "", others > 1 ? "are" : "is");
}
