/* Unwinds the stacks of a batch of records on several threads, before the recorder comes to them.
 *
 * A replay of its own goes ahead through the batch, and notes for each sample the mappings of its moment. The
 * threads then read the stacks with the code that the recorder would use, so the file does not depend on how
 * many they are. It only does early what the recorder does on demand, and may leave any sample to that.
 *
 * It borrows the schema and the binaries. Its threads have ended when a call returns. Not for use by two
 * threads. */
#pragma once

#include "perfdata/rounds.h"
#include "replay/stack.h"

struct unwinders;

/* A `count` of 0 lets the load decide how many threads there are. */
struct unwinders *unwinders_create(const struct schema *schema, struct binary_set *binaries,
                                   struct replay_settings settings, size_t count);
void unwinders_destroy(struct unwinders *unwinders);
DEFINE_AUTO(unwinders)

/* It must be given all records, in the recorder's order. */
MUST_CHECK struct error *unwinders_run(struct unwinders *unwinders, struct record_batch batch);

/* The stack of a record of the last batch, which lasts until the next; or NULL if it has not been read. */
const struct stack *unwinders_stack_of(struct unwinders *unwinders, size_t index);

/* Tells of the load: the recorder has been at work from then, by the monotonic clock, until now. */
void unwinders_note_work(struct unwinders *unwinders, u64 since);
