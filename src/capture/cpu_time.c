#include "capture/cpu_time.h"

#include "base/io/file.h"
#include "host/processes.h"

static void add_process(struct cpu_time *time, u32 pid)
{
    struct process_stat stat;
    process_stat_read(&stat, pid);
    time->user += stat.user_time + stat.children_user_time;
    time->system += stat.system_time + stat.children_system_time;
}

static void add_thread(struct cpu_time *time, u32 tid)
{
    struct process_stat stat;
    thread_stat_read(&stat, tid);
    time->user += stat.user_time;
    time->system += stat.system_time;
}

/* `line` is a CPU's line of /proc/stat. */
static void add_cpu(struct cpu_time *time, const char *line)
{
    enum { USER = 1, SYSTEM = 3 };
    SCOPED(text_list) words = {0};
    text_list_split(&words, line, " ");
    if (words.count <= SYSTEM)
        return;
    time->user += strtoull(words.items[USER], NULL, 10) * proc_tick();
    time->system += strtoull(words.items[SYSTEM], NULL, 10) * proc_tick();
}

static void add_cpus(struct cpu_time *time, const struct id_list *cpus)
{
    AUTO_FREE char *stat = file_read_value("/proc/stat");
    for (char *rest = stat; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *number = text_after(line, "cpu");
        if (number && *number != ' ' && id_list_contains(cpus, (u32)strtoul(number, NULL, 10)))
            add_cpu(time, line);
    }
}

struct cpu_time target_cpu_time(const struct target *target)
{
    struct cpu_time time = {0};
    if (target->kind == TARGET_CPUS)
        add_cpus(&time, &target->cpus);
    if (target->kind == TARGET_WORKLOAD)
        add_process(&time, (u32)target->threads.items[0].pid);
    FOR_EACH (pid, &target->pids)
        add_process(&time, *pid);
    FOR_EACH (tid, &target->tids)
        add_thread(&time, *tid);
    return time;
}
