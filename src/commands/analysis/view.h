/* Turns the options that shape a table of samples into the settings of a profile, a table and a layout. For
 * the main thread. */
#pragma once

#include "commands/options/view.h"

/* For rows that will be nested. */
MUST_CHECK struct error *view_settings_prepare_hierarchy(struct view_settings *settings,
                                                         const struct operands *operands);

/* The keys that --sort and -F name, for deciding what to sample before there is a view. */
struct sort_key_list view_settings_named_keys(const struct view_settings *settings);

/* An error for the kinds of view that a database cannot give, however its profiles were recorded. */
MUST_CHECK struct error *view_settings_check_for_database(const struct view_settings *settings);

/* An error unless some samples have a data source. */
MUST_CHECK struct error *schema_check_accesses(const struct schema *schema);

struct view {
    struct profile_settings profile;
    struct table_settings table;
    struct report_layout layout;
};

/* `filter` may be NULL. The view borrows the metrics. */
MUST_CHECK struct error *view_init(struct view *view, struct view_settings *settings,
                                   const struct schema *schema, const struct filter_request *filter,
                                   struct notes *notes);
void view_deinit(struct view *view);

/* For a view that shows one table at a time, and so starts with all kinds of core unless told otherwise. */
void view_offer_all_kinds(struct view *view, const struct view_settings *settings);
