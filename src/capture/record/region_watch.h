/* Follows a program's threads from region to region while it is recorded. Of all their changes it keeps those
 * that a sample has seen, so a recording grows with its samples and not with its markers. For the writer's
 * thread. */
#pragma once

#include "capture/regions/channel.h"
#include "perfdata/features/enclosures.h"
#include "replay/regions.h"

struct watched_thread {
    struct region_changes ahead; /* of the samples so far */
    size_t next;
    u32 path; /* as in a region_change */
    u32 written_path;
};

/* Zero but for the channel, which is borrowed and may be NULL, is the start. */
struct region_watch {
    struct region_channel *channel;
    MAP(struct watched_thread) threads; /* by tid */
    size_t changes_ahead;
    u64 last_sample_time;
    u64 forgotten_until; /* changes before this time are gone, though samples may still come */
    u64 doubtful_samples;
    struct region_writer writer;
};

/* Call it before each round's records are replayed. */
void region_watch_look(struct region_watch *watch);
void region_watch_take_sample(struct region_watch *watch, u32 tid, u64 time);

/* The thread has ended or run another program, and so is in no region. */
void region_watch_end_thread(struct region_watch *watch, u32 tid, u64 time);

/* Puts the changes since the last call into a file. */
void region_watch_enclose(struct region_watch *watch, struct description *description);
void region_watch_explain(const struct region_watch *watch, struct notes *notes);
void region_watch_deinit(struct region_watch *watch);
