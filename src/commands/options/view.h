/* The options that shape a table of samples, shared by report and top. commands/analysis/view.h applies them.
 */
#pragma once

#include "commands/options/options.h"
#include "profile/filter.h"
#include "render/report/report.h"

struct view_settings {
    struct text_list sort;
    struct text_list fields;
    const char *default_keys;
    struct recorded_keys recorded_keys; /* borrowed by the view */
    struct metric_list metrics;
    enum grouping grouping;
    enum { MERGING_USUAL, MERGING_ON, MERGING_OFF } merging; /* of the kinds of core */
    u32 sort_member;
    bool has_sort_member;
    bool by_wall_time;
    u32 max_stack;
    u64 time_quantum;
    double percent_limit;
    enum { PERCENTAGE_ABSOLUTE, PERCENTAGE_RELATIVE } percentage;
    bool show_samples;
    bool show_period;
    bool shows_modes;
    bool shows_nanoseconds;
    bool skips_empty;
    struct id_list widths;
    enum call_key call_key;
    bool children;
    bool shows_metrics;
    bool branches;
    bool of_memory;
    struct name_pattern *parent; /* or NULL */
    bool needs_parent;
    struct event_switches switches;
    struct text_list added_keys; /* after those of --sort, or the default ones */

    struct graph_style graph;
    bool has_graph; /* the user has chosen one */
    bool has_order; /* the same */
};

/* As in perf. */
#define USUAL_PARENT "^sys_|^do_page_fault"

#define USUAL_TIME_QUANTUM (100 * NS_PER_MS)

#define USUAL_VIEW \
    .time_quantum = USUAL_TIME_QUANTUM, .graph = {GRAPH_ABSOLUTE, .value = COLUMN_OVERHEAD, .threshold = 0.5}
#define VIEW_DEFAULTS                                                                          \
    {                                                                                          \
        USUAL_VIEW, .default_keys = "comm,dso,symbol", .children = true, .shows_metrics = true \
    }
#define MEMORY_VIEW_DEFAULTS                                                                   \
    {                                                                                          \
        USUAL_VIEW, .default_keys = "comm,dso,symbol", .of_memory = true, .show_samples = true \
    }

/* The choices of --percentage. */
extern const char *const percentage_bases[];

DECLARE_OPTIONS(cell_options, struct view_settings);
DECLARE_OPTIONS(view_options, struct view_settings);   /* takes in cell_options */
DECLARE_OPTIONS(column_options, struct view_settings); /* for people, and not for CSV or JSON */
DECLARE_OPTIONS(empty_event_options, struct view_settings);
DECLARE_OPTIONS(merging_options, struct view_settings);
DECLARE_OPTIONS(grouping_options, struct view_settings); /* takes in merging_options */
DECLARE_OPTIONS(recorded_view_options,
                struct view_settings); /* grouping_options, and what needs a recording */

void view_settings_deinit(struct view_settings *settings);
