/* A function is sealed if all the code that can run during its calls is known, and none of it looks at a
 * return address, unwinds or changes stacks. Then the program cannot tell that the kernel's return probe has
 * replaced the return address. That probe is much quicker than one on a return instruction, which x86-64
 * single-steps. Not for use by two threads. */
#pragma once

#include "symbols/probing/body.h"

/* False for any other machine than x86-64. */
bool function_is_sealed(const struct body_reader *reader, u64 start);

/* A signal handler can unwind through any function. This says that the binary is a program, and sets none. */
bool is_program_without_handlers(const struct binary *binary);
