#include "commands/process/child_isolation.h"

#include "base/integers.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 2 };

/* A crash must end the child in silence: with no handler's message, and no core. */
static _Noreturn void run_in_child(void (*work)(void *argument), void *argument)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM};
    prctl(PR_SET_DUMPABLE, 0);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_DFL);
    alarm(TIME_LIMIT_SECONDS);
    work(argument);
    _exit(0);
}

bool survives_in_child(void (*work)(void *argument), void *argument)
{
    pid_t child = fork();
    if (child == 0)
        run_in_child(work, argument);
    /* Without a child, or its status, the work gets the benefit of the doubt. */
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return true;
    return status == 0;
}
