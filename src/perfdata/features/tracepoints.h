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

/* One of them, which is all zero if it is not there. */
struct trace_field tracepoints_field(struct tracepoints *tracepoints, u64 id, struct span raw,
                                     const char *name);

/* What is known of a field without a sample. */
struct trace_field_form {
    enum trace_field_kind kind;
    bool is_reworded; /* the kernel prints "NAME=" and then something other than this number in decimal */
};

/* False if the tracepoint has no such field of its own. */
bool tracepoints_describe(struct tracepoints *tracepoints, u64 id, const char *name,
                          struct trace_field_form *form);

/* Adds the names of a tracepoint's own fields. False if there is no format for it. */
bool tracepoints_list_fields(struct tracepoints *tracepoints, u64 id, struct text_list *names);

/* Appends the value as it lies in the sample. */
void trace_field_write(const struct trace_field *field, struct output *text);

/* What follows "NAME=" at the start of a word in a print format or in what it printed; or NULL. */
const char *trace_text_after_name(const char *text, const char *name);
