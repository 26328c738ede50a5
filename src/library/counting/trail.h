/* The regions that one thread is in, as it tells them to `cohort record`. A trail outlives its thread, and
 * serves a later one. Zero but for the channel is the start. For one thread at a time. */
#pragma once

#include "base/containers/string_table.h"
#include "capture/regions/channel.h"

struct trail_step {
    u32 name;
    u32 path; /* of the regions so far */
    u64 depth;
};

struct trail_path {
    char *text;
    u32 offset; /* of its slot in the pool */
};

struct trail {
    struct channel_memory *channel;
    u32 tid;
    struct string_table names;
    VECTOR(struct trail_step) steps;
    MAP(struct trail_path) paths; /* by the path before, and the last name */
};

void trail_begin(struct trail *trail, const char *name);
void trail_end(struct trail *trail, const char *name);

/* For a new thread, and for the child of a fork, which is in its parent's regions. It does not allocate. */
void trail_take_thread(struct trail *trail);
void trail_leave_thread(struct trail *trail);
