/* One of the interpreter's frames, as it is in memory now. A frame that has returned stays as it was until
 * another takes its place. */
#pragma once

#include "runtimes/python/code.h"

struct interpreter_frame {
    u64 address;
    struct python_code code;
    u64 instruction;
    u64 previous;
    bool is_entry;         /* C has called it; only CPython 3.11 says so */
    bool is_on_data_stack; /* and not in a generator */
};

/* Whether there is a frame at the address. */
bool interpreter_frame_at(struct python_codes *codes, const struct python_process *process, u64 address,
                          struct interpreter_frame *frame);

/* The nearest frame of the same data stack that ends at or before the address. */
bool interpreter_frame_below(struct python_codes *codes, const struct python_process *process, u64 address,
                             struct interpreter_frame *frame);

/* Whether a frame could lie at the address, given that the other one has called it. */
bool interpreter_frame_is_followed_at(const struct interpreter_frame *caller, u64 address);

/* Whether it has returned, or is about to. Its caller's place may then have gone to another function. */
bool interpreter_frame_has_returned(const struct python_process *process,
                                    const struct interpreter_frame *frame);
