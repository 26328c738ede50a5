#include "symbols/code/disassembly.h"

#include "symbols/code/aarch64_decoder.h"
#include "symbols/code/x86_decoder.h"

#include <elf.h>

struct error *disassemble(struct disassembly *disassembly, u16 machine, enum syntax syntax, struct span code,
                          u64 address)
{
    if (machine == EM_AARCH64)
        return disassemble_aarch64(disassembly, code, address);
    if (machine != EM_X86_64 && machine != EM_386)
        return error_new(ERROR_UNSUPPORTED_ARCHITECTURE, "cohort reads the code of x86 and AArch64 only");
    return disassemble_x86(disassembly, machine == EM_X86_64, syntax, code, address);
}
