/* spin MILLISECONDS [thread|wander]: computes for that long by its own clock, at the guest's usual rates.
 * Given "thread", it does so in a new thread. Given "wander", it goes back and forth between the first CPU
 * and the last, which on a hybrid machine are of different kinds. */
#include "../workloads/work.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { MILLISECONDS_OF_A_VISIT = 30 };

static long milliseconds;

static long own_milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static __attribute__((noinline)) void *compute(void *unused)
{
    while (own_milliseconds() < milliseconds)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return NULL;
}

static void move_to(size_t cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set))
        exit(1);
}

static size_t last_allowed_cpu(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        exit(1);
    size_t cpu = CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, &allowed))
        cpu--;
    return cpu;
}

static void wander(void)
{
    const size_t cpus[] = {0, last_allowed_cpu()};
    long end = milliseconds;
    for (long visit = 0; visit * MILLISECONDS_OF_A_VISIT < end; visit++) {
        move_to(cpus[visit % 2]);
        milliseconds = (visit + 1) * MILLISECONDS_OF_A_VISIT;
        compute(NULL);
    }
}

int main(int argc, char **argv)
{
    milliseconds = argc > 1 ? number(argv[1]) : 0;
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "thread") == 0) {
        pthread_t thread;
        return pthread_create(&thread, NULL, compute, NULL) || pthread_join(thread, NULL);
    }
    if (strcmp(mode, "wander") == 0)
        wander();
    else
        compute(NULL);
    return 0;
}
