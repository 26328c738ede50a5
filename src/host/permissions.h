/* What this process may measure, and the words for why not and what to do. Errors and doctor share them. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct permissions {
    bool has_perf_events;  /* the kernel was built with them */
    int paranoia;          /* kernel.perf_event_paranoid */
    bool is_privileged;    /* CAP_PERFMON or CAP_SYS_ADMIN, in the first user namespace */
    bool is_administrator; /* CAP_SYS_ADMIN, there */
    bool can_lock_memory;  /* CAP_IPC_LOCK */
    bool has_seccomp_filter;
};

struct permissions permissions_read(void);

/* What a measurement reaches. Each value is the highest perf_event_paranoid that allows it to everyone. */
enum reach { REACH_ALL_CPUS, REACH_KERNEL, REACH_USER_SPACE };

/* Debian's and Ubuntu's kernels have levels above 2, which CAP_PERFMON does not lift. */
static inline bool permissions_forbid_all(const struct permissions *permissions)
{
    return permissions->paranoia > REACH_USER_SPACE && !permissions->is_administrator;
}

static inline bool permissions_allow(const struct permissions *permissions, enum reach reach)
{
    return !permissions_forbid_all(permissions) &&
           (permissions->is_privileged || permissions->paranoia <= (int)reach);
}

/* Where config3 lies in an attr, and where an attr that has it ends. Older headers do not say. */
enum { ATTR_CONFIG3_OFFSET = 128, ATTR_SIZE_WITH_CONFIG3 = 136 };

/* The system call, close-on-exec. Returns the descriptor, or -1 with errno set. */
int perf_event_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                    unsigned long flags);

/* Both texts are owned. */
struct diagnosis {
    char *cause; /* a clause in lower case */
    char *cure;  /* whole sentences, or NULL */
};

void diagnosis_deinit(struct diagnosis *diagnosis);

/* Why the kernel answered perf_event_open with that errno. `thread` is -1 for everything on a CPU. */
struct diagnosis diagnose_refusal(const struct perf_event_attr *attr, pid_t thread, int errnum);

struct diagnosis diagnose_reach(const struct permissions *permissions, enum reach reach);
struct diagnosis diagnose_missing_pmu(void);

/* The two limits on the memory of ring buffers. */
struct diagnosis diagnose_locked_memory(void);

/* Whether that errno from perf_event_open means that the machine lacks the event. */
bool refusal_means_unsupported(const struct perf_event_attr *attr, int errnum);

/* Whether it is set-uid or set-gid to someone else, or has capabilities. */
bool program_gains_privileges(const char *path);
