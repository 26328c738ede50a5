/* A grid as a table in GitHub's Markdown. Each part of a column is a column there. */
#pragma once

#include "render/grid/grid.h"

void grid_write_markdown(struct grid *grid, struct output *output);
