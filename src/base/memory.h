/* Allocation that cannot fail: when memory runs out, the handler that main has set ends the process. Sizes
 * from untrusted input are checked against the bytes that are really there before they get here. Everything
 * returned is released with free. Any thread may call. */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF(format_index) __attribute__((format(printf, format_index, 0)))
#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed memory for one object, or for `count` of them. */
#define NEW(type) NEW_ARRAY(type, 1)
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* Sets what memory_exhausted calls, before any thread starts. It must neither allocate nor return. Without
 * one, the process aborts. */
void memory_on_exhaustion(void (*handler)(void));

/* Also for an allocation that has failed inside a library. */
__attribute__((noreturn)) void memory_exhausted(void);

/* Yields what a library's function returns, where NULL or false may mean bad input as well as no memory.
 * Taking the second for the first would leave out names or frames in silence. */
#define UNLESS_EXHAUSTED(call)            \
    ({                                    \
        errno = 0;                        \
        __auto_type outcome_ = (call);    \
        if (!outcome_ && errno == ENOMEM) \
            memory_exhausted();           \
        outcome_;                         \
    })

ALLOCATES void *memory_zeroed(size_t count, size_t size);
ALLOCATES void *memory_resize(void *memory, size_t count, size_t size);

/* As memory_zeroed, for a table that is read at random: a large one gets huge pages where the kernel has any.
 */
ALLOCATES void *memory_for_table(size_t count, size_t size);

/* The same, but unset, so that the threads that fill it share the faults. */
ALLOCATES void *memory_for_array(size_t count, size_t size);

/* A copy of `size` bytes with a NUL after them. */
ALLOCATES void *memory_copy(const void *bytes, size_t size);

/* A copy of the text, or NULL for NULL. */
char *text_copy(const char *text);
ALLOCATES PRINTF(1) char *text_format(const char *format, ...);
ALLOCATES VPRINTF(1) char *text_format_list(const char *format, va_list arguments);

/* Sets malloc up for a program with so many threads at work. Call it first. */
void heap_tune(size_t threads);

/* Between two steps of a long job: gives back the pages that the first has freed, since those in the heaps of
 * its threads would lie idle in the second. */
void heap_release_idle(void);
