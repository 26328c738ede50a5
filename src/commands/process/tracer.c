#include "commands/process/tracer.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "host/permissions.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

static long trace(enum __ptrace_request request, pid_t tid, unsigned long data)
{
    return ptrace(request, tid, NULL, (void *)data);
}

struct error *tracer_init(struct tracer *tracer, pid_t workload, struct tracer_listener listener)
{
    *tracer = (struct tracer){.listener = listener, .workload = workload};
    unsigned long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                            PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (trace(PTRACE_SEIZE, workload, options) != 0)
        return error_from_errno(errno, "ptrace");
    id_map_set(&tracer->pid_of_tid, 0, (u64)workload, (u32)workload);
    return NULL;
}

static u32 process_of(struct tracer *tracer, pid_t tid)
{
    u32 known = id_map_find(&tracer->pid_of_tid, 0, (u64)tid);
    if (known != NO_ID)
        return known;
    AUTO_FREE char *status = file_read_value("/proc/%d/status", tid);
    const char *line = status ? strstr(status, "\nTgid:") : NULL;
    u32 pid = line ? (u32)strtoul(line + strlen("\nTgid:"), NULL, 10) : (u32)tid;
    id_map_set(&tracer->pid_of_tid, 0, (u64)tid, pid);
    return pid;
}

static void forget(struct tracer *tracer, pid_t tid)
{
    id_map_remove(&tracer->pid_of_tid, 0, (u64)tid);
    id_map_remove(&tracer->maps_code, 0, (u64)tid);
}

/* Traced, such a program would not get its privileges. */
static bool is_set_id_program(pid_t tid, u64 path_address)
{
    char path[PATH_MAX] = {0};
    AUTO_FREE char *memory = text_format("/proc/%d/mem", tid);
    AUTO_CLOSE int fd = open(memory, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || pread(fd, path, sizeof path - 1, (off_t)path_address) <= 0)
        return false;
    AUTO_FREE char *seen = text_format("/proc/%d/%s/%s", tid, path[0] == '/' ? "root" : "cwd", path);
    return program_gains_privileges(seen);
}

enum turn { GOES_ON, HAS_MAPPED_CODE, MUST_BE_FREE };

static enum turn take_system_call(struct tracer *tracer, pid_t tid)
{
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, (void *)sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY) {
        bool has_mapped = id_map_find(&tracer->maps_code, 0, (u64)tid) != NO_ID;
        id_map_remove(&tracer->maps_code, 0, (u64)tid);
        return has_mapped ? HAS_MAPPED_CODE : GOES_ON;
    }
    u64 number = call.entry.nr;
    if ((number == SYS_mmap || number == SYS_mprotect) && (call.entry.args[2] & PROT_EXEC))
        id_map_set(&tracer->maps_code, 0, (u64)tid, 0);
    if (number == SYS_ptrace && call.entry.args[0] == PTRACE_TRACEME)
        return MUST_BE_FREE;
    return number == SYS_execve && is_set_id_program(tid, call.entry.args[0]) ? MUST_BE_FREE : GOES_ON;
}

/* The signal that is on its way to the thread at this stop; or 0. */
static unsigned long pending_signal(int status)
{
    bool is_delivery = status >> 16 == 0 && WSTOPSIG(status) != SYSCALL_STOP;
    return is_delivery ? (unsigned long)WSTOPSIG(status) : 0;
}

static void let_go(struct tracer *tracer, pid_t tid, int status)
{
    trace(PTRACE_DETACH, tid, pending_signal(status));
    forget(tracer, tid);
}

static struct error *take_stop(struct tracer *tracer, pid_t tid, int status)
{
    const struct tracer_listener *listener = &tracer->listener;
    u32 pid = process_of(tracer, tid);
    int event = status >> 16;
    enum turn turn = event == PTRACE_EVENT_EXEC ? HAS_MAPPED_CODE : GOES_ON;
    if (WSTOPSIG(status) == SYSCALL_STOP)
        turn = take_system_call(tracer, tid);
    struct error *error = turn == HAS_MAPPED_CODE ? listener->take_new_code(listener->context) : NULL;

    bool is_stopped_by_job_control = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    if (error || turn == MUST_BE_FREE || !listener->awaits(listener->context, pid))
        let_go(tracer, tid, status);
    else if (is_stopped_by_job_control)
        trace(PTRACE_LISTEN, tid, 0);
    else
        trace(PTRACE_SYSCALL, tid, pending_signal(status));
    return error;
}

/* The next thread that has stopped, or 0. The end of the workload is left for the run to collect. */
static pid_t next_stop(struct tracer *tracer, int *status)
{
    for (;;) {
        siginfo_t next = {0};
        waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | __WALL);
        pid_t tid = next.si_pid;
        if (!tid || (tid == tracer->workload && next.si_code != CLD_TRAPPED))
            return 0;
        if (waitpid(tid, status, WNOHANG | __WALL) == tid && WIFSTOPPED(*status))
            return tid;
        forget(tracer, tid);
    }
}

struct error *tracer_serve(struct tracer *tracer, bool *has_more)
{
    enum { MOST_STOPS = 64 };
    *has_more = false;
    for (int stops = 0; tracer->workload && stops < MOST_STOPS; stops++) {
        int status;
        pid_t tid = next_stop(tracer, &status);
        *has_more = tid != 0;
        if (!tid)
            break;
        TRY(take_stop(tracer, tid, status));
    }
    return NULL;
}

/* A thread must stop to be let go. One that cannot is freed by the kernel when cohort ends. */
void tracer_deinit(struct tracer *tracer)
{
    enum { PAUSE_US = 1000 };
    AUTO_VECTOR(pid_t) tids = {0};
    FOR_EACH_SLOT (slot, &tracer->pid_of_tid)
        vector_push(&tids, (pid_t)slot->key);
    FOR_EACH (tid, &tids)
        if (trace(PTRACE_INTERRUPT, *tid, 0) != 0)
            forget(tracer, *tid);
    u64 deadline = monotonic_ns() + 200 * NS_PER_MS;
    while (tracer->workload && monotonic_ns() < deadline) {
        int status;
        pid_t tid = next_stop(tracer, &status);
        if (tid)
            let_go(tracer, tid, status);
        else if (tracer->pid_of_tid.count)
            usleep(PAUSE_US);
        else
            break;
    }
    id_map_deinit(&tracer->pid_of_tid);
    id_map_deinit(&tracer->maps_code);
    *tracer = (struct tracer){0};
}
