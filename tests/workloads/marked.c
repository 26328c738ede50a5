/* marked N: calls `step` N times, in its first thread and then in a second. Each call touches two pages, and
 * passes two USDT markers, of which one has a semaphore. It prints how often that was set. */
#define _SDT_HAS_SEMAPHORES 1
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

__attribute__((section(".probes"))) volatile unsigned short test_guarded_semaphore;
__attribute__((section(".probes"))) volatile unsigned short test_plain_semaphore;

static long rounds;
static long guarded_rounds;
static volatile long sum;

static __attribute__((noinline)) void touch_two_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory[0] = memory[page] = 1;
    munmap((void *)memory, 2 * page);
}

static __attribute__((noinline)) void step(long round)
{
    DTRACE_PROBE3(test, plain, round, (int)-round, 42);
    if (test_guarded_semaphore) {
        DTRACE_PROBE1(test, guarded, round);
        guarded_rounds++;
    }
    touch_two_pages();
    if (round % 5 == 0)
        sum = sum + round; /* every fifth */
}

static __attribute__((noinline)) void compute(void)
{
    for (int i = 0; i < 300000; i++)
        sum = sum + 1;
}

static void *run(void *unused)
{
    for (long round = 0; round < rounds; round++)
        step(round);
    compute();
    return NULL;
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? number(argv[1]) : 1;
    run(NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL))
        return 1;
    printf("%ld\n", guarded_rounds);
    return 0;
}
