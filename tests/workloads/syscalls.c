/* Makes system calls that are known exactly.
 *
 *     syscalls count N [THREADS]   each thread makes N getppid, and for each tenth a dup that fails;
 *                                  then it prints the seconds that this took
 *     syscalls known               one call for each kind of argument
 *     syscalls nested              a child makes a call while its parent is in one
 *     syscalls exec PROGRAM        runs it by execveat
 */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { MOST_THREADS = 16, NO_SUCH_CALL = 1000 };

static void *make_calls(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        syscall(SYS_getppid);
        if (i % 10 == 0)
            syscall(SYS_dup, -1);
    }
    return NULL;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int count_calls(long count, long thread_count)
{
    pthread_t threads[MOST_THREADS];
    if (thread_count > MOST_THREADS)
        return 2;
    double start = seconds();
    for (long i = 1; i < thread_count; i++)
        pthread_create(&threads[i], NULL, make_calls, &count);
    make_calls(&count);
    for (long i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", seconds() - start);
    return 0;
}

static void ignore(int signal)
{
}

static int make_known_calls(void)
{
    syscall(SYS_openat, AT_FDCWD, "no/\"such\"\n\033file", O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
    syscall(SYS_unlinkat, 77, (const char *)8, AT_REMOVEDIR);
    syscall(SYS_lseek, 77, -5L, SEEK_END);
    syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | 0x100, 0);
    syscall(NO_SUCH_CALL, 1L, 0L, 0xabcL, 0L, 0L, 0L);
    signal(SIGUSR1, ignore);
    kill(getpid(), SIGUSR1);
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000000}, NULL);
    return 3;
}

static int nest_calls(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): the parent is to stay in its call. */
    if (vfork() == 0)
        _exit(7);
    wait(NULL);
    return 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "count") == 0 && argc > 2)
        return count_calls(number(argv[2]), argc > 3 ? number(argv[3]) : 1);
    if (strcmp(mode, "known") == 0)
        return make_known_calls();
    if (strcmp(mode, "nested") == 0)
        return nest_calls();
    if (strcmp(mode, "exec") == 0 && argc > 2)
        syscall(SYS_execveat, AT_FDCWD, argv[2], argv + 2, environ, 0);
    return 2;
}
