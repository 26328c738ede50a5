/* What unwinding needs to know of a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "base/integers.h"

enum { REGISTER_COUNT = 33 };

/* The code through which a signal handler returns, which may have no unwind tables. */
struct signal_return {
    u8 code[8];
    u8 code_size;         /* 0 if there is no such kind */
    u16 registers_offset; /* where the interrupted registers then lie, above the stack pointer */
};

struct architecture {
    u16 machine;          /* ELF's number for it */
    bool has_short_words; /* of 32 bits */
    u8 sp;
    u8 fp;
    u8 pc;
    u8 return_address;      /* the column in unwind tables: a register of its own, or the pc */
    u64 preserved;          /* a bit for each register that a call leaves as it was */
    u64 sampled;            /* the registers to ask the kernel for, by perf's numbers */
    u64 sampled_with_chain; /* the same, beside a chain of frame pointers */
    bool signs_return_addresses;
    const u8 *from_perf; /* the DWARF number of each of perf's, or UINT8_MAX */
    size_t perf_count;

    struct signal_return signal_returns[2];
    const u8 *signal_registers; /* the DWARF number of each word that is saved there, or UINT8_MAX */
    size_t signal_register_count;
};

extern const struct architecture x86_64_architecture;
extern const struct architecture aarch64_architecture;
extern const struct architecture i386_architecture; /* of 32-bit processes under a kernel for x86-64 */

static inline size_t word_size(bool is_short)
{
    return is_short ? sizeof(u32) : sizeof(u64);
}

/* By what uname calls it, or for NULL the one that cohort runs on. NULL if it is neither of those. */
const struct architecture *architecture_named(const char *name);
