/* The feature sections of a file that is being written: what it says about its machine and its events.
 * Zero is the empty description. */
#pragma once

#include "perfdata/schema.h"
#include "perfdata/write/encode.h"

#include <time.h>

struct description {
    struct output bodies[FEATURE_LIMIT];
    u64 present[FEATURE_LIMIT / 64];
};

void description_deinit(struct description *description);

static inline bool description_has(const struct description *description, unsigned feature)
{
    return description->present[feature / 64] & BIT(feature % 64);
}

/* Marks the feature as present, and returns its body for appending. */
struct output *description_body(struct description *description, enum feature feature);

/* The same for cohort's own feature, which starts with its version. */
struct output *description_own_feature(struct description *description);

/* Adds a key to cohort's own feature. docs/formats.md lists them. */
PRINTF(3) void description_set(struct description *description, const char *key, const char *format, ...);

void describe_machine(struct description *description, char *const *command_line);

/* What a clock reads at this date, by which readers give the time of day of a sample. */
void describe_clock(struct description *description, clockid_t clock);

/* Names, groups, what only cohort knows of each event, and the formats of tracepoints. */
MUST_CHECK struct error *describe_events(struct description *description, const struct schema *schema);

/* An event's attr as files hold it, in the fewest bytes that hold every event's, since perf refuses an attr
 * larger than its own. */
u32 schema_attr_size(const struct schema *schema);
void put_attr(struct output *output, const struct event *event, u32 size);
