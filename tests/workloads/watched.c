/* watched OFTEN SELDOM [THREADS]: writes one variable OFTEN times and another SELDOM times, in each thread.
 * A third is never touched. */
#include <pthread.h>
#include <stdlib.h>

volatile long often, seldom, never;
static long often_count, seldom_count;

static void *write_both(void *unused)
{
    for (long i = 0; i < often_count; i++)
        often = i;
    for (long i = 0; i < seldom_count; i++)
        seldom = i;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    long count = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    if (argc < 3 || count > 64)
        return 2;
    often_count = strtol(argv[1], NULL, 10);
    seldom_count = strtol(argv[2], NULL, 10);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, write_both, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    if (!count)
        write_both(NULL);
    return 0;
}
