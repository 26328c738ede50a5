#include "render/script/registers.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct register_name {
    char text[16];
};

static PRINTF(1) struct register_name name_from(const char *format, ...)
{
    struct register_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

/* The numbers are those of the kernel's asm/perf_regs.h, where an XMM register has two. */
static struct register_name name_on_x86(unsigned number)
{
    enum { R8 = 16, R15 = 23, XMM0 = 32 };
    static const char *const names[R8] = {"AX", "BX",    "CX", "DX", "SI", "DI", "BP", "SP",
                                          "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS"};
    if (number < R8)
        return name_from("%s", names[number]);
    if (number <= R15)
        return name_from("R%u", 8 + number - R8);
    return number >= XMM0 ? name_from("XMM%u", (number - XMM0) / 2) : name_from("#%u", number);
}

static struct register_name name_on_aarch64(unsigned number)
{
    enum { LR = 30, PC = 32, VG = 46 };
    static const char *const names[] = {"lr", "sp", "pc"};
    if (number < LR)
        return name_from("x%u", number);
    if (number <= PC)
        return name_from("%s", names[number - LR]);
    return number == VG ? name_from("vg") : name_from("#%u", number);
}

static struct register_name name_of(unsigned number, const char *architecture)
{
    static const char *const x86[] = {"x86_64", "i686", "i386"};
    if (architecture && text_is_among(architecture, x86, COUNT_OF(x86)))
        return name_on_x86(number);
    if (architecture && text_equal(architecture, "aarch64"))
        return name_on_aarch64(number);
    return name_from("#%u", number);
}

void script_write_registers(const struct registers *registers, const char *architecture,
                            struct output *output)
{
    if (!registers->values.count)
        return;
    output_format(output, " ABI:%llu ", registers->abi);
    u64 rest = registers->mask;
    for (size_t i = 0; i < registers->values.count && rest; i++) {
        unsigned number = (unsigned)__builtin_ctzll(rest);
        rest &= ~BIT(number);
        output_format(output, "%5s:0x%llx ", name_of(number, architecture).text,
                      words_at(registers->values, i));
    }
}
