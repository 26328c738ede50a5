/* Has the programs of a command count their own regions, and collects what they have counted. Nothing else is
 * on the counters meanwhile, so a group that fits for stat fits here. For the main thread. */
#pragma once

#include "capture/regions/channel.h"
#include "capture/regions/meter.h"

/* Zero is unopened. */
struct region_collector {
    struct region_channel channel;
    struct counter_layout *layout; /* a copy that the programs cannot change */
    struct region_meter meter;
};

/* Asks for the events of one pass, in the regions of those names and all within them; or with no names, in
 * all. It borrows the plan. */
MUST_CHECK struct error *region_collector_init(struct region_collector *collector, const struct plan *plan,
                                               u32 pass, const struct text_list *wanted);
void region_collector_deinit(struct region_collector *collector);

/* As region_meter_read. */
void region_collector_read(const struct region_collector *collector, struct string_table *names,
                           struct reading *reading);

/* At the end of a run. `names` are those of the last reading. */
void region_collector_explain(const struct region_collector *collector, const struct text_list *wanted,
                              const struct string_table *names, struct notes *notes);
