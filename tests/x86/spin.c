/* spin MILLISECONDS [thread]: computes for that long by its own clock, at the guest's usual rates; given
 * "thread", in a new thread. */
#include "../workloads/work.h"

#include <pthread.h>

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

int main(int argc, char **argv)
{
    milliseconds = argc > 1 ? number(argv[1]) : 0;
    if (argc > 2) {
        pthread_t thread;
        return pthread_create(&thread, NULL, compute, NULL) || pthread_join(thread, NULL);
    }
    compute(NULL);
    return 0;
}
