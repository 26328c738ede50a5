/* The shared memory through which a command of cohort's hears of the regions of the programs that it starts.
 *
 * It is a System V segment: that needs no descriptor or file, cannot shrink under those who use it, and goes
 * when they do. The tool and the library may be of different releases, so docs/formats.md gives its format.
 * The tool trusts nothing that it reads there. */
#pragma once

#include "capture/regions/layout.h"
#include "capture/regions/log.h"
#include "capture/regions/pool.h"

#define CHANNEL_VARIABLE "COHORT_REGIONS"
#define CHANNEL_MAGIC 0x475254524f484f43ULL /* "COHORTRG" */

enum { CHANNEL_VERSION = 1, CHANNEL_WANTED_SIZE = 32 << 10 };

enum channel_request {
    CHANNEL_ASKS_NOTHING, /* but whether the program has regions */
    CHANNEL_ASKS_TIMES,   /* of entering and leaving them, in the log; the pool has their names */
    CHANNEL_ASKS_COUNTS,  /* by the layout, in the pool */
};

enum channel_answer {
    CHANNEL_JOINED = 1,
    CHANNEL_NOT_UNDERSTOOD = 2,
    CHANNEL_OTHER_NAMESPACE = 4, /* of PIDs, so that the tids of the process are not those of its samples */
};

/* The first three stay the same in every version. */
struct channel_head {
    u64 magic;
    u32 version;
    _Atomic u32 answers; /* of all the processes together */
    u32 request;
    i32 clock; /* for the times */
};

/* With CHANNEL_ASKS_NOTHING there is only the head. */
struct channel_memory {
    struct channel_head head;
    /* The names of the regions to count, with those within them; each ends in a NUL. With none, all are. */
    _Alignas(64) char wanted[CHANNEL_WANTED_SIZE];
    struct counter_layout layout;
    union {
        _Alignas(4096) struct region_pool pool;
        u8 pool_bytes[POOL_SIZE];
    };
    struct region_log log;
};

/* The tool's side. Zero is no channel. */
struct region_channel {
    struct channel_head *head;
    struct channel_memory *memory; /* all of it. With CHANNEL_ASKS_TIMES it is NULL until it is needed */
    bool has_body;
    clockid_t clock;
    int id;
};

MUST_CHECK struct error *region_channel_init(struct region_channel *channel, enum channel_request request,
                                             clockid_t clock);
void region_channel_deinit(struct region_channel *channel);

/* Adds what a command's environment needs to find the channel, if there is one. */
void region_channel_announce(const struct region_channel *channel, struct text_list *environment);

static inline bool region_channel_is_joined(const struct region_channel *channel)
{
    return channel->head && (channel->head->answers & CHANNEL_JOINED);
}

/* Attaches it if need be. NULL if it has no body. */
struct channel_memory *region_channel_memory_if_joined(struct region_channel *channel);

/* Notes the programs that found it and could not join. */
void region_channel_explain(const struct region_channel *channel, struct notes *notes);

/* The program's side: the memory that the environment names, if it asks for anything; or else NULL. */
struct channel_memory *region_channel_join(void);
