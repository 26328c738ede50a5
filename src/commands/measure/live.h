/* A profile that is fed from the ring buffers of a running target: the source behind top. */
#pragma once

#include "capture/jit/watch.h"
#include "capture/open/sampler.h"
#include "commands/measure/run.h"
#include "perfdata/rounds.h"
#include "profile/build/builder.h"

/* Zero is unopened. */
struct live {
    struct run *run;
    struct sampler *sampler;
    struct round_sorter sorter;
    struct output round;
    struct binary_set *binaries;
    struct jit_watch *jit_watch;
    struct replay *replay;
    struct profile_builder *builder;
    bool reads_interpreters;
    bool removes_litter;
};

/* Afterwards sampler_schema says what the samples will hold. */
MUST_CHECK struct error *live_open(struct live *live, const struct request_list *events,
                                   const struct sampling_request *sampling,
                                   const struct target_request *target, struct redirection redirection,
                                   struct notes *notes);
MUST_CHECK struct error *live_start(struct live *live, const struct symbol_settings *symbols,
                                    const struct profile_settings *settings);

/* Takes in records until the deadline, the end of the run, or until `wake_fd` can be read. That may be -1. */
MUST_CHECK struct error *live_gather(struct live *live, u64 deadline, int wake_fd);

/* Makes a profile of the samples so far. Once it has been called, no earlier profile may be used, as the
 * code may have been named anew. */
MUST_CHECK struct error *live_snapshot(struct live *live, struct profile **profile);
void live_deinit(struct live *live);
