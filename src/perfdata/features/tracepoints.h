/* The fields of tracepoint samples, by the formats that their recording carries. A damaged format can crash
 * libtraceevent, unless the process provides base/isolation.h. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

struct tracepoints;

/* Names the kernel function at an address and says where it starts, or returns NULL. */
typedef const char *function_finder(void *context, u64 *address);

/* Formats that are damaged are left out. The recording is borrowed. */
struct tracepoints *tracepoints_create(const struct recording *recording, function_finder *find_function,
                                       void *context);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_AUTO(tracepoints)

/* Appends a sample's fields as the kernel would print them, not yet escaped. `id` is the event's config.
 * False if there is no format for it. */
bool tracepoints_print(struct tracepoints *tracepoints, u64 id, struct span raw, struct output *text);

enum trace_field_kind { TRACE_SIGNED, TRACE_UNSIGNED, TRACE_POINTER, TRACE_TEXT, TRACE_BYTES };

struct trace_field {
    const char *name;
    enum trace_field_kind kind;
    u64 number;
    struct span bytes; /* text has no NUL */
};

struct trace_field_list {
    VECTOR_OF(struct trace_field);
};

/* Replaces the list by those of a sample's own fields that lie within it. */
void tracepoints_fields(struct tracepoints *tracepoints, u64 id, struct span raw,
                        struct trace_field_list *fields);
