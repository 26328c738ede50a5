/* Gives each of several runs the same standard input.
 *
 * A file is read from the same offset each time. A pipe or a socket is passed on through a new pipe for each
 * run, by a thread that keeps a copy in a temporary file. Nothing is taken from it until a run has read, and
 * nothing waits for it but a run that reads, so an unrelated pipe is left as it was. A terminal or another
 * device is left to the runs.
 *
 * Not for use by two threads. */
#pragma once

#include "base/error.h"

struct same_input;

/* Of our standard input, from where it stands now. */
MUST_CHECK struct error *same_input_create(struct same_input **created);
void same_input_destroy(struct same_input *input);
DEFINE_AUTO(same_input)

/* `fd` is to be the run's standard input until same_input_end_run. It stays ours, and may be 0 itself. */
MUST_CHECK struct error *same_input_begin_run(struct same_input *input, int *fd);

/* Fails if the run could not be given all that it asked for. */
MUST_CHECK struct error *same_input_end_run(struct same_input *input);
