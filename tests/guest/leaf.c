/* leaf: spends half of its time in a function that has no frame record, and half in that function's caller.
 */
#include "../workloads/work.h"

enum { ROUNDS = 20, TURNS = 1000000 };

NOINLINE static void leaf(void)
{
    spin(TURNS);
}

NOINLINE static void caller(void)
{
    leaf();
    spin(TURNS);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        caller();
    return 0;
}
