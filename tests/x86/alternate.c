/* alternate ROUNDS MICROSECONDS RATES RATES: a program for the x86 guest whose two phases each last that long
 * and have their own rates, given as in "c0=500,19c=100". Phases as long as the kernel's rotation defeat the
 * scaling of multiplexed counts. */
#include "../workloads/work.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void set_rates(int fd, const char *rates)
{
    for (const char *next = rates; *next; next += strspn(next, ",")) {
        int event_length = (int)strcspn(next, "=");
        char *end;
        long rate = strtol(next + event_length + 1, &end, 10);
        if (dprintf(fd, "%.*s %ld\n", event_length, next, rate) < 0)
            exit(1);
        next = end;
    }
}

static long microseconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
    int fd = open("/proc/pmu-rate", O_WRONLY);
    if (argc != 5 || fd < 0)
        return 2;
    long end = microseconds_now();
    for (long phase = 0; phase < 2 * number(argv[1]); phase++) {
        set_rates(fd, argv[3 + phase % 2]);
        end += number(argv[2]);
        while (microseconds_now() < end)
            for (volatile int i = 0; i < 1000; i++)
                continue;
    }
    return 0;
}
