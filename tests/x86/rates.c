/* rates [ROUNDS [MILLISECONDS [thread]]]: a program for the x86 guest with a known IPC in each function, 0.5
 * in `stalled` and 3 in `busy`. It spends that long in each function in each round; given "thread", in a new
 * thread. */
#include "../workloads/work.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_RATE = 1500, STALLED_RATE = 500, BUSY_RATE = 3000 };

static long rounds = 4;
static long milliseconds = 150;

static void set_instructions_per_thousand_cycles(int rate)
{
    int fd = open("/proc/pmu-rate", O_WRONLY);
    if (fd < 0 || dprintf(fd, "c0 %d\n", rate) < 0)
        exit(1);
    close(fd);
}

static long own_milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin_at(int rate)
{
    set_instructions_per_thousand_cycles(rate);
    for (long end = own_milliseconds() + milliseconds; own_milliseconds() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static __attribute__((noinline)) void stalled(void)
{
    spin_at(STALLED_RATE);
}

static __attribute__((noinline)) void busy(void)
{
    spin_at(BUSY_RATE);
}

static void *work(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        stalled();
        busy();
    }
    set_instructions_per_thousand_cycles(USUAL_RATE);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = number(argv[1]);
    if (argc > 2)
        milliseconds = number(argv[2]);
    if (argc > 3 && strcmp(argv[3], "thread") == 0) {
        pthread_t thread;
        return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
    }
    work(NULL);
    return 0;
}
