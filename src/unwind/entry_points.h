/* The code in which a process, a thread or a coroutine begins, and so a whole stack ends. Any thread may ask.
 */
#pragma once

#include "symbols/elf/elf_file.h"

bool is_entry_point(const char *name);

/* Whether the instruction that ends at an address may be a call. If not, a return to that address was planted
 * on the stack, as it is for a new coroutine. */
bool code_may_follow_call(const struct elf_file *file, u64 address);

/* Whether the code at an address soon makes the system call that ends its thread, as it does where a thread's
 * first function returns. */
bool code_exits_thread(const struct elf_file *file, u64 address);
