/* Samples one by one: as the lines of perf script, or as JSON lines. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "render/script/event_files.h"
#include "render/script/places.h"
#include "render/script/style.h"
#include "replay/stacks/stack.h"

struct script_request {
    const struct script_style *style;
    const struct recording *recording;
    struct binary_set *binaries;
    struct naming naming;                /* its lines follow from the style */
    const struct filter_request *filter; /* or NULL */
    const struct place_choice *places;   /* or NULL */
    struct event_switches switches;
    struct event_files *event_files; /* which get the samples in place of the output; or NULL */
    struct watcher watcher;
};

/* Prints the samples, on several threads, and notes what could not be seen. Refuses a field that no event
 * has. */
MUST_CHECK struct error *script_write(const struct script_request *request, struct output *output,
                                      struct notes *notes);

/* The counts of a stat file, as perf script prints them. */
MUST_CHECK struct error *script_write_counts(const struct recording *recording, bool is_json,
                                             struct output *output);
