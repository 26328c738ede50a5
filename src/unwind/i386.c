#include "unwind/architecture.h"

#include <elf.h>

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP, NONE = UINT8_MAX };

static const u8 from_perf[] = {EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP};

/* After the segments. The two between are the trap and its error. */
static const u8 in_signal_context[] = {EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX, NONE, NONE, EIP};

const struct architecture i386_architecture = {
    .machine = EM_386,
    .has_short_words = true,
    .sp = ESP,
    .fp = EBP,
    .pc = EIP,
    .return_address = EIP,
    .preserved = BIT(EBX) | BIT(EBP) | BIT(ESI) | BIT(EDI),
    .from_perf = from_perf,
    .perf_count = COUNT_OF(from_perf),
    /* sigreturn, under the signal's number; and rt_sigreturn, under three arguments, a siginfo and the start
     * of a ucontext. */
    .signal_returns = {{{0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80}, 8, 4 + 16},
                       {{0xb8, 173, 0, 0, 0, 0xcd, 0x80}, 7, 12 + 128 + 20 + 16}},
    .signal_registers = in_signal_context,
    .signal_register_count = COUNT_OF(in_signal_context),
};
