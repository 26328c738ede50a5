/* Markdown for a pull request: a grid as a table, and the lines that go round one. Whatever a name holds, it
 * shows as text. */
#pragma once

#include "base/notes.h"
#include "render/grid/grid.h"

void grid_write_markdown(struct grid *grid, struct output *output);

/* `prefix` is markup of ours, such as "### ". */
void markdown_write_line(const char *prefix, const char *text, struct output *output);

/* A blank line follows a list, and comes before each note. */
void markdown_write_list(const struct text_list *items, struct output *output);
void markdown_write_notes(const struct notes *notes, struct output *output);
