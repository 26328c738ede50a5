/* The waits that are under way, so that a file which takes over from another can go on with them. Zero knows
 * of none. */
#pragma once

#include "base/containers/map.h"
#include "base/io/output.h"
#include "perfdata/schema.h"

struct open_waits {
    MAP(struct open_wait) threads; /* by tid */
    u64 last_time;                 /* of any record, where a reader ends a file's waits */
};

void open_waits_deinit(struct open_waits *waits);

/* Each of these is given every record as it is written. */
void open_waits_take_sample(struct open_waits *waits, const struct schema *schema, u32 event,
                            const struct sample *sample, struct span written);
void open_waits_take_record(struct open_waits *waits, const struct schema *schema,
                            const struct record *record);

/* Appends each wait's sample and switch again, as of the last time. */
void open_waits_put(const struct open_waits *waits, const struct schema *schema, struct output *records);
