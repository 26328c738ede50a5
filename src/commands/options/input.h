/* The options of every command that reads a recording: -i, and those that choose samples and find symbols.
 * commands/analysis/input.h opens what they name. */
#pragma once

#include "commands/options/options.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "store/address.h"

struct input_settings {
    const char *path;        /* NULL for a recording on standard input, or else perf.data */
    struct text_list merged; /* more recordings, folders of them and addresses */
    struct labels labels;    /* that a recording must have, as labels_match takes them */
    bool force;
    struct symbol_settings symbols;
    struct naming naming;
    struct filter_request filter;
    const char *time;
    struct id_list sockets;
    bool is_verbose;
    bool quiet;
};

#define INPUT_DEFAULTS                                       \
    {                                                        \
        .naming = {.demangles = true, .with_inlines = true } \
    }

DECLARE_OPTIONS(input_options, struct input_settings);
DECLARE_OPTIONS(merge_options, struct input_settings); /* for commands that open a collection */
DECLARE_OPTIONS(filter_options, struct input_settings);
DECLARE_OPTIONS(symbol_options, struct input_settings);

/* Parts of those, for commands that have no use for the rest. */
DECLARE_OPTIONS(force_options, struct input_settings);
DECLARE_OPTIONS(label_filter_options, struct input_settings);
DECLARE_OPTIONS(name_filter_options, struct input_settings);
DECLARE_OPTIONS(stack_filter_options, struct input_settings);
DECLARE_OPTIONS(callee_options, struct input_settings); /* for commands that show tables of rows */
DECLARE_OPTIONS(naming_options, struct input_settings);
DECLARE_OPTIONS(detailed_naming_options, struct input_settings); /* takes in naming_options */
DECLARE_OPTIONS(symbol_file_options, struct input_settings);

DECLARE_SETTER(option_add_names, struct text_list);
DECLARE_SETTER(option_add_path, struct text_list); /* which may have commas */
DECLARE_SETTER(option_add_label, struct labels);
DECLARE_SETTER(option_add_pattern, struct name_pattern *);

void input_settings_deinit(struct input_settings *settings);

/* NULL if it lets everything through. */
static inline const struct filter_request *input_settings_filter(const struct input_settings *settings)
{
    return filter_request_is_empty(&settings->filter) ? NULL : &settings->filter;
}

/* Whether they name anything but one recording. */
static inline bool input_settings_are_merged(const struct input_settings *settings)
{
    return settings->merged.count || is_address(settings->path);
}
