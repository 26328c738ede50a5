/* The settings and the work of report, on which mem report builds. */
#pragma once

#include "commands/command.h"
#include "commands/options/code.h"
#include "commands/options/input.h"
#include "render/report/threads.h"

struct report_settings {
    struct input_settings input;
    struct view_settings view;
    struct code_settings code;
    enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN } format;
    const char *peeked; /* the name of a function, or NULL */
    bool is_hierarchy;
    const char *path;
    const char *separator;
    bool is_abridged; /* Markdown with no limit of the user's */
    bool uses_tui;
    bool quiet;
    bool header;
    bool header_only;
    bool dump;
    bool statistics;
    bool lists_tasks;
    bool lists_mappings;
    bool shows_topology;
    bool shows_thread_counts;
    enum counts_layout counts_layout;
    const char *name_part;
    bool has_raw_traces;
};

DECLARE_OPTIONS(report_options, struct report_settings);

/* Parts of that: what chooses among rows and samples, and what prints other things than rows. */
DECLARE_OPTIONS(report_row_options, struct report_settings);
DECLARE_OPTIONS(report_listing_options, struct report_settings);

/* Both take a struct report_settings. */
void report_settings_deinit(void *options);
MUST_CHECK struct error *run_report(void *options, struct invocation *invocation);
