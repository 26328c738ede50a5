#include "base/memory.h"

#include "base/integers.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void memory_exhausted(void)
{
    if (on_exhaustion)
        on_exhaustion();
    abort();
}

enum { HUGE_PAGE = 2 << 20 };

/* The lower of ulimit -v and ulimit -d. */
static rlim_t memory_limit(void)
{
    struct rlimit address_space = {.rlim_cur = RLIM_INFINITY};
    struct rlimit data = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(address_space.rlim_cur, data.rlim_cur);
}

void heap_tune(size_t threads)
{
    /* Each small step of the heap is a system call that stops the other threads too. Pages cost nothing until
     * used. */
    enum { STEP = 32 << 20 };
    /* They do count against a limit, and a whole step would be refused long before a small one is reached. */
    if (memory_limit() / STEP >= 32)
        mallopt(M_TOP_PAD, STEP);
    mallopt(M_TRIM_THRESHOLD, 2 * STEP);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    /* Threads that share a heap wait for each other, but what has been freed in any further heap lies idle.
     * Beside those at work, a loader that waits has one. */
    mallopt(M_ARENA_MAX, (int)MIN(2 * threads - 1, 3 + threads / 8));

    /* Faults are a tenth of a short report, so the first step gets huge pages, but for its start, which is
     * all that a small job touches. */
    uintptr_t start = (uintptr_t)sbrk(0);
    void *volatile first_block = malloc(HUGE_PAGE / 4);
    uintptr_t end = (uintptr_t)sbrk(0);
    free(first_block);
    start = round_up(start + HUGE_PAGE / 2, HUGE_PAGE);
    if (start < end)
        madvise((void *)start, end - start, MADV_HUGEPAGE);
}

void heap_release_idle(void)
{
    malloc_trim(0);
}

static void *or_end(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

/* A fault costs more than filling its page does. The advice covers the whole block, so that a block with a
 * mapping of its own stays one mapping, which can grow without being copied. */
static void *with_huge_pages_if_large(void *memory, size_t size)
{
    if (size < 2 * HUGE_PAGE)
        return memory;
    uintptr_t start = (uintptr_t)memory - (uintptr_t)memory % (size_t)getpagesize();
    uintptr_t end = (uintptr_t)memory + malloc_usable_size(memory);
    int errnum = errno;
    madvise((void *)start, end - start, MADV_HUGEPAGE);
    errno = errnum;
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    void *memory = or_end(calloc(count ? count : 1, size ? size : 1));
    return with_huge_pages_if_large(memory, count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    void *resized = or_end(reallocarray(memory, count ? count : 1, size ? size : 1));
    return with_huge_pages_if_large(resized, count * size);
}

void *memory_for_table(size_t count, size_t size)
{
    /* A very large one loses little at its unaligned ends, and its fresh pages then need no clearing. */
    enum { LARGEST_ALIGNED = 8 * HUGE_PAGE };
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total < HUGE_PAGE || total > LARGEST_ALIGNED)
        return memory_zeroed(count, size);
    total = round_up(total, HUGE_PAGE);
    void *table = or_end(aligned_alloc(HUGE_PAGE, total));
    madvise(table, total, MADV_HUGEPAGE);
    return memset(table, 0, total);
}

void *memory_for_array(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total < HUGE_PAGE || total > SIZE_MAX / 2)
        return memory_resize(NULL, count, size);
    void *array = or_end(memalign(HUGE_PAGE, total));
    madvise(array, total - total % HUGE_PAGE, MADV_HUGEPAGE);
    return array;
}

void *memory_copy(const void *bytes, size_t size)
{
    char *copy = memory_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *text_copy(const char *text)
{
    return text ? memory_copy(text, strlen(text)) : NULL;
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_end(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}
