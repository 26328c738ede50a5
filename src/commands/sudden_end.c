#include "commands/sudden_end.h"

#include "base/file.h"
#include "base/undo.h"
#include "capture/workload.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int failure_status = EXIT_FAILURE;

void sudden_end_set_status(int status)
{
    failure_status = status;
}

/* Any other thread that comes here waits in undo_run_all, so the message is given once. */
static _Noreturn void end_without_memory(void)
{
    static const char message[] = "cohort: error: out of memory\n";
    undo_run_all();
    __attribute__((unused)) int errnum = file_write_all(STDERR_FILENO, message, sizeof message - 1);
    _exit(failure_status);
}

/* libdw's hash tables do not survive a failed malloc: they write through its NULL, or fail an assertion. */
static bool follows_failed_allocation(const siginfo_t *cause)
{
    enum { FIRST_ADDRESS_IN_USE = 1 << 16 };
    if (errno != ENOMEM)
        return false;
    if (cause->si_signo == SIGSEGV)
        return cause->si_code == SEGV_MAPERR && (uintptr_t)cause->si_addr < FIRST_ADDRESS_IN_USE;
    return cause->si_signo == SIGABRT && cause->si_code == SI_TKILL && cause->si_pid == getpid();
}

static void end_by_signal(int number, siginfo_t *cause, void *context)
{
    if (follows_failed_allocation(cause))
        end_without_memory();
    undo_run_all();
    sigset_t only_this;
    sigemptyset(&only_this);
    sigaddset(&only_this, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only_this, NULL);
    raise(number);
    /* The first process of a container outlives its own signal. */
    _exit(EXIT_SIGNAL_BASE + number);
}

static void take_no_notice(int number, siginfo_t *cause, void *context)
{
}

/* A workload would inherit SIG_IGN, but exec turns a handler back into the default. */
static void handle_if_default(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction earlier;
    if (sigaction(number, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO},
                  NULL);
}

static bool ends_process_by_default(int number)
{
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (number == harmless[i])
            return false;
    return true;
}

void sudden_end_prepare(void)
{
    memory_on_exhaustion(end_without_memory);
    /* A write past the limit on file size then fails like any other. */
    handle_if_default(SIGXFSZ, take_no_notice);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (ends_process_by_default(number))
            handle_if_default(number, end_by_signal);
}
