/* shares A B C [D]: writes so many times to one variable in each of four functions, which a breakpoint counts
 * exactly. */
#include "work.h"

volatile long written;

#define WRITER(name)                      \
    NOINLINE static void name(long count) \
    {                                     \
        while (count--)                   \
            written = __LINE__ + count;   \
    }

WRITER(first)
WRITER(second)
WRITER(third)
WRITER(fourth)

int main(int argc, char **argv)
{
    static void (*const writers[])(long) = {first, second, third, fourth};
    for (int i = 1; i < argc && i <= 4; i++)
        writers[i - 1](number(argv[i]));
    return 0;
}
