/* Symbols of the kernel and its modules: from a file that the user names, or else from the running kernel
 * if it is the one that was recorded. */
#pragma once

#include "base/io/output.h"
#include "symbols/binary.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

MUST_CHECK struct error *kernel_load(struct binary *kernel);
MUST_CHECK struct error *kernel_load_module(struct binary *module);

/* Of the kernel that runs now, or of its module of that name; of size 0 if that is not known. */
struct build_id kernel_running_build_id(const struct binary *binary);

/* The symbols of a loaded binary as lines of kallsyms, for keeping. Nothing if it has none. */
void kernel_write_symbols(const struct binary *binary, struct output *text);

/* Where one of its symbols lies in the running kernel, which may have been moved since; or 0. */
u64 kernel_running_address(const struct binary *binary, const struct symbol *symbol);
