/* The table `events`: the events of one setup, as rows and back. */
#pragma once

#include "profile/merge/setups.h"
#include "store/rows.h"

/* Appends the rows, and returns the setup's id. Profiles have the same one only if the server may add up all
 * that they hold: they have the same events, flaws, metrics and CPU model, and all or none have totals. */
u64 stored_events_write(const struct plain_events *plain, const struct output *metrics, const char *cpu_model,
                        struct output *rows);

/* What is asked for, after `setup`. */
#define STORED_EVENT_COLUMNS                                                                    \
    "event, name, group_number, group_name, attr, core_kind, cgroup, unit, scale, is_off_cpu, " \
    "is_unaccounted, "                                                                          \
    "shown_beside, parts, metrics"

/* Zero has none. */
struct stored_events {
    struct stream_events events;
    struct output metrics; /* as feature_write_metric_pairs gives them */
};

void stored_events_deinit(struct stored_events *stored);

/* Rows must come in the order of their events. One that comes again is passed over. */
void stored_events_take_row(struct stored_events *stored, struct cursor *row);

/* Whether there are any, and they fit together. */
bool stored_events_are_sound(const struct stored_events *stored);
