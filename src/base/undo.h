/* What must be put right if the process ends at once, by a signal or for want of memory, when no scope is
 * left in the usual way: a draft to remove, a terminal to restore. Nothing here ends the process.
 *
 * The caller owns each struct undo, which must stay where it is while it is listed. Any thread may call. */
#pragma once

struct undo {
    /* It may run in a signal handler, on any thread, and must not allocate. */
    void (*run)(void *context);
    void *context;
    struct undo *next;
};

void undo_add(struct undo *undo);

/* Takes it off the list without running it. One that is not listed is left alone. */
void undo_remove(struct undo *undo);

/* Between these two no signal arrives on this thread and no other thread runs the list, so that a few quick
 * steps, such as making a file and listing its removal, happen as one. They nest. */
void undo_lock(void);
void undo_unlock(void);

/* Runs the list, latest first, and keeps the lock: the caller goes on to end the process. In a child of the
 * process that made the list, it does nothing. */
void undo_run_all(void);
