/* Registers, stack bytes and mappings in; return addresses out. It works for either architecture on any
 * machine. Not for use by two threads. */
#pragma once

#include "perfdata/sample.h"
#include "tasks/tasks.h"
#include "unwind/state.h"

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
    STACK_APPROXIMATE, /* this and the next are of an interpreter's frames, however the rest ended */
    STACK_NOT_READ,
    STACK_LEFT_GOROUTINE,
    STACK_IN_JIT_CODE,
    STACK_END_COUNT,
};

enum { UNWIND_DEPTH_LIMIT = 4096 };

/* A frame of CPython's eval loop, with what it held when the sample was taken. */
struct eval_call {
    size_t depth; /* its place in the unwinding */
    struct unwind_state state;
    u64 frame_end; /* its caller's stack pointer; or 0 if that was not found */
    const struct rule *rule;
    u64 trampoline; /* an address in its caller, if that is a trampoline; or 0 */
};

/* A bit for each word before the frame's end that only keeps a register for the caller. */
u128 eval_call_saved_words(const struct eval_call *call);

/* The sampled address, and then for each caller an address inside its call, one short of the return address.
 */
struct unwinding {
    VECTOR_OF(u64);
    enum stack_end end;
    VECTOR(struct eval_call) eval_calls; /* innermost first */
};

struct unwinder;

/* For the architecture of the binaries' recording. It borrows them. */
struct unwinder *unwinder_create(struct binary_set *binaries);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_AUTO(unwinder)

/* What knows the frames of a runtime's own code. */
struct unwind_guide {
    void *context;
    /* Is told each such frame, by its place and its address in the unwinding. It leaves the caller's
     * registers in the state and says so, or else leaves them as they are. */
    bool (*step)(void *context, struct unwind_state *state, size_t depth, u64 address, bool was_interrupted);
};

/* What the next runs know of the process's JIT code. Both may be NULL, and are borrowed. */
void unwinder_know_jit_code(struct unwinder *unwinder, struct jit_view *view,
                            const struct unwind_guide *guide);

/* The result is valid until the next call. If the sample's call chain has a user part, Go's stacks go on by
 * that where they leave the copy. */
const struct unwinding *unwinder_run(struct unwinder *unwinder, const struct address_space *space,
                                     const struct sample_tail *sample);
