/* The runtimes whose own code says little about the program that they run, and the note that tells the cure.
 */
#pragma once

#include "base/notes.h"

enum runtime { RUNTIME_NONE, RUNTIME_CPYTHON, RUNTIME_JVM, RUNTIME_NODE, RUNTIME_COUNT };

struct binary;

/* By the name of a program or a library. */
enum runtime runtime_of_file(const char *name);

/* Adds the note if one of them has most of the samples in user space, and its language's functions have no
 * names. Gives that runtime. The arguments are as for binaries_explain. */
enum runtime runtime_explain(struct binary *const *binaries, const u64 *samples, size_t count,
                             struct notes *notes);
