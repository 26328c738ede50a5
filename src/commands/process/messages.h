/* Errors and notes on standard error, the only place where they become text for the user. */
#pragma once

#include "base/notes.h"

void show_error(const struct error *error);

/* Prints the notes that have not been shown yet. */
void show_notes(struct notes *notes);

/* Passes over them, for -q. */
void hide_notes(struct notes *notes);

/* Passes over all notes from now on, for a -q that several commands share. */
void mute_notes(void);

/* A line of news, such as "wrote perf.data". */
PRINTF(1) void show_status(const char *format, ...);

/* The same, and below it text of several lines, indented. */
void show_status_with_lines(const char *status, const char *lines);
