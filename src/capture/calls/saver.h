/* Keeps calls in a recording, which another thread writes. For the main thread. */
#pragma once

#include "events/metrics/metrics.h"
#include "perfdata/schema.h"
#include "replay/calls/call.h"

struct call_saver;

/* Opens the file, so that a bad path is found before anything runs. It borrows all that it is given. */
MUST_CHECK struct error *call_saver_create(const char *path, char *const *command_line,
                                           const struct metric_list *metrics, struct call_saver **saver);
void call_saver_destroy(struct call_saver *saver);
DEFINE_AUTO(call_saver)

/* Once the setup has its events. */
MUST_CHECK struct error *call_saver_begin(struct call_saver *saver, const struct call_setup *setup,
                                          const struct schema *side_band);

/* Once the run has started. */
MUST_CHECK struct error *call_saver_publish(struct call_saver *saver);

void call_saver_take_call(struct call_saver *saver, const struct call *call);
void call_saver_take_record(struct call_saver *saver, const struct record *record);

/* Hands what it has been given to the writer. False once that has failed. */
bool call_saver_flush(struct call_saver *saver);
MUST_CHECK struct error *call_saver_finish(struct call_saver *saver, struct notes *notes);
