/* Samples one by one: as the lines of perf script, or as JSON lines. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"
#include "profile/filter.h"
#include "replay/stack.h"

enum script_field {
    FIELD_COMM,
    FIELD_PID,
    FIELD_TID,
    FIELD_CPU,
    FIELD_TIME,
    FIELD_PERIOD,
    FIELD_EVENT,
    FIELD_TRACE,
    FIELD_ADDR,
    FIELD_IP,
    FIELD_SYM,
    FIELD_SYMOFF,
    FIELD_DSO,
    FIELD_SRCLINE,
    FIELD_BRSTACK,
    FIELD_COUNT,
};

/* -F may speak for one kind of event, as in trace:comm,time. */
enum event_kind { KIND_OF_HARDWARE, KIND_OF_SOFTWARE, KIND_OF_TRACEPOINT, EVENT_KINDS };

/* Sets of BIT(field). */
struct field_choice {
    bool replaces; /* the defaults */
    u64 added, removed;
};

struct script_style {
    struct field_choice choices[EVENT_KINDS];
    bool is_json, hides_stacks, shows_nanoseconds;
    bool shows_tasks, shows_mappings, shows_switches, shows_losses;
    u32 max_stack;
};

/* Takes in one -F. */
MUST_CHECK struct error *script_style_choose(struct script_style *style, const char *text);

struct script_request {
    const struct script_style *style;
    const struct recording *recording;
    struct binary_set *binaries;
    struct naming naming;                /* its lines follow from the style */
    const struct filter_request *filter; /* or NULL */
    struct watcher watcher;
};

/* Prints the samples, on several threads, and notes what could not be seen. Refuses a field that no event
 * has. */
MUST_CHECK struct error *script_write(const struct script_request *request, struct output *output,
                                      struct notes *notes);

/* The counts of a stat file, as perf script prints them. */
MUST_CHECK struct error *script_write_counts(const struct recording *recording, bool is_json,
                                             struct output *output);
