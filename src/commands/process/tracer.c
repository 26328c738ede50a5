#include "commands/process/tracer.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "host/permissions.h"
#include "host/system.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { SYSCALL_STOP = SIGTRAP | 0x80, PAUSE_US = 1000, PATIENCE_MS = 200 };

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
    AUTO_FREE char *status = text_format("/proc/%d/status", tid);
    AUTO_FREE char *group = proc_field(status, "Tgid");
    u32 pid = group ? (u32)strtoul(group, NULL, 10) : (u32)tid;
    id_map_set(&tracer->pid_of_tid, 0, (u64)tid, pid);
    return pid;
}

static void forget(struct tracer *tracer, pid_t tid)
{
    id_map_remove(&tracer->pid_of_tid, 0, (u64)tid);
    id_map_remove(&tracer->call_of_tid, 0, (u64)tid);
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

/* A traced thread is woken even by a signal that it ignores, and these then fail with EINTR: see signal(7).
 */
static bool is_never_restarted(u32 call)
{
    static const u32 calls[] = {
#ifdef SYS_epoll_wait
        SYS_epoll_wait,
#endif
        SYS_epoll_pwait,  SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,    SYS_semtimedop,
        SYS_io_getevents, SYS_accept,       SYS_accept4,         SYS_recvfrom, SYS_recvmsg,
        SYS_recvmmsg,     SYS_sendto,       SYS_sendmsg};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* With this result the kernel makes the call again, unless a handler runs: then the program gets EINTR. */
static void restart_unless_handled(pid_t tid)
{
    enum { RESTART_NO_HANDLER = 514 };
    struct user_regs_struct registers;
    struct iovec place = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &place) != 0 || place.iov_len != sizeof registers)
        return;
#ifdef __aarch64__
    registers.regs[0] = (u64)-RESTART_NO_HANDLER;
#else
    registers.rax = (u64)-RESTART_NO_HANDLER;
#endif
    ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &place);
}

static enum turn take_exit_of_call(struct tracer *tracer, pid_t tid, i64 result)
{
    u32 call = id_map_find(&tracer->call_of_tid, 0, (u64)tid);
    id_map_remove(&tracer->call_of_tid, 0, (u64)tid);
    if (result == -EINTR && is_never_restarted(call))
        restart_unless_handled(tid);
    return call == SYS_mmap || call == SYS_mprotect ? HAS_MAPPED_CODE : GOES_ON;
}

static void free_thread(struct tracer *tracer, pid_t tid);

static void free_other_threads(struct tracer *tracer, pid_t tid)
{
    u32 pid = process_of(tracer, tid);
    AUTO_VECTOR(pid_t) others = {0};
    FOR_EACH_SLOT (slot, &tracer->pid_of_tid)
        if ((pid_t)slot->key != tid && id_map_find(&tracer->pid_of_tid, 0, slot->key) == pid)
            vector_push(&others, (pid_t)slot->key);
    FOR_EACH (other, &others)
        free_thread(tracer, *other);
}

static enum turn take_system_call(struct tracer *tracer, pid_t tid)
{
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, (void *)sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
        return take_exit_of_call(tracer, tid, call.exit.rval);
    u32 number = (u32)call.entry.nr;
    u64 first = call.entry.args[0];
    bool maps_code = (number == SYS_mmap || number == SYS_mprotect) && (call.entry.args[2] & PROT_EXEC);
    if (maps_code || is_never_restarted(number))
        id_map_set(&tracer->call_of_tid, 0, (u64)tid, number);
    /* A thread can have only one tracer. Debuggers want that place. LeakSanitizer attaches from a child that
     * cannot be traced, but says so first. */
    if (number == SYS_ptrace && (first == PTRACE_ATTACH || first == PTRACE_SEIZE) &&
        (pid_t)call.entry.args[1] != tid)
        free_thread(tracer, (pid_t)call.entry.args[1]);
    if (number == SYS_prctl && first == PR_SET_PTRACER) {
        free_other_threads(tracer, tid);
        return MUST_BE_FREE;
    }
    if (number == SYS_ptrace && first == PTRACE_TRACEME)
        return MUST_BE_FREE;
    return number == SYS_execve && is_set_id_program(tid, first) ? MUST_BE_FREE : GOES_ON;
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

/* Lets go of a thread that may be running. */
static void free_thread(struct tracer *tracer, pid_t tid)
{
    if (trace(PTRACE_INTERRUPT, tid, 0) != 0)
        return;
    for (u64 deadline = monotonic_ns() + PATIENCE_MS * NS_PER_MS; monotonic_ns() < deadline;
         usleep(PAUSE_US)) {
        siginfo_t stop = {0};
        if (waitid(P_PID, (id_t)tid, &stop, WSTOPPED | WNOHANG | __WALL) != 0)
            return;
        if (!stop.si_pid)
            continue;
        if (stop.si_status == SYSCALL_STOP)
            take_system_call(tracer, tid);
        let_go(tracer, tid, W_STOPCODE(stop.si_status));
        return;
    }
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
    AUTO_VECTOR(pid_t) tids = {0};
    FOR_EACH_SLOT (slot, &tracer->pid_of_tid)
        vector_push(&tids, (pid_t)slot->key);
    FOR_EACH (tid, &tids)
        if (trace(PTRACE_INTERRUPT, *tid, 0) != 0)
            forget(tracer, *tid);
    u64 deadline = monotonic_ns() + PATIENCE_MS * NS_PER_MS;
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
    id_map_deinit(&tracer->call_of_tid);
    *tracer = (struct tracer){0};
}
