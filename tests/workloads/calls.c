/* calls MODE [ARGUMENT...]: spends its time at the end of a stack that is known. Each mode is a function
 * below. */
#include "work.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("")

static char **arguments;

NOINLINE static void inner(long milliseconds)
{
    spin_for(milliseconds);
}

NOINLINE static void outer(long milliseconds)
{
    inner(milliseconds);
    STAY();
}

NOINLINE static void nested(void)
{
    outer(arguments[0] ? number(arguments[0]) : 100);
    STAY();
}

NOINLINE static void descend(long depth)
{
    if (depth)
        descend(depth - 1);
    else
        inner(100);
    STAY();
}

NOINLINE static void recursion(void)
{
    descend(number(arguments[0]));
    STAY();
}

NOINLINE static void clock_loop(void)
{
    struct timespec now;
    for (long end = cpu_milliseconds() + 100; cpu_milliseconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

NOINLINE static void plt_loop(void)
{
    for (int i = 0; i < 10000; i++)
        __asm__ volatile("" : : "r"(pthread_getspecific(0)) : "memory");
}

static void handler(int signal)
{
    outer(100);
    STAY();
}

NOINLINE static void in_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    STAY();
}

NOINLINE static void big_frame(void)
{
    volatile char array[32 << 10];
    for (size_t i = 0; i < sizeof array; i++)
        array[i] = 100;
    outer(array[0]);
    STAY();
}

NOINLINE static void nap(long milliseconds)
{
    usleep((useconds_t)(milliseconds * 1000));
    STAY();
}

NOINLINE static void spin_and_sleep(void)
{
    outer(number(arguments[0]));
    nap(number(arguments[1]));
    STAY();
}

static void *named_thread(void *name)
{
    pthread_setname_np(pthread_self(), name);
    outer(40);
    return NULL;
}

/* The first thread ends before those that it has started. */
NOINLINE static void threads(void)
{
    pthread_t thread;
    for (char **name = arguments; *name; name++)
        pthread_create(&thread, NULL, named_thread, *name);
    pthread_exit(NULL);
}

NOINLINE static void fork_then_exec(void)
{
    if (fork() == 0) {
        outer(100);
        execvp(arguments[0], arguments);
    }
    wait(NULL);
}

/* Each library is likely to get the addresses of the one before. One named "doomed..." is unlinked while in
 * use. */
NOINLINE static void libraries(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*work)(void) = library ? dlsym(library, "work") : NULL;
        if (!work)
            exit(1);
        work();
        if (strstr(*path, "doomed") && unlink(*path) == 0)
            work();
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"nested", nested},        {"recursion", recursion}, {"clock", clock_loop},
                 {"plt", plt_loop},         {"signal", in_signal},    {"big", big_frame},
                 {"sleep", spin_and_sleep}, {"threads", threads},     {"fork", fork_then_exec},
                 {"libraries", libraries}};
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
