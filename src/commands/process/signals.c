#include "commands/process/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

/* The signal mask belongs to the process, and so does the knowledge of who has changed it. */
static struct signals *outermost;

static bool is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct error *signals_init(struct signals *signals)
{
    if (outermost) {
        *signals = *outermost;
        return NULL;
    }
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGPIPE);
    sigaddset(&taken, SIGXFSZ);
    sigaddset(&taken, SIGUSR2);
    /* A blocked signal arrives even if it is ignored, which would defeat nohup. */
    if (!is_ignored(SIGHUP))
        sigaddset(&taken, SIGHUP);

    *signals = (struct signals){.fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (signals->fd < 0)
        return error_from_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &taken, &signals->original_mask);
    /* Where SIGCHLD is ignored, the kernel throws the workload's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->original_child_action);
    outermost = signals;
    return NULL;
}

struct stop_request signals_take(const struct signals *signals)
{
    struct stop_request request = {0};
    struct signalfd_siginfo info;
    while (read(signals->fd, &info, sizeof info) == sizeof info) {
        request.has_sigusr2 |= info.ssi_signo == SIGUSR2;
        if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM || info.ssi_signo == SIGHUP) {
            request.signal = (int)info.ssi_signo;
            request.from_terminal = info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
        }
    }
    if (request.signal)
        outermost->last_stop = request.signal;
    return request;
}

int signals_stop_so_far(const struct signals *signals)
{
    signals_take(signals);
    return outermost->last_stop;
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

void signals_deinit(struct signals *signals)
{
    if (signals != outermost) {
        *signals = (struct signals){0};
        return;
    }
    /* What is still pending would strike as soon as it is unblocked. */
    signals_take(signals);
    signals_restore(signals);
    close(signals->fd);
    outermost = NULL;
    *signals = (struct signals){0};
}
