/* Registers, stack bytes and mappings in; return addresses out. It works for either architecture on any
 * machine. Not for use by two threads. */
#pragma once

#include "perfdata/sample.h"
#include "tasks/tasks.h"

/* Recordings hold these numbers, so new ones go last. */
enum stack_end {
    STACK_WHOLE,
    STACK_COPY_TOO_SHORT,
    STACK_NO_RULE,
    STACK_NO_BINARY,
    STACK_TOO_DEEP,
    STACK_NO_FRAME_POINTER,
    STACK_PAST_MAX_STACK,
    STACK_UNJUDGED,
    STACK_PAGE_ABSENT,
    STACK_PAST_LBR,
    STACK_END_COUNT,
};

enum { UNWIND_DEPTH_LIMIT = 4096 };

/* The sampled address, and then for each caller an address inside its call, one short of the return address.
 */
struct unwinding {
    VECTOR_OF(u64);
    enum stack_end end;
};

struct unwinder;

/* For the architecture of the binaries' recording. It borrows them. */
struct unwinder *unwinder_create(struct binary_set *binaries);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_AUTO(unwinder)

/* The result is valid until the next call. */
const struct unwinding *unwinder_run(struct unwinder *unwinder, const struct address_space *space,
                                     const struct sample_tail *sample);
