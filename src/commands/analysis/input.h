/* One recording that a command has opened, with its binaries and the filter that the user has asked for. It
 * borrows the settings, and its profiles borrow from it. For the main thread. */
#pragma once

#include "commands/options/input.h"
#include "commands/process/progress.h"
#include "perfdata/recording.h"
#include "profile/profile.h"
#include "profile/schedule/build.h"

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
