/* A grid as text whose columns line up. All that these write is escaped. */
#pragma once

#include "render/grid/grid.h"

enum { LONGEST_LAST_RULE = 100 };

/* The line of headings, which starts with `mark`, and then every row. */
void grid_write_text(struct grid *grid, const char *mark, struct output *output);

/* The pieces of that, for a caller that writes more between them. None of them ends its line. A mark such as
 * "#" stands in the gap before the first column. */
void grid_write_headings(const struct grid *grid, const char *mark, struct output *output);
void grid_write_rule(const struct grid *grid, const char *mark, struct output *output);
void grid_write_row(struct grid *grid, size_t row, bool has_colour, struct output *output);

/* As grid_write_row, for many rows one after another: the columns at the start of a line that repeat the row
 * above are not drawn again. Zero is before the first row. */
struct grid_line {
    struct output text;
    VECTOR(size_t) column_ends;
};

void grid_write_next_row(struct grid *grid, struct grid_line *line, size_t row, bool has_colour,
                         struct output *output);
void grid_line_deinit(struct grid_line *line);

/* The escape sequences around a text of some tone. Most tones have none. */
void tone_begin(enum tone tone, struct output *output);
void tone_end(enum tone tone, struct output *output);
