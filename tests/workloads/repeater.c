/* repeater sealed|calling N: calls that function N times, and prints the nanoseconds that each call took. All
 * the code that `sealed` runs is known, while `calling` calls through a pointer. */
#include "work.h"

#include <stdio.h>
#include <string.h>

static volatile long sum;

static __attribute__((noinline)) void add_one(void)
{
    sum = sum + 1;
}

static void (*volatile pointer)(void) = add_one;

static __attribute__((noinline)) void sealed(void)
{
    add_one();
}

static __attribute__((noinline)) void calling(void)
{
    pointer();
}

static double nanoseconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void (*function)(void) = strcmp(argv[1], "sealed") == 0 ? sealed : calling;
    long count = number(argv[2]);
    double start = nanoseconds_now();
    for (long i = 0; i < count; i++)
        function();
    printf("%.1f\n", (nanoseconds_now() - start) / (double)count);
    return 0;
}
