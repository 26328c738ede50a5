/* steady TURNS: works through a chain of multiplications, whose speed hardly varies, and prints the seconds
 * that it took. */
#include "work.h"

#include <stdio.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    double start = now();
    unsigned long value = 3;
    for (long turns = argc > 1 ? number(argv[1]) : 0; turns > 0; turns--) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
    printf("%f\n", now() - start);
    return 0;
}
