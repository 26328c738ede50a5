/* What stat's options do to groups that event_settings_finish_for_counting has made. Not for use by two
 * threads. */
#pragma once

#include "capture/choose/event_settings.h"

/* Gives each metric that was asked for groups of its own, in place of those that the metrics shared. */
MUST_CHECK struct error *events_unmerge_metrics(struct event_settings *settings, struct notes *notes);

/* Makes plain events of the groups that are only there for metrics, but for those that a PMU demands. */
void events_ungroup_metrics(struct event_settings *settings);

/* Drops the events and metrics of a hybrid CPU's other kinds of core. The kind is as "atom" or "cpu_atom". */
MUST_CHECK struct error *events_keep_core_kind(struct event_settings *settings, const char *kind);

/* Repeats all the groups for each cgroup that one of the patterns names. */
MUST_CHECK struct error *events_repeat_for_cgroups(struct event_settings *settings,
                                                   const struct text_list *patterns);
