/* A finished summary of calls, as text and as JSON. */
#pragma once

#include "base/io/output.h"
#include "views/calls/call_summary.h"

void calls_write_text(const struct call_summary *summary, struct output *output);
void calls_write_json(const struct call_summary *summary, const struct notes *notes, struct output *output);
