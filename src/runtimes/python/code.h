/* Code objects, read from the memory of a running CPython and checked at every step. Not for use by two
 * threads. */
#pragma once

#include "base/containers/string_table.h"
#include "host/process_memory.h"
#include "runtimes/python/layout.h"

/* One interpreter, at about the moment of a sample. */
struct python_process {
    const struct python_layout *layout;
    u64 code_type; /* where PyCode_Type is in it */
    struct process_memory *memory;
};

struct python_code {
    u64 address;
    struct address_range bytecode;
    u64 frame_size; /* in bytes */
    u32 function;   /* its name, in python_codes.names */
    u32 first_line;
    u32 line_table; /* in python_codes.line_tables */
};

/* What has been read so far, of all processes. Zero has nothing. */
struct python_codes {
    MAP(struct known_code) known; /* by pid and address */
    struct string_table names;    /* "py::FUNCTION:FILE" */
    struct string_table line_tables;
};

void python_codes_deinit(struct python_codes *codes);

/* Whether there is a code object at the address. */
bool python_code_at(struct python_codes *codes, const struct python_process *process, u64 address,
                    struct python_code *code);

/* Whether the address lies in the first few thousand bytes of some code object's bytecode. */
bool python_code_around(struct python_codes *codes, const struct python_process *process, u64 address,
                        struct python_code *code);

/* Whether an address lies in the trampoline that CPython has made for a code object. */
bool python_code_has_trampoline(const struct python_process *process, const struct python_code *code,
                                u64 address);

/* The line of the instruction at an address, or the function's first if it has none. */
u32 python_code_line(const struct python_codes *codes, const struct python_code *code, u64 instruction);

/* The pointer to the next instruction may also be just past the last. */
static inline bool python_code_holds(const struct python_code *code, u64 address)
{
    return code->bytecode.start <= address && address <= code->bytecode.end && address % CODE_UNIT == 0;
}

/* Whether a word could be the address of something aligned in user space, and so is worth a read. */
static inline bool is_plausible_pointer(u64 word, u64 alignment)
{
    return word >= BIT(16) && word < BIT(48) && word % alignment == 0;
}
