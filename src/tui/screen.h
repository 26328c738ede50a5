/* The terminal, through ncurses. There is one screen at a time, and it is put back as it was on any exit.
 * Only the main thread may use it. */
#pragma once

#include "base/error.h"
#include "render/grid/grid.h"

#include <curses.h>

/* ncurses has macros of these names. */
#undef lines
#undef columns
#undef instr

enum look {
    LOOK_PLAIN,
    LOOK_BAR,
    LOOK_HEADING,
    LOOK_SELECTED,
    LOOK_HOT,
    LOOK_WARM,
    LOOK_QUIET,
    LOOK_SOURCE,
    LOOK_METRIC,
    LOOK_RETIRING,
    LOOK_SPECULATION,
    LOOK_FRONTEND,
    LOOK_BACKEND,
    LOOK_OTHER_LOSS,
    LOOK_COUNT
};

enum { KEY_ESCAPE = 27, KEY_TERMINAL_GONE = ERR - 1 };

/* Whether standard input and output are a terminal that can do it. */
bool screen_is_possible(void);

MUST_CHECK struct error *screen_open(void);
void screen_close(void);

/* The next key; ERR if none has come; or KEY_TERMINAL_GONE if none ever will. */
int screen_key(bool waits);

/* Draws text, escaped, in at most `width` columns; what does not fit ends in an ellipsis. Returns the columns
 * used. */
int screen_text(int row, int column, int width, enum look look, const char *text);

/* Fills a whole row. */
void screen_bar(int row, enum look look, const char *text);

/* Fills as many of the last rows as a text needs, over whatever they show. */
void screen_wrapped_footer(const char *text);

/* Draws wrapped text in a box over the middle of the screen, from the line `first`, which it keeps in range.
 */
void screen_box(const char *title, const char *text, size_t *first);

enum look look_of_tone(enum tone tone);
