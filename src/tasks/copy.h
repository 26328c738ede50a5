/* Lets another thread go on from the state that some tasks have reached. */
#pragma once

#include "tasks/tasks.h"

/* `copy` must have had no record. Threads keep their slots and their versions. */
void tasks_copy(struct tasks *copy, const struct tasks *tasks);
