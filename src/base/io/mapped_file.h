/* A read-only view of a whole file, which may shrink or be overwritten while it is mapped.
 *
 * The bytes of such a file cannot be trusted. So whoever takes something from a mapping copies it, and then
 * asks mapped_file_has_changed. Reading a page that is gone raises SIGBUS: the owner of the process passes
 * that to mapped_files_absorb_fault, after which the page reads as zeros. Any thread may read and ask. */
#pragma once

#include "base/error.h"
#include "base/notes.h"

/* Zero is the empty one. */
struct mapped_file {
    const u8 *bytes;
    size_t size;
    struct mapping_watch *watch;
};

/* The descriptor stays the caller's, and may be closed at once. `name` is for messages. */
MUST_CHECK struct error *mapped_file_init(struct mapped_file *file, int fd, const char *name);
void mapped_file_deinit(struct mapped_file *file);

/* Has the files that this thread opens from now on read into memory instead, or again mapped. It is for the
 * library, which may not catch SIGBUS. */
void mapped_files_set_copying(bool copies);

static inline bool mapped_file_is_copy(const struct mapped_file *file)
{
    return !file->watch;
}

/* Whether the file has lost its last page, as under cp and the shell's >, or has other bytes near its start.
 * Growing, being touched, renamed or deleted are no change. It makes no system call, and stays true. */
bool mapped_file_has_changed(const struct mapped_file *file);

/* Stops the pages between two offsets from counting as our memory. They can still be read. */
void mapped_file_release(const struct mapped_file *file, size_t start, size_t end);

/* Notes each file that has been found changed, also if it is no longer mapped. */
void mapped_files_explain(struct notes *notes);

/* For a handler of SIGBUS. Says whether the address is in a mapped file, and can now be read. */
bool mapped_files_absorb_fault(const void *address);

/* For a handler of a crash: the name of a mapped file that has changed, or NULL. */
const char *mapped_files_find_changed(void);
