/* Unwinds the stacks of a batch of records on several threads, before the recorder comes to them.
 *
 * It goes ahead through the batch with tasks of its own, and notes for each sample the mappings of its
 * moment. The threads then read the stacks with the code that the recorder would use, so the file does not
 * depend on how many they are. It only does early what the recorder does on demand, and may leave any sample
 * to that.
 *
 * It borrows the schema and the binaries. Its threads have ended when a call returns. Not for use by two
 * threads. */
#pragma once

#include "perfdata/rounds.h"
#include "replay/stacks/stack.h"

struct unwinders;

struct unwinders_settings {
    struct replay_settings replay; /* the recorder's */
    size_t count;                  /* of threads; or 0 to let the load decide */
    bool keeps_copies;             /* the recorder needs the copies of the stacks too */
};

struct unwinders *unwinders_create(const struct schema *schema, struct binary_set *binaries,
                                   struct unwinders_settings settings);
void unwinders_destroy(struct unwinders *unwinders);
DEFINE_AUTO(unwinders)

/* It must be given all records, in the recorder's order. */
MUST_CHECK struct error *unwinders_run(struct unwinders *unwinders, struct record_batch batch);

struct unwound_record {
    struct record record;      /* if it has a stack, then without its copy, unless those are kept */
    const struct stack *stack; /* NULL if none has been read */
    const struct stack
        *digest; /* some of its frames, which lie in the same binaries, met in the same order */
};

/* A record of the last batch. It lasts until the next call. */
struct unwound_record unwinders_record_at(struct unwinders *unwinders, size_t index);

/* Tells of the load: the recorder has been at work from then, by the monotonic clock, until now. */
void unwinders_note_work(struct unwinders *unwinders, u64 since);
