#include "host/processes.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "base/text.h"
#include "host/system.h"

u64 proc_tick(void)
{
    return NS_PER_SECOND / (u64)sysconf(_SC_CLK_TCK);
}

static u64 nanoseconds_of(const char *ticks)
{
    return strtoull(ticks, NULL, 10) * proc_tick();
}

/* The name is in brackets, and may itself hold brackets and spaces. `text` may be NULL. */
static bool parse_stat(struct process_stat *stat, const char *text)
{
    /* The fields of proc(5), counted from the one after the name. */
    enum { STATE, PARENT, USER = 11, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM, START = 19 };
    *stat = (struct process_stat){0};
    const char *opening = text ? strchr(text, '(') : NULL;
    const char *closing = opening ? strrchr(opening, ')') : NULL;
    if (!closing)
        return false;
    SCOPED(text_list) fields = {0};
    text_list_split(&fields, closing + 1, " ");
    if (fields.count <= START)
        return false;
    size_t name_length = (size_t)(closing - opening) - 1;
    memcpy(stat->name, opening + 1, MIN(name_length, sizeof stat->name - 1));
    stat->state = fields.items[STATE][0];
    stat->parent = (u32)strtoul(fields.items[PARENT], NULL, 10);
    stat->user_time = nanoseconds_of(fields.items[USER]);
    stat->system_time = nanoseconds_of(fields.items[SYSTEM]);
    stat->children_user_time = nanoseconds_of(fields.items[CHILDREN_USER]);
    stat->children_system_time = nanoseconds_of(fields.items[CHILDREN_SYSTEM]);
    stat->start_time = nanoseconds_of(fields.items[START]);
    return true;
}

bool process_stat_read(struct process_stat *stat, u32 pid)
{
    AUTO_FREE char *text = file_read_value("/proc/%u/stat", pid);
    return parse_stat(stat, text);
}

bool thread_stat_read(struct process_stat *stat, u32 tid)
{
    AUTO_FREE char *text = file_read_value("/proc/%u/task/%u/stat", tid, tid);
    return parse_stat(stat, text);
}

u64 process_start_date(u32 pid)
{
    struct process_stat stat;
    if (!process_stat_read(&stat, pid))
        return 0;
    u64 boot_date = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
    return boot_date + stat.start_time;
}

u32 process_inner_pid(u32 pid)
{
    AUTO_FREE char *status = text_format("/proc/%u/status", pid);
    AUTO_FREE char *pids = proc_field(status, "NSpid");
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;
    return innermost ? (u32)strtoul(innermost, NULL, 10) : pid;
}

static void add_children_of(struct id_list *family, u32 pid)
{
    AUTO_FREE char *folder = text_format("/proc/%u/task", pid);
    SCOPED(text_list) threads = {0};
    SCOPED(text_list) children = {0};
    if (!succeeded(file_list_folder(folder, &threads)))
        return;
    FOR_EACH (thread, &threads) {
        AUTO_FREE char *text = file_read_value("%s/%s/children", folder, *thread);
        if (text)
            text_list_split(&children, text, " ");
    }
    FOR_EACH (child, &children) {
        u64 number;
        if (succeeded(text_to_u64(*child, &number)) && number)
            vector_push(family, (u32)number);
    }
}

void process_list_add_descendants(struct id_list *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        add_children_of(pids, pids->items[i]);
}
