#include "commands/process/sudden_end.h"

#include "base/io/file.h"
#include "base/io/mapped_file.h"
#include "base/undo.h"
#include "commands/process/workload.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_int failure_status = EXIT_FAILURE;

void sudden_end_set_status(int status)
{
    failure_status = status;
}

static void say(const char *text)
{
    __attribute__((unused)) int errnum = file_write_all(STDERR_FILENO, text, strlen(text));
}

static _Noreturn void end_error_with(enum error_code code)
{
    say(" [");
    say(error_code_name(code));
    say("]\n");
    _exit(failure_status);
}

/* Any other thread that comes here waits in undo_run_all, so the message is given once. */
static _Noreturn void end_without_memory(void)
{
    undo_run_all();
    say("cohort: error: out of memory");
    end_error_with(ERROR_OUT_OF_MEMORY);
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

/* What handled them before: end_by_signal, or a sanitizer. */
static struct sigaction earlier_bus_action;
static struct sigaction earlier_segv_action;

/* Bytes that change after they were checked can lead any reader astray. The change is then the cause. */
static void take_fault(int number, siginfo_t *info, void *context)
{
    int errnum = errno;
    bool is_absorbed =
        number == SIGBUS && info->si_code == BUS_ADRERR && mapped_files_absorb_fault(info->si_addr);
    errno = errnum;
    if (is_absorbed)
        return;
    bool is_from_kernel = info->si_code > 0;
    const char *changed = is_from_kernel ? mapped_files_find_changed() : NULL;
    if (changed) {
        undo_run_all();
        say("cohort: error: ");
        for (const char *next = changed; *next; next++)
            say((char[]){(u8)*next < ' ' ? '?' : *next, '\0'});
        say(" changed while it was being read");
        end_error_with(ERROR_FILE_CHANGED);
    }
    /* A fault comes again by itself. */
    sigaction(number, number == SIGBUS ? &earlier_bus_action : &earlier_segv_action, NULL);
    if (!is_from_kernel)
        raise(number);
    errno = errnum;
}

static void survive_changing_files(void)
{
    struct sigaction action = {.sa_sigaction = take_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    sigaction(SIGBUS, &action, &earlier_bus_action);
    sigaction(SIGSEGV, &action, &earlier_segv_action);
}

static void take_no_notice(int number, siginfo_t *cause, void *context)
{
}

/* A workload would inherit SIG_IGN, but exec turns a handler back into the default. */
static void handle_if_default(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction earlier;
    if (sigaction(number, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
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
    survive_changing_files();
}
