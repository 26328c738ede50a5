/* A grid as lines of fields. Each part of a column is a field, under a heading of its own. */
#pragma once

#include "render/grid/grid.h"

struct separation {
    const char *separator;
    enum {
        SEPARATE_AS_CSV,  /* a text that holds the separator is quoted */
        SEPARATE_AS_PERF, /* as perf report -t does it: the separator inside a field becomes a dot */
    } rule;
};

/* Each writes one line. */
void grid_write_separated_headings(const struct grid *grid, struct separation separation,
                                   struct output *output);
void grid_write_separated_row(struct grid *grid, size_t row, struct separation separation,
                              struct output *output);
