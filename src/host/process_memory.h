/* Reads the memory of a running process, which may change or go at any moment. Each page is read once and
 * then kept until the next process_memory_begin, so that what lies on one page is of one moment. Zero is
 * ready for use. Not for use by two threads. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

struct process_memory {
    u32 pid;
    int errnum; /* why the process as a whole cannot be read, such as ESRCH or EPERM; or 0 */
    VECTOR(struct memory_page) pages;
};

void process_memory_begin(struct process_memory *memory, u32 pid);
void process_memory_deinit(struct process_memory *memory);

/* False unless all the bytes could be read. No more than PROCESS_MEMORY_LIMIT are between two beginnings. */
enum { PROCESS_MEMORY_LIMIT = 4 << 20 };
MUST_CHECK bool process_memory_read(struct process_memory *memory, u64 address, void *bytes, size_t size);

/* 0 if it cannot be read. */
u64 process_memory_word(struct process_memory *memory, u64 address);
