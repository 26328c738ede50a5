/* What a replay is told before its first record. */
#pragma once

#include "base/cursor.h"
#include "replay/switches.h"
#include "replay/time_ranges.h"

/* What the counted totals in a stream, if it has any, have to do with its samples. */
enum totals {
    TOTALS_SO_FAR,        /* the run goes on, and each is read just before the samples that it covers come */
    TOTALS_FINAL,         /* they cover the same time */
    TOTALS_OF_OTHER_SPAN, /* the samples stop early, or go on after the last totals */
};

struct replay_settings {
    u32 max_stack; /* the most frames that a stack keeps; or 0 */
    u32 cpu_count; /* of the machine; or 0 if that is not known */
    u32 lbr_depth; /* the most calls that an LBR call stack holds; or 0 if that is not known */
    enum totals totals;
    struct span regions; /* as a recording keeps them; or empty */
    struct time_edges edges;
    struct event_switches switches;
    bool follows_tasks;       /* the events are not those of whole CPUs */
    bool has_deferred_chains; /* the stream has records that complete earlier call chains */
    bool has_jit_dump;        /* one of its processes has mapped one */
    bool reads_interpreters;  /* the samples have just been taken, and Python's frames are wanted */
    bool counts_running;      /* each sample is told how many threads were on a CPU */
    bool weighs_by_wall_time; /* and its periods are divided by that */
    bool holds_nothing;       /* each sample is passed on as it comes, as a recorder needs */

    /* The consumers only want to know which binaries a stack may touch. So none is loaded to tell whether the
     * link register belongs in it, or whether an LBR call stack is whole. */
    bool takes_rough_stacks;

    /* The consumers only add samples up. So they do not mind the order of samples among themselves, and are
     * also charged for events that are sums of others. */
    bool adds_up;
};
