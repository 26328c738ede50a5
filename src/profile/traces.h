/* A profile's stacks as frames instead of addresses: inlined calls are expanded, a cut stack is marked at its root, and
 * stacks that differ only within their functions are one. Children, call trees and flame graphs start from here. */
#pragma once

#include "profile/profile.h"

struct trace {
    struct weight weight;
    struct sampled sampled; /* the same, without what spans a gap */
    u32 event, context;
    u32 own;          /* the frame that the samples belong to */
    u32 first, depth; /* its frames in `frames`, innermost first */
};

struct traces {
    VECTOR_OF(struct trace);
    struct id_list frames;
};

/* Needs DETAIL_STACK. */
void traces_init(struct traces *traces, struct profile *profile);
void traces_deinit(struct traces *traces);
