#include "commands/process/workload.h"

#include "base/io/file.h"
#include "host/processes.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static int status_for_exec_error(int errnum)
{
    return errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static _Noreturn void wait_and_exec(char *const *command, const struct text_list *environment,
                                    const struct signals *signals, struct redirection redirection,
                                    int socket_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    char go;
    if (TEMP_FAILURE_RETRY(read(socket_fd, &go, 1)) != 1)
        _exit(EXIT_CANNOT_RUN);

    signals_restore(signals);
    FOR_EACH (assignment, environment)
        putenv(*assignment);
    if ((!redirection.input || dup2(redirection.input, STDIN_FILENO) >= 0) &&
        (!redirection.output || dup2(redirection.output, STDOUT_FILENO) >= 0) &&
        (!redirection.errors || dup2(redirection.errors, STDERR_FILENO) >= 0))
        execvp(command[0], command);
    int errnum = errno;
    send(socket_fd, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(status_for_exec_error(errnum));
}

/* The SIGTERM that our death brings would not reach a workload that is stopped. */
static void terminate_and_wake(void *context)
{
    const struct workload *workload = context;
    kill(workload->pid, SIGTERM);
    kill(workload->pid, SIGCONT);
}

struct error *workload_init(struct workload *workload, char *const *command,
                            const struct text_list *environment, const struct signals *signals,
                            struct redirection redirection)
{
    *workload = (struct workload){0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot prepare to run '%s'", command[0]);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];

    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "cannot start a process for '%s'", command[0]);
    if (pid == 0) {
        close(ours);
        wait_and_exec(command, environment, signals, redirection, theirs);
    }
    *workload = (struct workload){.pid = pid, .name = command[0], .held = true, .socket_fd = take_fd(&ours)};
    workload->termination = (struct undo){.run = terminate_and_wake, .context = workload};
    undo_add(&workload->termination);
    return NULL;
}

static bool collect(struct workload *workload, int flags)
{
    int status;
    if (!workload->ended &&
        TEMP_FAILURE_RETRY(wait4(workload->pid, &status, flags, &workload->usage)) == workload->pid) {
        undo_remove(&workload->termination);
        workload->ended = true;
        workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        workload->exit_status = workload->signal ? EXIT_SIGNAL_BASE + workload->signal : WEXITSTATUS(status);
    }
    return workload->ended;
}

struct error *workload_release(struct workload *workload)
{
    AUTO_CLOSE int socket_fd = workload->socket_fd;
    workload->held = false;
    /* If it has been killed meanwhile, both calls come to nothing and its status tells the story. */
    send(socket_fd, "", 1, MSG_NOSIGNAL);
    int errnum;
    if (TEMP_FAILURE_RETRY(read(socket_fd, &errnum, sizeof errnum)) != sizeof errnum)
        return NULL;
    collect(workload, 0);
    return error_as(ERROR_CANNOT_RUN, error_from_errno(errnum, "cannot run '%s'", workload->name));
}

/* A stop under ptrace looks like news of the child too, and is left for the tracer. */
bool workload_reap(struct workload *workload)
{
    siginfo_t news = {0};
    if (!workload->ended)
        waitid(P_PID, (id_t)workload->pid, &news, WEXITED | WNOHANG | WNOWAIT);
    return news.si_pid && news.si_code != CLD_TRAPPED ? collect(workload, WNOHANG) : workload->ended;
}

void workload_signal(const struct workload *workload, int signal)
{
    if (workload->ended)
        return;
    /* All are found before any is signalled, because the children of the dead are no longer ours to find. */
    SCOPED(id_list) family = {0};
    vector_push(&family, (u32)workload->pid);
    process_list_add_descendants(&family);
    FOR_EACH (pid, &family) {
        kill((pid_t)*pid, signal);
        kill((pid_t)*pid, SIGCONT);
    }
}

void workload_deinit(struct workload *workload)
{
    if (workload->held)
        close(workload->socket_fd);
    if (workload->pid) {
        workload_signal(workload, SIGKILL);
        collect(workload, 0);
        undo_remove(&workload->termination);
    }
    *workload = (struct workload){0};
}
