/* The compiled code that one process has at the time of its last sample: its own, and what its forebears had
 * when they forked. It lies over the process's mappings, whatever the kernel says of those later. Not for use
 * by two threads. */
#pragma once

#include "symbols/binary.h"
#include "tasks/address_space.h"

struct jit_view {
    VECTOR_OF(struct jit_layer); /* the process's own come last */
    u64 started_at;              /* the time of its fork or exec; or 0 */
    u64 next_time;               /* from which jit_view_catch_up is due; UINT64_MAX for never */
    bool has_code;
    struct mapping found;
};

/* Empties it, for a process that has begun to run another program. */
void jit_view_restart(struct jit_view *view, u64 time);
void jit_view_inherit(struct jit_view *child, const struct jit_view *parent, u64 time);
void jit_view_copy(struct jit_view *copy, const struct jit_view *view);
void jit_view_deinit(struct jit_view *view);

/* Adds a binary of JIT code, unless it is there. `time` is when it was mapped, or 0. */
void jit_view_add(struct jit_view *view, struct binary *binary, u64 time);

/* Says whether an address may now mean something else. */
bool jit_view_catch_up(struct jit_view *view, u64 time);

/* The compiled code at an address, valid until the next call; or NULL. `is_shared` is said of the memory
 * there. */
const struct mapping *jit_view_find(struct jit_view *view, u64 address, bool is_shared);

/* How far the clock of a dump that no recorder has followed is ahead of the samples', as in a time namespace.
 * The binary's code must have been loaded. */
u64 jit_clock_lead(const struct binary *binary, u64 mapped_at);
