/* The options that name events and metrics, shared by every command that measures. */
#pragma once

#include "capture/choose/event_settings.h"
#include "commands/options/options.h"

DECLARE_OPTIONS(event_options, struct event_settings);
DECLARE_OPTIONS(rare_event_options, struct event_settings); /* for record alone */
DECLARE_OPTIONS(cgroup_options, struct event_settings);
DECLARE_OPTIONS(topdown_options, struct metric_list);
DECLARE_SETTER(option_add_metric, struct metric_list);

#define METRIC_OPTION(letter, type, field)                                                       \
    OPTION_WITH(letter, "metric|metrics", "METRIC", type, field,                                 \
                "Show a metric such as ipc or a group of them, or define one as 'NAME=FORMULA'", \
                option_add_metric)
