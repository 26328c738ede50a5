/* Follows the perf maps and jitdumps of running processes, which gives their lines times. What it reads goes
 * into the processes' binaries at once, and can be enclosed in a recording. Not for use by two threads, and
 * no other may use those binaries during a call. */
#pragma once

#include "perfdata/features/description.h"
#include "symbols/binary_set.h"

struct jit_watch_settings {
    const struct perf_event_attr *attr; /* borrowed; its clock is that of the samples */
    bool removes_litter;                /* that of litter.h */
};

struct jit_watch;

/* It borrows the binaries, which borrow from it what it has read. */
struct jit_watch *jit_watch_create(struct binary_set *binaries, struct jit_watch_settings settings);
void jit_watch_destroy(struct jit_watch *watch);
DEFINE_AUTO(jit_watch)

/* Starts to follow the processes that a round shows to have JIT code, and looks at the files if that is due.
 * Call it before the round is replayed. */
MUST_CHECK struct error *jit_watch_take_round(struct jit_watch *watch, const struct output *round);

/* Looks at all files now. Says whether any had grown since the last call. */
bool jit_watch_look(struct jit_watch *watch);

/* Adds the history of each process, but for those that an earlier call has given to their end. */
void jit_watch_enclose(struct jit_watch *watch, struct description *description);

const struct notes *jit_watch_notes(const struct jit_watch *watch);
