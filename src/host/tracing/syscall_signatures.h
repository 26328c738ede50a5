/* The names and types of system calls' parameters, as the running kernel's tracepoints for each call give
 * them. The table owns its strings. Zero knows of none. Any thread may read it. */
#pragma once

#include "host/tracing/syscalls.h"

struct syscall_parameter {
    char *name;
    char *type; /* as in C: "const char *" */

    /* Recent kernels copy the string that a parameter points to into the call's own tracepoint. This is the
     * offset there of the field that says where the copy lies; or 0. */
    u32 string_field;
};

struct syscall_signature {
    char *tracepoint; /* "syscalls:sys_enter_openat"; NULL if the kernel does not describe the call */
    struct syscall_parameter parameters[SYSCALL_ARGUMENTS];
    size_t count;
    bool has_strings;
};

struct syscall_signatures {
    VECTOR_OF(struct syscall_signature); /* by number */
};

/* `root` is where tracefs is mounted. */
void syscall_signatures_read(struct syscall_signatures *signatures, const char *root,
                             const struct syscall_set *set);
void syscall_signatures_deinit(struct syscall_signatures *signatures);

/* NULL if there is none. */
static inline const struct syscall_signature *
syscall_signature_of(const struct syscall_signatures *signatures, i32 number)
{
    bool is_known = number >= 0 && (size_t)number < signatures->count && signatures->items[number].tracepoint;
    return is_known ? &signatures->items[number] : NULL;
}
