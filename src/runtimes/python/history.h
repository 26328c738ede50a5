/* What earlier samples have shown of who calls whom, by which frames that have changed since a sample are
 * judged. Zero knows nothing. Functions go by the numbers of their names. */
#pragma once

#include "base/containers/map.h"

#include <stdbool.h>

struct python_frame {
    u32 function;
    u32 line;
    u64 address; /* of the interpreter's frame */
};

struct call_history {
    /* The last caller of a function, by the address of the function's frame or 0 for any. Zero stands for C.
     */
    MAP(struct python_frame) callers;
    struct id_map calls;     /* how often each function was seen running under each caller, and under any */
    struct id_map occupants; /* the function whose frame had some size and address; or that several did */
};

void call_history_deinit(struct call_history *history);

/* The frames of one call of the eval loop, innermost first. */
void call_history_add_stack(struct call_history *history, const struct python_frame *frames, size_t count);

/* NULL if the function has not been seen with its frame there. */
const struct python_frame *call_history_caller(const struct call_history *history, u32 function, u64 address);

void call_history_add_call(struct call_history *history, u32 function, u32 caller);
bool call_history_has_call(const struct call_history *history, u32 function, u32 caller);

/* Notes a frame, and says whether another function's has ever taken up just the same bytes. */
bool call_history_add_occupant(struct call_history *history, u32 function, u64 address, u32 size);
