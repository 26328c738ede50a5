/* What the files that print samples share. */
#pragma once

#include "base/threads/relay.h"
#include "perfdata/features/tracepoints.h"
#include "render/script/script.h"
#include "replay/replay.h"
#include "replay/stack_health.h"

/* Text that is made once and printed many times. */
struct snippet {
    const char *bytes; /* NULL until it has been made */
    size_t size;
};

/* A stack that has been printed in this turn. The next of its thread mostly ends in the same lines. */
struct printed_stack {
    VECTOR_OF(struct printed_frame); /* outermost first */
    u64 turn, fields;
    u32 process_version, kernel_version;
    size_t end; /* of its text */
};

struct printed_frame {
    struct stack_address address;
    size_t length; /* of its lines and those of all its callers */
};

enum { PRINTED_STACKS = 8 };

/* Each thread has one. */
struct script {
    struct runner *runner;
    struct printed_stack printed[PRINTED_STACKS]; /* by the slot of the thread */
    const struct script_style *style;
    struct output *output;
    const struct schema *schema;
    struct replay *replay;
    struct code_finder finder;
    const struct code_table *code; /* the finder's */
    struct filter *filter;         /* or NULL */
    struct tracepoints *tracepoints;
    struct trace_field_list trace_fields;

    u64 *fields;                  /* of each event */
    struct snippet *names;        /* of each event */
    MAP(struct snippet) snippets; /* by fields and location */
    struct arena storage;
    struct output scratch;

    struct stack_counter stack_counter;
    VECTOR(u64) samples_by_binary;
};

/* Whether this event's samples are printed with their stacks. */
static inline bool script_shows_stack(const struct script *script, u32 event)
{
    u64 fields = script->schema->formats.items[event].layout.fields;
    return !script->style->hides_stacks && fields_have_stack(fields) &&
           (script->fields[event] & BIT(FIELD_IP));
}

/* The fields that an event's samples are printed with. */
u64 script_fields_of(const struct script_style *style, const struct event *event);
MUST_CHECK struct error *script_check_fields(const struct script_style *style, const struct schema *schema);

void script_write_text(struct script *script, const struct stream_sample *sample);
void script_write_json(struct script *script, const struct stream_sample *sample);

/* Starts a line with the task, the CPU and the time. */
void script_write_identity(struct script *script, u32 event, const struct sample *sample,
                           const struct thread *thread);

/* A record that is not a sample, if the style shows its kind. */
MUST_CHECK struct error *script_write_record(struct script *script, struct tasks *tasks,
                                             const struct record *record);
