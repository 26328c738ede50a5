/* Steps through a JVM's frames in the copy of a stack, for the unwinder, and notes the methods of each. It
 * needs no frame pointers. What the copy holds is of the sample's moment: the memory only says what it means.
 * Not for use by two threads. */
#pragma once

#include "runtimes/java/code_cache.h"
#include "unwind/state.h"

/* The methods that one frame of the unwinding stands for. */
struct java_call {
    size_t depth;
    size_t first_frame;
    size_t frame_count;
};

struct java_walker {
    const struct architecture *architecture;
    struct java_process java;      /* this and the next are those of the sample at hand */
    struct java_code_cache *cache; /* borrowed */
    VECTOR(struct java_call) calls;
    struct java_frames frames;
};

void java_walker_deinit(struct java_walker *walker);

/* As the `step` of an unwind_guide. */
bool java_walker_step(struct java_walker *walker, struct unwind_state *state, size_t depth, u64 address,
                      bool was_interrupted);
