#include "base/isolation.h"

static isolator *isolate;

void isolation_provide(isolator *provided)
{
    isolate = provided;
}

bool survives_in_isolation(void (*work)(void *argument), void *argument)
{
    return !isolate || isolate(work, argument);
}
