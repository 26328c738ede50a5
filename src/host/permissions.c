#include "host/permissions.h"

#include "host/pmus.h"
#include "host/system.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

static u64 status_number(const char *key, int base)
{
    AUTO_FREE char *text = proc_field("/proc/self/status", key);
    return text ? strtoull(text, NULL, base) : 0;
}

/* Capabilities that were gained in a user namespace mean nothing to perf events. */
static bool is_in_first_user_namespace(void)
{
    AUTO_FREE char *map = file_read_value("/proc/self/uid_map");
    return !map || text_ends_with(map, " 4294967295");
}

struct permissions permissions_read(void)
{
    enum { SECCOMP_FILTER = 2 };
    i64 paranoia = kernel_setting("perf_event_paranoid", INT32_MAX);
    u64 capabilities = is_in_first_user_namespace() ? status_number("CapEff", 16) : 0;
    return (struct permissions){
        .has_perf_events = paranoia != INT32_MAX,
        .paranoia = (int)paranoia,
        .is_privileged = capabilities & (BIT(CAP_SYS_ADMIN) | BIT(CAP_PERFMON)),
        .is_administrator = capabilities & BIT(CAP_SYS_ADMIN),
        .can_lock_memory = capabilities & BIT(CAP_IPC_LOCK),
        .has_seccomp_filter = status_number("Seccomp", 10) == SECCOMP_FILTER,
    };
}

/* A kernel takes an attr that is longer than its own, if the rest is zeros. */
int perf_event_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                    unsigned long flags)
{
    union {
        struct perf_event_attr attr;
        u8 bytes[ATTR_SIZE_WITH_CONFIG3];
    } whole;
    memset(&whole, 0, sizeof whole);
    whole.attr = *attr;
    whole.attr.size = sizeof whole;
    memcpy(whole.bytes + ATTR_CONFIG3_OFFSET, &config3, sizeof config3);
    return (int)syscall(SYS_perf_event_open, &whole, thread, cpu, leader_fd, flags | PERF_FLAG_FD_CLOEXEC);
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
    free(diagnosis->cause);
    free(diagnosis->cure);
}

static struct diagnosis diagnosis_of(const char *cause, const char *cure)
{
    return (struct diagnosis){text_copy(cause), text_copy(cure)};
}

struct diagnosis diagnose_reach(const struct permissions *permissions, enum reach reach)
{
    static const char *const what[] = {"whole CPUs", "the kernel", "anything"};
    bool forbids_all = permissions_forbid_all(permissions);
    /* With CAP_PERFMON, it is enough to leave the levels that forbid everything. */
    enum reach level = permissions->is_privileged ? REACH_USER_SPACE : reach;
    return (struct diagnosis){
        text_format("kernel.perf_event_paranoid is %d, which forbids this user to measure %s",
                    permissions->paranoia, what[forbids_all ? REACH_USER_SPACE : reach]),
        text_format("Run as root or with %s, or have root run: sysctl kernel.perf_event_paranoid=%d",
                    forbids_all ? "CAP_SYS_ADMIN" : "CAP_PERFMON", level),
    };
}

struct diagnosis diagnose_missing_pmu(void)
{
    if (is_virtual_machine())
        return diagnosis_of(
            "this virtual machine has no hardware counters",
            "Turn on the hypervisor's virtual PMU, or use software events such as cpu-clock.");
    return diagnosis_of("the kernel has found no hardware counters",
                        "Use software events such as cpu-clock.");
}

struct diagnosis diagnose_locked_memory(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    AUTO_FREE char *own = limit.rlim_cur == RLIM_INFINITY
                              ? text_copy("unlimited")
                              : text_format("%llu KiB", (u64)limit.rlim_cur / 1024);
    return (struct diagnosis){
        text_format("ring buffers may lock %lld KiB for each CPU (kernel.perf_event_mlock_kb) and then the "
                    "memlock limit (ulimit -l), which is %s",
                    kernel_setting("perf_event_mlock_kb", 0), own),
        text_copy("Raise either, with sysctl or ulimit -l, or ask for fewer pages with -m."),
    };
}

