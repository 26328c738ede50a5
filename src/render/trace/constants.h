/* The names of the numbers that system calls take and return. As in perf they lack their prefixes, so that
 * O_RDONLY is RDONLY. Any thread may call. */
#pragma once

#include "base/io/output.h"

/* The names that one parameter's values have. */
struct vocabulary;

/* NULL if it has none. */
const struct vocabulary *vocabulary_of(const char *syscall, const char *parameter);

/* Whether 0 is a choice like any other, and not the lack of all flags. */
bool vocabulary_names_zero(const struct vocabulary *vocabulary);

/* As in "RDONLY|CLOEXEC". What has no name is in hexadecimal. */
void vocabulary_write(const struct vocabulary *vocabulary, u32 value, struct output *output);

void write_signal_name(int signal, struct output *output);

struct errno_name {
    char text[32];
};

/* As "ENOENT", or else the number. */
struct errno_name errno_name(int errnum);
const char *errno_description(int errnum);
