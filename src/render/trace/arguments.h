/* Shows each argument of a system call in the way that its name and type ask for. The styles borrow the
 * signatures. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "replay/syscalls.h"

struct argument_style {
    const char *name;
    void (*write)(u64 value, struct output *output); /* NULL if it has a vocabulary */
    const struct vocabulary *vocabulary;
    bool shows_zero; /* as in perf, most arguments are left out of a line when they are 0 */
    bool is_narrow;  /* the upper half of its register is no part of it */
};

struct syscall_style {
    struct syscall_name name;
    struct argument_style arguments[SYSCALL_ARGUMENTS];
    size_t count;
    bool returns_address;
};

/* Zero, with the signatures, is ready for use. */
struct syscall_styles {
    const struct syscall_signatures *signatures;
    MAP(struct syscall_style) known;
};

/* Valid until the next call. */
const struct syscall_style *syscall_style_of(struct syscall_styles *styles, const struct syscall *call);
void syscall_styles_deinit(struct syscall_styles *styles);

static inline u64 argument_value(const struct argument_style *style, u64 in_register)
{
    return style->is_narrow ? (u32)in_register : in_register;
}

void argument_write(const struct argument_style *style, u64 in_register, struct output *output);
