/* Whether two events are the same. This is the one place that knows all that defines an event; a caller says
 * which aspects matter to its question. Any thread may use it. */
#pragma once

#include "base/io/output.h"
#include "events/event.h"

enum event_aspect {
    ASPECT_SOURCE =
        1 << 0, /* what is counted: the PMU, its configs, a breakpoint's fields, a tracepoint's filter */
    ASPECT_LEVELS = 1 << 1,  /* :u and :k */
    ASPECT_CONTEXT = 1 << 2, /* :h, :G, :H and :I, whose defaults differ between profilers */
    ASPECT_CPUS = 1 << 3,    /* the kind of core, and the CPUs that it can be opened on */
    ASPECT_CGROUP = 1 << 4,
    ASPECT_METHOD = 1 << 5, /* how it is measured: period or frequency, precision, :D and :e */

    ASPECT_PRIVILEGE = ASPECT_LEVELS | ASPECT_CONTEXT,
    ASPECT_ALL = ASPECT_SOURCE | ASPECT_PRIVILEGE | ASPECT_CPUS | ASPECT_CGROUP | ASPECT_METHOD,
};

/* Whether the events are the same in each of those aspects. Their names and their groups play no part. */
bool events_agree(const struct event *a, const struct event *b, unsigned aspects);

/* Whether the events of two recordings, perhaps from different machines, count the same thing. */
bool events_count_alike(const struct event *a, const struct event *b);

/* Appends a text that is the same for the lists of two recordings only if their samples may be added up: they
 * have the same events at the same rates, in the same groups. The CPU's model counts where an event's meaning
 * depends on it. */
void event_list_write_setup(const struct event_list *list, const char *cpu_model, struct output *text);

/* The same for people, as "{cycles at 99 Hz, instructions at 99 Hz}, with stacks". The caller frees it. */
ALLOCATES char *event_list_describe_setup(const struct event_list *list, const char *cpu_model);

/* The first event of the list that agrees with one in those aspects. */
u32 event_list_first_alike(const struct event_list *list, u32 event, unsigned aspects);
