/* What the file of a CPython interpreter tells of itself, stripped or not. Addresses are the linker's. */
#pragma once

#include "symbols/elf/elf_file.h"

struct address_range {
    u64 start;
    u64 end;
};

struct cpython {
    u32 version;          /* as in 0x030b for 3.11; 0 before that, as earlier ones do not say */
    u64 code_type;        /* the address of PyCode_Type */
    u64 code_header_size; /* its tp_basicsize, which differs in builds that lay objects out in another way */

    /* _PyEval_EvalFrameDefault, which runs Python's functions, and the parts that the compiler has split off.
     * Empty if the file is no interpreter. */
    VECTOR(struct address_range) eval_loop;
};

void cpython_init(struct cpython *cpython, const struct elf_file *file);
void cpython_deinit(struct cpython *cpython);

bool cpython_eval_loop_holds(const struct cpython *cpython, u64 address);
