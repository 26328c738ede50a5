/* How the process ends when it cannot return to main: on a fatal signal, or with no memory left. Either way
 * the list of base/undo.h is run first. Only the main thread calls these; the end may come on any. */
#pragma once

/* Call it first. Signals that cohort was told to ignore stay ignored. From then on a mapped file
 * that shrinks is no longer fatal. */
void sudden_end_prepare(void);

/* The exit status for running out of memory, or for a crash on a changed file. It is 1 until this is called.
 */
void sudden_end_set_status(int status);
