/* Threads that share one output. Each writes the text of a numbered turn by itself and hands it in, and the
 * turns reach the output in order, so that is the same for any number of threads. It borrows the output. */
#pragma once

#include "base/io/output.h"

struct relay;

struct relay *relay_create(struct output *output);
void relay_destroy(struct relay *relay);
DEFINE_AUTO(relay)

/* Takes a turn's text, from any thread, and leaves `text` empty. Turns count from 0, and none may be left
 * out. It waits only if earlier turns are far behind. Says whether more are wanted: they are not once the
 * output has failed, or after the turn that `is_last`. */
bool relay_hand_in(struct relay *relay, u64 turn, struct output *text, bool is_last);
