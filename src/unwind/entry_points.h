/* The functions in which a process or a thread begins, and so a whole stack ends. Any thread may ask. */
#pragma once

#include <stdbool.h>

bool is_entry_point(const char *name);
