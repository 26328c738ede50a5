/* What cohort uses of glibc 2.35, and glibc 2.28 lacks. No file includes this one: where glibc is older than
 * 2.35, cmake/old_systems.cmake puts it before every source. */
#pragma once

#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef CLONE_PIDFD
#define CLONE_PIDFD 0x1000
#endif
#ifndef GRND_INSECURE
#define GRND_INSECURE 4
#endif
#ifndef MADV_COLD
#define MADV_COLD 20
#endif
#ifndef MADV_PAGEOUT
#define MADV_PAGEOUT 21
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#ifndef PTRACE_GET_SYSCALL_INFO
/* As ptrace(2) describes them, without the member for seccomp. */
#define PTRACE_GET_SYSCALL_INFO 0x420e
#define PTRACE_SYSCALL_INFO_ENTRY 1

struct __ptrace_syscall_info {
    uint8_t op;
    uint32_t arch;
    uint64_t instruction_pointer;
    uint64_t stack_pointer;
    union {
        struct {
            uint64_t nr;
            uint64_t args[6];
        } entry;
        struct {
            int64_t rval;
            uint8_t is_error;
        } exit;
    };
};
#endif

#if !__GLIBC_PREREQ(2, 32)
static inline const char *sigabbrev_np(int signal)
{
    enum { FIRST_REAL_TIME_SIGNAL = 32 };
    extern const char *const sys_sigabbrev[];
    return signal > 0 && signal < FIRST_REAL_TIME_SIGNAL ? sys_sigabbrev[signal] : NULL;
}

static inline const char *strerrorname_np(int errnum)
{
    static const char *const names[] = {ERRNO_NAMES};
    return errnum >= 0 && (size_t)errnum < sizeof names / sizeof *names ? names[errnum] : NULL;
}

static inline const char *strerrordesc_np(int errnum)
{
    return strerrorname_np(errnum) ? strerror(errnum) : NULL;
}
#endif
