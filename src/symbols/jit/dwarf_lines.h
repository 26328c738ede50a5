/* The DWARF that gives the source lines of one compilation of JIT code to debuggers and other profilers. */
#pragma once

#include "symbols/jit/code.h"

/* The bytes of four sections. Zero is empty. */
struct jit_dwarf {
    struct output abbreviations;
    struct output info;
    struct output ranges;
    struct output lines;
};

/* For the part at an offset of `code`, as if it lay at `address`. Nothing is written if it has no lines. */
void jit_dwarf_write(struct jit_dwarf *dwarf, const struct jit_code *code, u64 offset, u64 address);
void jit_dwarf_deinit(struct jit_dwarf *dwarf);
