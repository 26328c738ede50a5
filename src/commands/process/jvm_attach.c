#include "commands/process/jvm_attach.h"

#include "base/clock.h"
#include "capture/target.h"
#include "host/processes.h"
#include "host/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum { PATIENCE_IN_SECONDS = 5 };

static bool proc_file_has(u32 pid, const char *name, const char *text)
{
    AUTO_FREE char *path = text_format("/proc/%u/%s", pid, name);
    AUTO_FREE char *bytes = NULL;
    size_t size;
    return succeeded(file_read(path, &bytes, &size)) && memmem(bytes, size, text, strlen(text));
}

static bool has_signal_thread(u32 pid)
{
    SCOPED(thread_list) threads = {0};
    process_list_threads(pid, &threads);
    FOR_EACH (thread, &threads) {
        AUTO_FREE char *name = file_read_value("/proc/%u/task/%d/comm", pid, thread->tid);
        if (name && text_after(name, "Signal Dispatch"))
            return true;
    }
    return false;
}

/* SIGQUIT ends a process that does not catch it, and makes a JVM that may not be attached to print its
 * threads. */
static struct error *check_may_be_woken(u32 pid)
{
    static const char *const refusal = "-XX:+DisableAttachMechanism";
    if (proc_file_has(pid, "cmdline", refusal) || proc_file_has(pid, "environ", refusal))
        return error_new(ERROR_SYSTEM, "it runs with %s", refusal);
    AUTO_FREE char *status = text_format("/proc/%u/status", pid);
    AUTO_FREE char *caught = proc_field(status, "SigCgt");
    if (!caught || !(strtoull(caught, NULL, 16) & BIT(SIGQUIT - 1)) || !has_signal_thread(pid))
        return error_new(ERROR_SYSTEM, "it does not catch the signal that would make it listen");
    return NULL;
}

struct jvm {
    u32 pid;
    u32 inner_pid;
    int process_fd; /* so that no signal goes to a later process with that pid */
    int folder_fd;  /* its /tmp */
};

/* -1 unless it is the JVM itself that listens there. */
static int connect_to(const struct jvm *jvm)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%u", jvm->folder_fd,
             jvm->inner_pid);
    struct stat status;
    if (lstat(address.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return -1;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE_IN_SECONDS};
    struct ucred peer = {0};
    bool is_connected = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                        connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
                        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    return is_connected && (u32)peer.pid == jvm->pid ? take_fd(&fd) : -1;
}

/* A descriptor cannot come to mean another process, as a pid can. But kernels before 5.3 have none. */
static bool send_sigquit(const struct jvm *jvm)
{
    if (jvm->process_fd < 0)
        return proc_file_has(jvm->pid, "maps", "/libjvm.so") && kill((pid_t)jvm->pid, SIGQUIT) == 0;
    return syscall(SYS_pidfd_send_signal, jvm->process_fd, SIGQUIT, NULL, 0) == 0;
}

static struct error *signal_and_connect(const struct jvm *jvm, int *fd)
{
    if (!send_sigquit(jvm))
        return error_from_errno(errno, "cannot signal it");
    u64 deadline = monotonic_ns() + PATIENCE_IN_SECONDS * NS_PER_SECOND;
    while (*fd < 0 && monotonic_ns() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = 10 * NS_PER_MS}, NULL);
        *fd = connect_to(jvm);
    }
    return *fd < 0 ? error_new(ERROR_SYSTEM, "it did not listen within %d seconds", PATIENCE_IN_SECONDS)
                   : NULL;
}

/* A JVM starts to listen if it finds this file when it gets SIGQUIT. */
static struct error *wake_and_connect(const struct jvm *jvm, int *fd)
{
    TRY(check_may_be_woken(jvm->pid));
    AUTO_FREE char *name = text_format(".attach_pid%u", jvm->inner_pid);
    AUTO_CLOSE int file = openat(jvm->folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_from_errno(errno, "cannot create /tmp/%s", name);
    struct error *error = signal_and_connect(jvm, fd);
    unlinkat(jvm->folder_fd, name, 0);
    return error;
}

/* A request is the protocol's version, a command and three arguments. An answer starts with a line of status.
 */
static struct error *ask_for_map(int fd)
{
    static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
    if (send(fd, request, sizeof request, MSG_NOSIGNAL) != sizeof request)
        return error_from_errno(errno, "cannot send the request");
    char answer[256] = {0};
    if (recv(fd, answer, sizeof answer - 1, MSG_WAITALL) <= 0)
        return error_new(ERROR_SYSTEM, "it did not answer within %d seconds", PATIENCE_IN_SECONDS);
    if (!text_after(answer, "0\n"))
        return error_new(ERROR_SYSTEM, "it refused, as a JVM before 17 does");
    return NULL;
}

struct error *jvm_write_perf_map(u32 pid)
{
    AUTO_CLOSE int process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (!proc_file_has(pid, "maps", "/libjvm.so"))
        return NULL;
    AUTO_FREE char *folder = text_format("/proc/%u/root/tmp", pid);
    AUTO_CLOSE int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return error_from_errno(errno, "cannot open %s", folder);
    struct jvm jvm = {pid, process_inner_pid(pid), process_fd, folder_fd};
    AUTO_CLOSE int fd = connect_to(&jvm);
    if (fd < 0)
        TRY(wake_and_connect(&jvm, &fd));
    return ask_for_map(fd);
}
