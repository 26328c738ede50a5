/* alternate ROUNDS MICROSECONDS RATES RATES: a program for the x86 guest whose two phases each last that long
 * and have their own rates, given as in "c0=500,19c=100". Phases as long as the kernel's rotation defeat the
 * scaling of multiplexed counts. */
#include "phases.h"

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
