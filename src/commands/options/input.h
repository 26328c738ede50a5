/* What every command that reads a recording shares: -i, the options that choose samples and find symbols, and
 * opening it all. */
#pragma once

#include "commands/options/options.h"
#include "commands/process/progress.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "profile/schedule/build.h"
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

struct input {
    struct recording *recording;
    struct binary_set *binaries;
    struct labels labels;
    struct naming naming;                /* that the user allows; inlined calls only if there are stacks */
    const struct filter_request *filter; /* NULL if it lets everything through */
    struct progress progress;
    bool is_standard_input;
    bool is_verbose;
};

MUST_CHECK struct error *input_open(struct input *input, struct input_settings *settings,
                                    struct notes *notes);
void input_deinit(struct input *input);

/* Works out the filter's ranges of time for this recording again, where several share the settings. */
MUST_CHECK struct error *input_focus(const struct input *input, struct input_settings *settings);

/* Opens a file, or standard output for NULL, to write to. Refuses the recording itself. */
MUST_CHECK struct error *input_open_output(const struct input *input, const char *path,
                                           struct output *output);
MUST_CHECK struct error *input_check_output(const struct input *input, const char *path);

/* The same for a recording that is not open. */
MUST_CHECK struct error *input_check_paths_differ(const char *recording, const char *path);

/* Starts a progress bar, which progress_deinit ends. */
struct watcher input_watch_samples(struct input *input);

/* Once the samples have been gone through: notes the filter's patterns that matched nothing. */
void input_explain_filter(const struct input *input, struct notes *notes);

/* Completes the settings of a profile with what the user has said of all the input. */
void input_settings_apply(const struct input_settings *settings, struct profile_settings *profile);

/* Builds the profile of the samples that pass the filters, and notes what it could not see. */
MUST_CHECK struct error *input_build_profile(struct input *input, struct profile_settings settings,
                                             struct notes *notes, struct profile **profile);

/* Builds the schedule of the chosen threads and times; or leaves it NULL if the recording does not have one.
 */
MUST_CHECK struct error *input_build_schedule(struct input *input, struct schedule_request request,
                                              struct schedule **schedule);
