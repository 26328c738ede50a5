/* A cursor in a list that may be longer than its window. The window is the whole screen, but for a title and
 * the headings above it and a footer below. Zero is at the start. */
#pragma once

#include "tui/screen.h"

enum { TITLE_Y = 0, HEADINGS_Y = 1, WINDOW_Y = 2 };

struct scroller {
    size_t cursor;
    size_t top;   /* the first line in the window */
    size_t shift; /* of the last column, to the left */
};

/* Says whether the key was one that moves. `count` is the length of the list. */
bool scroller_move(struct scroller *scroller, int key, size_t count);

/* Keeps the cursor in the list, and the window round the cursor. */
void scroller_settle(struct scroller *scroller, size_t count);

/* Moves the cursor to a line. One that is out of sight comes to the middle of the window. */
void scroller_jump(struct scroller *scroller, size_t line);

/* The first line after those in the window. */
size_t scroller_end(const struct scroller *scroller, size_t count);

/* The row of the screen that shows a line of the window. */
int scroller_y_of(const struct scroller *scroller, size_t line);

/* What is left of a text in the last column. */
const char *scroller_shifted(const struct scroller *scroller, const char *text);
