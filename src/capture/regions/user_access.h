/* Reading a counter and the clock with no system call, as perf_event_open(2) describes under "MMAP layout";
 * and the cheapest read(2) for where that is not allowed. This is all that differs between architectures.
 * Only own_counters.c uses it. */
#pragma once

#include "base/io/file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#if defined(__x86_64__)

static inline void user_access_ask(struct perf_event_attr *attr)
{
}

/* Intel's top-down events share one register of fractions, which only the kernel can turn into counts. */
static inline bool user_access_reads(u32 index)
{
    enum { TOPDOWN_METRICS = 1 << 29 };
    return index && !((index - 1) & TOPDOWN_METRICS);
}

static ALWAYS_INLINE u64 user_access_counter(u32 index)
{
    u32 low;
    u32 high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
    return (u64)high << 32 | low;
}

/* The fence keeps the reads that follow from running ahead of the program's own work. */
static ALWAYS_INLINE u64 user_access_clock(void)
{
    u32 low;
    u32 high;
    __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (u64)high << 32 | low;
}

#elif defined(__aarch64__)

enum { USER_ACCESS_CYCLE_COUNTER = 32 };

/* An event has to ask, by the term "rdpmc" of Arm's PMU. */
static inline void user_access_ask(struct perf_event_attr *attr)
{
    AUTO_FREE char *setting = file_read_value("/proc/sys/kernel/perf_user_access");
    if (setting && text_equal(setting, "1"))
        attr->config1 |= BIT(1);
}

static inline bool user_access_reads(u32 index)
{
    return index && index <= USER_ACCESS_CYCLE_COUNTER;
}

/* clang-format off */
#define EACH_EVENT_COUNTER(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
    X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30)
#define READ_EVENT_COUNTER(n) case n: __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); break;
/* clang-format on */

static ALWAYS_INLINE u64 user_access_counter(u32 index)
{
    u64 value;
    switch (index - 1) {
        EACH_EVENT_COUNTER(READ_EVENT_COUNTER)
    default:
        __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
    }
    return value;
}

static ALWAYS_INLINE u64 user_access_clock(void)
{
    u64 value;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(value) : : "memory");
    return value;
}

#else

static inline void user_access_ask(struct perf_event_attr *attr)
{
}

static inline bool user_access_reads(u32 index)
{
    return false;
}

static inline u64 user_access_counter(u32 index)
{
    return 0;
}

static inline u64 user_access_clock(void)
{
    return 0;
}

#endif

/* Unlike read, this is no point at which a thread can be cancelled, and it keeps errno. On x86 each return
 * after a system call is mispredicted, so one function less is worth some assembly. */
static ALWAYS_INLINE long user_access_read(int fd, void *bytes, size_t size)
{
    long result = SYS_read;
#if defined(__x86_64__)
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)fd), "S"(bytes), "d"(size)
                     : "rcx", "r11", "memory");
#else
    const int errnum = errno;
    result = syscall(result, fd, bytes, size);
    errno = errnum;
#endif
    return result;
}

typedef const volatile struct perf_event_mmap_page *event_page;

/* The nanoseconds since the kernel last wrote the page's times. */
static ALWAYS_INLINE u64 user_access_time_since(event_page page)
{
    u64 cycles = user_access_clock();
    if (page->cap_user_time_short)
        cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
    return page->time_offset + (u64)(((u128)cycles * page->time_mult) >> page->time_shift);
}

/* False if the event is not on a counter that may be read, or its page changed meanwhile. */
static ALWAYS_INLINE bool user_access_value(event_page page, u64 *value)
{
    u32 lock = page->lock;
    u32 index = page->index;
    if (!page->cap_user_rdpmc || !user_access_reads(index))
        return false;
    unsigned spare_bits = (64U - page->pmc_width) % 64;
    *value = (u64)page->offset + (u64)((i64)(user_access_counter(index) << spare_bits) >> spare_bits);
    return page->lock == lock;
}
