/* smear ROUNDS PAGES TURNS [apart]: over and over, `touch` writes PAGES fresh pages and `compute` spins for
 * TURNS, making no fault. With "apart", each has a thread of its own. */
#include "work.h"

#include <pthread.h>

static long rounds, pages, turns, page_size;
static volatile char *next_page;

NOINLINE static void touch(void)
{
    for (long i = 0; i < pages; i++, next_page += page_size)
        *next_page = 1;
}

NOINLINE static void compute(void)
{
    spin(turns);
}

static void *only_touch(void *unused)
{
    pthread_setname_np(pthread_self(), "toucher");
    for (long i = 0; i < rounds; i++)
        touch();
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    rounds = number(argv[1]);
    pages = number(argv[2]);
    turns = number(argv[3]);
    page_size = sysconf(_SC_PAGESIZE);
    next_page = fresh_pages(rounds * pages);
    pthread_t toucher;
    if (argc > 4 && pthread_create(&toucher, NULL, only_touch, NULL))
        return 1;
    for (long i = 0; i < rounds; i++) {
        if (argc == 4)
            touch();
        compute();
    }
    return argc > 4 ? pthread_join(toucher, NULL) : 0;
}
