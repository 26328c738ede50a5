/* What unwinding needs to know of a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "base/integers.h"

enum { REGISTER_COUNT = 33 };

struct architecture {
    u16 machine; /* ELF's number for it */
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

    /* The two instructions through which a signal handler returns, if they have no unwind tables; and where
     * the interrupted registers then lie, in order, above the stack pointer. */
    u64 signal_return;
    u32 signal_registers_offset;
};

extern const struct architecture x86_64_architecture;
extern const struct architecture aarch64_architecture;

/* By what uname calls it, or for NULL the one that cohort runs on. NULL if it is neither of those. */
const struct architecture *architecture_named(const char *name);
