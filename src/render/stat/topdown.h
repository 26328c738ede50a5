/* stat's top-down metrics as a tree for people. Any thread may write one to an output of its own. */
#pragma once

#include "render/stat/stat.h"

/* Writes nothing if the whole run has no top-down metrics. */
void stat_write_topdown(struct stat_printer *printer, const struct count_table *table);
