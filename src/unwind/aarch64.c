#include "unwind/architecture.h"

#include <elf.h>

enum { X19 = 19, FP = 29, LR, SP, PC };

static const u8 from_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                               17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC};

const struct architecture aarch64_architecture = {
    .machine = EM_AARCH64,
    .sp = SP,
    .fp = FP,
    .pc = PC,
    .return_address = LR,
    .preserved = BIT(FP + 1) - BIT(X19),
    .sampled = BIT(PC + 1) - 1,
    .sampled_with_chain = BIT(LR),
    .signs_return_addresses = true,
    .from_perf = from_perf,
    .perf_count = COUNT_OF(from_perf),
    /* mov x8, #139; svc #0. The registers follow a siginfo, the start of a ucontext, and the address of the
     * fault. */
    .signal_returns = {{{0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}, 8, 128 + 176 + 8}},
    .signal_registers = from_perf,
    .signal_register_count = COUNT_OF(from_perf),
};
