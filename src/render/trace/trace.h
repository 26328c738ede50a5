/* A trace of system calls, written as it goes: in perf trace's layout, or as one JSON document. The writer
 * borrows its output and the signatures. Not for use by two threads. */
#pragma once

#include "render/json.h"
#include "render/trace/arguments.h"
#include "views/calls/syscall_summary.h"

/* Zero, with the first three set, is ready for use. */
struct trace_writer {
    struct output *output;
    struct syscall_styles styles;
    bool shows_whole_calls; /* none is cut in two by another thread's */

    bool has_origin;
    u64 origin; /* the time that a line shows as 0; that of the first call, unless it is set before */
    struct output scratch;
    struct json json;
};

static inline void trace_writer_deinit(struct trace_writer *writer)
{
    syscall_styles_deinit(&writer->styles);
    output_deinit(&writer->scratch);
}

void trace_write_line(struct trace_writer *writer, const struct syscall *call);
void trace_write_loss(struct trace_writer *writer, u64 records);
void trace_write_summary(struct trace_writer *writer, const struct syscall_summary *summary,
                         bool with_errnos);

/* Calls may be written between these two if `with_calls` is set in both. The summary may be NULL. */
void trace_json_begin(struct trace_writer *writer, bool with_calls);
void trace_json_call(struct trace_writer *writer, const struct syscall *call);
void trace_json_end(struct trace_writer *writer, bool with_calls, const struct syscall_summary *summary,
                    u64 lost, const struct notes *notes);