static bool belongs_to_another_user(pid_t thread)
{
    AUTO_FREE char *path = text_format("/proc/%d", thread);
    struct stat status;
    return thread > 0 && stat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct diagnosis diagnose_denial(const struct perf_event_attr *attr, pid_t thread)
{
    struct permissions permissions = permissions_read();
    enum reach reach = attr->exclude_kernel ? REACH_USER_SPACE : REACH_KERNEL;
    if (thread == -1)
        reach = REACH_ALL_CPUS;
    if (!permissions_allow(&permissions, reach))
        return diagnose_reach(&permissions, reach);
    if (!permissions.is_privileged && belongs_to_another_user(thread))
        return diagnosis_of("the thread belongs to another user", "Run as that user, or as root.");
    if (!permissions.is_privileged && attr->type == PERF_TYPE_TRACEPOINT)
        return diagnosis_of(
            "the fields of tracepoints are not open to this user",
            "Run as root or with CAP_PERFMON, or have root run: sysctl kernel.perf_event_paranoid=-1");
    if (permissions.has_seccomp_filter)
        return diagnosis_of(
            "a seccomp filter, as containers have, probably forbids perf_event_open",
            "Start the container with --cap-add PERFMON, or with a seccomp profile that allows the call.");
    return diagnosis_of("the kernel denies it, perhaps through lockdown or a security module",
                        permissions.is_privileged ? "See the kernel's log." : "Run as root.");
}

static bool is_on_core_pmu(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
           attr->type == PERF_TYPE_RAW;
}

bool refusal_means_unsupported(const struct perf_event_attr *attr, int errnum)
{
    return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO ||
           (errnum == EINVAL && is_on_core_pmu(attr));
}

static struct diagnosis diagnose_absence(const struct perf_event_attr *attr, int errnum)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    if (is_on_core_pmu(attr) && !pmus.core_count)
        return diagnose_missing_pmu();
    if (errnum != ENOENT && attr->precise_ip)
        return diagnosis_of("this machine does not support that level of precise sampling",
                            "Use fewer p modifiers, or :P for the highest level that it supports.");
    if (errnum != ENOENT && (attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
        return diagnosis_of("this machine has no branch stacks for it",
                            "Leave out -b and -j, or use a hardware event on a CPU that records branches.");
    if (errnum == EOPNOTSUPP && attr->sample_period)
        return diagnosis_of("it can be counted but not sampled here",
                            "Use it with stat, or as a member of a group with :S.");
    return diagnosis_of("this machine does not have it", "'cohort list' shows the events that it has.");
}

static struct diagnosis diagnose_invalid(const struct perf_event_attr *attr, pid_t thread)
{
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return diagnosis_of(
            "the CPU cannot watch that address in that way",
            "The address must be a multiple of the length, and x86 cannot watch reads alone: use :rw.");
    if (attr->type >= PERF_TYPE_MAX && attr->sample_period && attr->exclude_kernel)
        return diagnosis_of("its PMU will not sample it, or cannot exclude the kernel",
                            "Leave out the modifiers and run as root, or use it with stat.");
    if (attr->type >= PERF_TYPE_MAX && attr->sample_period)
        return diagnosis_of("its PMU will not sample it", "Use it with stat.");
    if (attr->type >= PERF_TYPE_MAX && (attr->exclude_kernel || attr->exclude_user))
        return diagnosis_of("its PMU may not tell user space from the kernel",
                            "Leave out the modifiers, and run as root.");
    if (attr->type >= PERF_TYPE_MAX && thread != -1)
        return diagnosis_of("its PMU refuses these terms, or counts only whole CPUs",
                            "Check the terms, or add -a.");
    return diagnosis_of("the kernel does not accept these settings",
                        "It may be too old for one of the options or modifiers.");
}

struct diagnosis diagnose_refusal(const struct perf_event_attr *attr, pid_t thread, int errnum)
{
    if (refusal_means_unsupported(attr, errnum))
        return diagnose_absence(attr, errnum);
    switch (errnum) {
    case EACCES:
    case EPERM:
        return diagnose_denial(attr, thread);
    case EINVAL:
        return diagnose_invalid(attr, thread);
    case ENOSYS:
        return diagnosis_of("this kernel or sandbox has no perf events",
                            "Use a kernel with CONFIG_PERF_EVENTS, outside any sandbox that hides it.");
    case ENODATA:
        return diagnosis_of("its PMU needs another event to lead its group",
                            "Put mem-loads-aux first in the group.");
    case ENOSPC:
        return diagnosis_of("the CPU has no more breakpoint registers",
                            "Watch fewer addresses at once; x86 has four.");
    case EBUSY:
        return diagnosis_of("another program has exclusive use of its PMU", "Stop the other profiler.");
    case EMFILE:
        return diagnosis_of("there are no file descriptors left", "Raise the limit with ulimit -n.");
    case ESRCH:
        return diagnosis_of("the thread has ended", NULL);
    case E2BIG:
        return diagnosis_of("the kernel is too old for these settings, or the group too large to read", NULL);
    default:
        return diagnosis_of(strerror(errnum), NULL);
    }
}

bool program_gains_privileges(const char *path)
{
    struct stat status;
    if (geteuid() == 0 || stat(path, &status) != 0)
        return false;
    bool changes_user = (status.st_mode & S_ISUID) && status.st_uid != geteuid();
    bool changes_group = (status.st_mode & S_ISGID) && status.st_gid != getegid();
    return changes_user || changes_group || getxattr(path, "security.capability", NULL, 0) > 0;
}
