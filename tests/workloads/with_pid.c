/* with_pid PID COMMAND...: runs the command as the process of that number, and waits for it. Writing to
 * ns_last_pid would not do: a thread that the profiler starts could take the number first. */
#include "work.h"

#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pid_t pid = (pid_t)number(argv[1]);
    struct clone_args arguments = {.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    long child = syscall(SYS_clone3, &arguments, sizeof arguments);
    if (child == 0)
        execvp(argv[2], argv + 2);
    int status = 0;
    if (child <= 0 || waitpid(pid, &status, 0) < 0) {
        perror("with_pid");
        return 1;
    }
    return status != 0;
}
