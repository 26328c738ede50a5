/* What the workloads share. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

INLINE long number(const char *text)
{
    return strtol(text, NULL, 10);
}

/* Pages that each fault exactly once when they are first written. */
INLINE volatile char *fresh_pages(long count)
{
    size_t size = (size_t)(count * sysconf(_SC_PAGESIZE)) + 1;
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        exit(1);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return (volatile char *)pages;
}

INLINE void spin(long turns)
{
    for (long i = 0; i < turns; i++)
        __asm__ volatile("" : "+r"(i));
}

INLINE long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Uses that much CPU time, nearly all of it in the calling function itself. */
INLINE void spin_for(long milliseconds)
{
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        spin(1000000);
}
