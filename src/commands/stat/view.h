/* How counts are shown: the options and the wiring that stat, stat record and stat report share. */
#pragma once

#include "commands/options/options.h"
#include "render/stat/stat.h"

struct stat_view_settings {
    const char *aggregation_option; /* the name of the one that chose it, or NULL */
    enum aggregation aggregation;
    enum stat_format format; /* as --format gives it */
    const char *separator;
    bool json_lines;
    bool simpleperf_csv;
    bool metrics_only;
    bool big_numbers;
    bool scales;
    bool merges;
    bool quiet;
    u32 verbosity;
    u32 cache_level; /* of --per-cache; 0 for the last */
    bool merges_kinds;
    bool shows_each_run;
    bool clears_screen;
    bool has_summary;
    bool names_summary;

    const char *path;
    u32 log_fd;
    bool append;
};

#define STAT_VIEW_DEFAULTS                                                                 \
    {                                                                                      \
        .aggregation = AGGREGATE_ALL, .big_numbers = true, .scales = true, .merges = true, \
        .names_summary = true, .log_fd = STDERR_FILENO                                     \
    }

DECLARE_OPTIONS(stat_view_options, struct stat_view_settings);
DECLARE_OPTIONS(stat_output_options,
                struct stat_view_settings); /* -o, which stat record has another use for */
DECLARE_OPTIONS(stat_region_options, struct stat_view_settings);
DECLARE_OPTIONS(stat_domain_options, struct stat_view_settings); /* rows that a stat file cannot describe */

/* Borrows what it is given. */
struct stat_view {
    const struct stat_view_settings *settings;
    const struct stat_setup *setup;
    const struct metric_list *metrics;
    struct notes *notes;
    bool has_default_events; /* the user has named none */
    struct output output;
    struct stat_printer printer;
    struct reading previous;
};

/* The caller has set the fields before `output`. */
MUST_CHECK struct error *stat_view_open(struct stat_view *view);
void stat_view_deinit(struct stat_view *view);

MUST_CHECK struct error *stat_view_interval(struct stat_view *view, const struct reading *reading);

/* Shows the runs together, and closes the output. */
MUST_CHECK struct error *stat_view_finish(struct stat_view *view, const struct reading *runs, size_t count);
