/* Makes readings of what threads have added up in a pool, with the cost of measuring that each count holds.
 * A meter borrows its layout and plan. Once it is made, any thread may use it. */
#pragma once

#include "base/containers/string_table.h"
#include "capture/regions/layout.h"
#include "capture/regions/pool.h"
#include "events/reading.h"

/* Zero is the empty one. */
struct region_meter {
    const struct counter_layout *layout;
    const struct plan *plan;
    u32 pass;
    size_t words;
    double *empty_region; /* the sums that one adds, by the words of a snapshot */
    double pair_time;     /* the nanoseconds that a begin and an end take */
    bool uses_rdpmc;
};

/* Measures empty regions on the calling thread, and so fails if the layout cannot be opened. */
MUST_CHECK struct error *region_meter_init(struct region_meter *meter, const struct counter_layout *layout,
                                           const struct plan *plan, u32 pass);
void region_meter_deinit(struct region_meter *meter);

/* Replaces the counters and the regions of the reading. Each region has the number of its name, and new names
 * are added. The empty name is that of WHOLE_RUN. */
void region_meter_read(const struct region_meter *meter, const struct region_pool *pool,
                       struct string_table *names, struct reading *reading);

/* Notes the calls that were not measured, and the regions that are still open. */
void region_meter_explain(const struct region_meter *meter, const struct region_pool *pool,
                          struct notes *notes);

/* The part of that which holds also where regions are only marked. */
void region_pool_explain(const struct region_pool *pool, struct notes *notes);
