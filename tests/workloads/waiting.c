/* waiting MODE MILLISECONDS: a program that waits in a known way for that long. */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 5, POOL_SIZE = 6 };

static long milliseconds;
pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

NOINLINE static void doze(long length)
{
    nanosleep(&(struct timespec){length / 1000, length % 1000 * 1000000}, NULL);
    __asm__ volatile("");
}

NOINLINE static void *hold_lock(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&contended);
        pthread_barrier_wait(&is_held);
        doze(milliseconds / ROUNDS);
        pthread_mutex_unlock(&contended);
        pthread_barrier_wait(&is_held);
    }
    return NULL;
}

NOINLINE static void want_lock(void)
{
    pthread_t holder;
    pthread_barrier_init(&is_held, NULL, 2);
    pthread_create(&holder, NULL, hold_lock, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_barrier_wait(&is_held);
        pthread_mutex_lock(&contended);
        pthread_mutex_unlock(&contended);
        pthread_barrier_wait(&is_held);
    }
    pthread_join(holder, NULL);
}

static void *wait_for_work(void *unused)
{
    static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
    prctl(PR_SET_NAME, "pool");
    pthread_mutex_lock(&queue);
    while (milliseconds)
        pthread_cond_wait(&has_work, &queue);
    return NULL;
}

NOINLINE static void read_pipe(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends) != 0)
        exit(1);
    if (fork() == 0) {
        doze(milliseconds);
        _exit(write(ends[1], &byte, 1) != 1);
    }
    if (read(ends[0], &byte, 1) != 1)
        exit(1);
    wait(NULL);
}

/* One place in the program, which blocks at two in the kernel. */
NOINLINE static void read_pipe_and_socket(void)
{
    int ends[2][2];
    char byte = 0;
    if (pipe(ends[0]) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends[1]) != 0)
        exit(1);
    bool is_child = fork() == 0;
    for (volatile int i = 0; i < 2; i++) {
        if (is_child)
            doze(milliseconds);
        if ((is_child ? write(ends[i][1], &byte, 1) : read(ends[i][0], &byte, 1)) != 1)
            exit(1);
    }
}

/* MILLISECONDS is then the number of round trips, each of which is two switches on one CPU. */
static void ping_pong(void)
{
    int there[2];
    int back[2];
    char byte = 0;
    if (pipe(there) != 0 || pipe(back) != 0)
        exit(1);
    bool is_child = fork() == 0;
    for (long i = 0; i < milliseconds; i++)
        if (write(is_child ? back[1] : there[1], &byte, 1) != 1 ||
            read(is_child ? there[0] : back[0], &byte, 1) != 1)
            exit(1);
    wait(NULL);
}

static int doze_in_child(void *unused)
{
    doze(milliseconds);
    return 0;
}

static void wait_in_vfork(void)
{
    static _Alignas(16) char stack[1 << 16];
    if (clone(doze_in_child, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL) < 0)
        exit(1);
    wait(NULL);
}

static void *spin_in_thread(void *unused)
{
    spin_for(milliseconds);
    return NULL;
}

/* The main thread has been asleep for a while by then. */
static void *exec_spinner(void *length)
{
    doze(milliseconds);
    execl("/proc/self/exe", "waiting", "work", length, NULL);
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    milliseconds = number(argv[2]);
    pthread_t thread;
    if (strcmp(argv[1], "pool") == 0)
        for (int i = 0; i < POOL_SIZE; i++)
            pthread_create(&thread, NULL, wait_for_work, NULL);
    if (strcmp(argv[1], "background") == 0)
        pthread_create(&thread, NULL, wait_for_work, NULL);
    if (strcmp(argv[1], "spin") == 0)
        return pthread_create(&thread, NULL, spin_in_thread, NULL) || spin_in_thread(NULL) ||
               pthread_join(thread, NULL);
    if (strcmp(argv[1], "exec") == 0)
        return pthread_create(&thread, NULL, exec_spinner, argv[2]) || pause();
    if (strcmp(argv[1], "lock") == 0)
        want_lock();
    else if (strcmp(argv[1], "work") == 0)
        spin_for(milliseconds);
    else if (strcmp(argv[1], "pipe") == 0)
        read_pipe();
    else if (strcmp(argv[1], "two-ways") == 0)
        read_pipe_and_socket();
    else if (strcmp(argv[1], "vfork") == 0)
        wait_in_vfork();
    else if (strcmp(argv[1], "ping-pong") == 0)
        ping_pong();
    else
        doze(milliseconds);
    return 0;
}
