/* phases ROUNDS TURNS MEBIBYTES: each round spins in user space, and then has the kernel clear memory. With
 * phases as long as the kernel's rotation, events that are not grouped see different halves of the work. */
#include "../workloads/work.h"

#include <fcntl.h>

static char buffer[1 << 16];

NOINLINE static void user_phase(long turns)
{
    /* Two instructions for each turn. */
    while (--turns)
        __asm__ volatile("" : "+r"(turns));
}

NOINLINE static void kernel_phase(int zeros, long mebibytes)
{
    for (long i = 0; i < mebibytes * 16; i++)
        if (read(zeros, buffer, sizeof buffer) < 0)
            exit(1);
}

int main(int argc, char **argv)
{
    int zeros = open("/dev/zero", O_RDONLY);
    if (argc != 4 || zeros < 0)
        return 2;
    for (long round = number(argv[1]); round > 0; round--) {
        user_phase(number(argv[2]));
        kernel_phase(zeros, number(argv[3]));
    }
    return 0;
}
