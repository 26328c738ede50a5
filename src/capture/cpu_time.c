#include "capture/cpu_time.h"

#include "base/io/file.h"

/* Adds the numbers at two places among a line's words, which count ticks. */
static void add_ticks(struct cpu_time *time, const char *line, size_t user_place, size_t system_place)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, line ? line : "", " ");
    u64 tick = NS_PER_SECOND / (u64)sysconf(_SC_CLK_TCK);
    if (system_place >= words.count)
        return;
    time->user += strtoull(words.items[user_place], NULL, 10) * tick;
    time->system += strtoull(words.items[system_place], NULL, 10) * tick;
}

/* In /proc/PID/stat, places count from the bracket that ends the task's name. */
enum { OWN_USER = 12, OWN_SYSTEM, ENDED_CHILDREN_USER, ENDED_CHILDREN_SYSTEM };

/* In a CPU's line of /proc/stat. */
enum { CPU_USER = 1, CPU_SYSTEM = 3 };

static const char *after_name(const char *stat)
{
    return stat ? strrchr(stat, ')') : NULL;
}

static void add_process(struct cpu_time *time, u32 pid)
{
    AUTO_FREE char *stat = file_read_value("/proc/%u/stat", pid);
    add_ticks(time, after_name(stat), OWN_USER, OWN_SYSTEM);
    add_ticks(time, after_name(stat), ENDED_CHILDREN_USER, ENDED_CHILDREN_SYSTEM);
}

static void add_cpus(struct cpu_time *time, const struct id_list *cpus)
{
    AUTO_FREE char *stat = file_read_value("/proc/stat");
    for (char *rest = stat; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *number = text_after(line, "cpu");
        if (number && *number != ' ' && id_list_contains(cpus, (u32)strtoul(number, NULL, 10)))
            add_ticks(time, line, CPU_USER, CPU_SYSTEM);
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
    FOR_EACH (tid, &target->tids) {
        AUTO_FREE char *stat = file_read_value("/proc/%u/task/%u/stat", *tid, *tid);
        add_ticks(&time, after_name(stat), OWN_USER, OWN_SYSTEM);
    }
    return time;
}
