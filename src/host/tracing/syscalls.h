/* The system calls of this machine's 64-bit programs: their names, from the kernel's headers at build time,
 * and sets of them as users spell those. Any thread may call. */
#pragma once

#include "base/text.h"

/* Every call's number is below the limit, though a program may ask for any. */
enum { SYSCALL_LIMIT = 1024, SYSCALL_ARGUMENTS = 6 };

struct syscall_name {
    char text[32];
};

/* One that the headers lack is "syscall_N". Those of 32-bit programs, which differ, are "syscall32_N". */
struct syscall_name syscall_name(i32 number, bool is_32_bit);

/* Whether it returns twice: in the caller, and with 0 in a new thread or process. */
bool syscall_forks(i32 number, bool is_32_bit);
bool syscall_execs(i32 number, bool is_32_bit);
bool syscall_exits(i32 number, bool is_32_bit);

/* The numbers with which the kernel tells of returns that differ from their entries. That from a signal
 * handler has none, and on x86 an exec has the number that the new program would use. */
enum { SYSCALL_FORGOTTEN = -1, SYSCALL_32_BIT_EXECVE = 11 };

/* Zero is the set of all calls. */
struct syscall_set {
    bool is_partial;
    bool lacks_unlisted; /* those with numbers past the limit */
    bool lacks[SYSCALL_LIMIT];
};

/* Each text is a list of names and shell patterns with commas between. From a ! on, a list names calls to
 * leave out. If no list names any to have, the set starts from all. */
MUST_CHECK struct error *syscall_set_init(struct syscall_set *set, const struct text_list *lists);

static inline bool syscall_set_has(const struct syscall_set *set, i32 number)
{
    return number >= 0 && number < SYSCALL_LIMIT ? !set->lacks[number] : !set->lacks_unlisted;
}
