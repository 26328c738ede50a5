/* callers [sleep]: `touch` faults exactly so many times on each of these ways; with an argument it then
 * sleeps twice.
 *
 *     main > parse > touch                     100
 *     main > parse > helper > touch            200
 *     main > draw > helper > touch             400
 *     main > draw > shade (inlined) > touch    800
 *
 * In `touch` the faults are those of `poke`, which is inlined. */
#include "work.h"

/* So that the call before it is no tail call. */
#define STAY __asm__ volatile("")

INLINE void poke(volatile char *page)
{
    *page = 1;
}

NOINLINE static void touch(long count)
{
    volatile char *pages = fresh_pages(count);
    for (long i = 0; i < count; i++)
        poke(pages + i * sysconf(_SC_PAGESIZE));
}

NOINLINE static void helper(long count)
{
    touch(count);
    STAY;
}

INLINE void shade(void)
{
    touch(800);
    STAY;
}

NOINLINE static void parse(void)
{
    touch(100);
    helper(200);
    STAY;
}

NOINLINE static void draw(void)
{
    helper(400);
    shade();
}

NOINLINE static void nap(void)
{
    usleep(40000);
    STAY;
}

NOINLINE static void doze(void)
{
    usleep(50000);
    STAY;
}

int main(int argc, char **argv)
{
    parse();
    draw();
    if (argc > 1) {
        nap();
        doze();
    }
    return 0;
}
