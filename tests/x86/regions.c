/* regions ROUNDS MILLISECONDS RATES RATES RATES: a program for the x86 guest that spends that long in
 * `first`, `second` and `third` in each round. Each function has its own rates, given as in "c0=500,19c=100".
 */
#include "phases.h"

static int rates_fd;
static long milliseconds;

static inline __attribute__((always_inline)) void spin_at(const char *rates)
{
    set_rates(rates_fd, rates);
    for (long end = microseconds_now() + 1000 * milliseconds; microseconds_now() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static __attribute__((noinline)) void first(char **rates)
{
    spin_at(rates[0]);
}

static __attribute__((noinline)) void second(char **rates)
{
    spin_at(rates[1]);
}

static __attribute__((noinline)) void third(char **rates)
{
    spin_at(rates[2]);
}

int main(int argc, char **argv)
{
    rates_fd = open("/proc/pmu-rate", O_WRONLY);
    if (argc != 6 || rates_fd < 0)
        return 2;
    milliseconds = number(argv[2]);
    for (long round = 0; round < number(argv[1]); round++) {
        first(argv + 3);
        second(argv + 3);
        third(argv + 3);
    }
    return 0;
}
