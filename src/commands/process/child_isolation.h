/* The program's means of isolation, for base/isolation.h: a child process with a time limit. */
#pragma once

#include <stdbool.h>

bool survives_in_child(void (*work)(void *argument), void *argument);
