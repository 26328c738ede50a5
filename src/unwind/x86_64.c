#include "unwind/architecture.h"

#include <elf.h>

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, NONE = UINT8_MAX };

/* The seven between are the flags and the segments. */
static const u8 from_perf[] = {RAX,  RBX,  RCX,  RDX,  RSI, RDI, RBP, RSP, RIP, NONE, NONE, NONE,
                               NONE, NONE, NONE, NONE, R8,  R9,  R10, R11, R12, R13,  R14,  R15};

static const u8 in_signal_context[] = {R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                       RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP};

const struct architecture x86_64_architecture = {
    .machine = EM_X86_64,
    .sp = RSP,
    .fp = RBP,
    .pc = RIP,
    .return_address = RIP,
    .preserved = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
    .sampled = 0xff01ff, /* all of from_perf that have a number */
    .from_perf = from_perf,
    .perf_count = COUNT_OF(from_perf),
    /* mov $15, %rax; syscall. The registers follow the start of a ucontext. */
    .signal_returns = {{{0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f}, 8, 40}},
    .signal_registers = in_signal_context,
    .signal_register_count = COUNT_OF(in_signal_context),
};
