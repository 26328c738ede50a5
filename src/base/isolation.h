/* Tries out work that bad input could make crash or hang, such as a library's parser, before it is done in
 * earnest. That takes a child process, which only the owner of this one may start. So the owner provides the
 * means, and where it has not, all work is taken to be safe. Any thread may ask. */
#pragma once

#include <stdbool.h>

/* Runs the work where it can do no harm and leaves no trace, and says whether it returned. */
typedef bool isolator(void (*work)(void *argument), void *argument);

/* Call it before any other thread starts. */
void isolation_provide(isolator *provided);

bool survives_in_isolation(void (*work)(void *argument), void *argument);
