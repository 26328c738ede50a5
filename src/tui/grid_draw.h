/* A grid on the screen. The first column of the screen is left free, for a mark. */
#pragma once

#include "tui/scroller.h"

void grid_draw_headings(const struct grid *grid, const struct scroller *scroller);
void grid_draw_row(struct grid *grid, size_t row, int y, bool is_selected, const struct scroller *scroller);

/* Draws a name in the rest of a row of the screen, as the last column is drawn. Returns the columns used. */
int grid_draw_name(int y, int x, enum look look, const char *name, const struct scroller *scroller);
