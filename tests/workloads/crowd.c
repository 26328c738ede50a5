/* crowd THREADS WRITES [churn|wander]: starts THREADS, makes the file "ready", and waits for the file "go".
 * Then each thread writes `often` WRITES times. With "churn", short threads keep starting all along, and each
 * writes as often if it began after "go"; the number of writes in all is printed. With "wander", threads
 * change CPU as they write. */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

volatile long often;
static long writes;
static bool wanders;
static atomic_long total;
static pthread_barrier_t start;

static void move_to_next_cpu(const cpu_set_t *allowed, size_t *cpu)
{
    do
        *cpu = (*cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(*cpu, allowed));
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(*cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void write_all(void)
{
    cpu_set_t allowed;
    size_t cpu = 0;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (long i = 0; i < writes; i++) {
        if (wanders && i % 100 == 0)
            move_to_next_cpu(&allowed, &cpu);
        often = i;
    }
    total += writes;
}

static void *wait_and_write(void *unused)
{
    pthread_barrier_wait(&start);
    write_all();
    return NULL;
}

static void *live_briefly(void *has_gone)
{
    if (has_gone)
        write_all();
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? number(argv[1]) : 0;
    static pthread_t threads[4096];
    if (argc < 3 || count > 4096)
        return 2;
    writes = number(argv[2]);
    wanders = argc > 3 && strcmp(argv[3], "wander") == 0;
    bool churns = argc > 3 && !wanders;
    pthread_barrier_init(&start, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, wait_and_write, NULL))
            return 1;
    close(open("ready", O_CREAT | O_WRONLY, 0644));

    for (int after_go = 0; after_go < (churns ? 50 : 1);) {
        bool has_gone = access("go", F_OK) == 0;
        pthread_t brief;
        if (churns && pthread_create(&brief, NULL, live_briefly, has_gone ? &brief : NULL) == 0)
            pthread_join(brief, NULL);
        usleep(churns ? 20 : 2000);
        after_go += has_gone;
    }
    pthread_barrier_wait(&start);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)total);
    return 0;
}
