/* Calls in a recording. Each is a sample of a made-up tracepoint, cohort:call, at the time of its end, so
 * that any tool can show it. Its period is the call's own duration, its chain the function and the caller,
 * and its fields the rest. The setup is in an enclosure. docs/formats.md has both layouts. */
#pragma once

#include "replay/calls/call.h"
#include "replay/replay.h"

enum { STORED_CALLS_VERSION = 1 };

/* Its records other than samples have the sample id of events that `is_extended`, and of those ids. */
MUST_CHECK struct error *call_schema_init(struct schema *schema, const struct call_setup *setup,
                                          const struct schema *side_band);

void call_encode(const struct call *call, const struct call_setup *setup, const struct schema *schema,
                 struct output *records);
void call_setup_encode(const struct call_setup *setup, struct output *bytes);

bool recording_has_calls(const struct recording *recording);
MUST_CHECK struct error *call_setup_decode(struct call_setup *setup, const struct recording *recording);

/* Passes on the calls of a recording, as a consumer of its replay. */
struct call_reader {
    const struct call_setup *setup;
    struct call_listener listener;
};

struct consumer call_reader_consumer(struct call_reader *reader);
