/* A profile's stacks as frames instead of addresses: inlined calls are expanded, a cut stack is marked at its
 * root, and stacks that differ only within their functions are one. Children, call trees and flame graphs
 * start from here. */
#pragma once

#include "profile/profile.h"

struct trace {
    struct weight weight;
    struct sampled sampled; /* the same, without what spans a gap */
    u64 began_here;         /* those of them whose interval began in the function where it ended */
    u32 event, context;
    u32 own; /* the frame that the samples belong to */
    u32 depth;
    u32 shared; /* how many outermost frames it has in common with the trace before; 0 if their event or
                   context differ */
    u32 first;  /* the others, in `frames`, outermost first */
    u32 lender; /* the nearest earlier trace that shares fewer, and so has some of the shared ones */
};

/* Those that start with the same frames lie side by side. */
struct traces {
    VECTOR_OF(struct trace);
    struct id_list frames;
    u16 *shared;         /* that field of each trace, packed for scanning */
    struct weight *sums; /* of all the traces before each, and then of all */
};

/* Needs DETAIL_STACK. */
void traces_init(struct traces *traces, struct profile *profile);
void traces_deinit(struct traces *traces);

/* A frame by its distance from the root. */
static inline u32 trace_frame(const struct traces *traces, const struct trace *trace, u32 level)
{
    while (level < trace->shared)
        trace = &traces->items[trace->lender];
    return traces->frames.items[trace->first + level - trace->shared];
}
