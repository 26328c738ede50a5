/* Copies of the samples that a stage holds back for one thread. Zero holds none. */
#pragma once

#include "base/io/output.h"
#include "replay/stages/stage.h"

struct held_samples {
    VECTOR_OF(struct held_sample);
    struct output records;
};

/* For a sample of one charge. False if too much is held already, so that a file which never completes its
 * samples cannot fill the memory. */
bool held_samples_add(struct held_samples *held, const struct stream_sample *sample);
void held_samples_deinit(struct held_samples *held);

/* A held sample, decoded again, with its thread as that is now. `sample` points to the other fields. */
struct restored_sample {
    struct stream_sample sample;
    struct record record;
    struct sample data;
    struct charge charge;
};

MUST_CHECK struct error *held_samples_restore(const struct held_samples *held, size_t index,
                                              const struct stage_context *context,
                                              struct restored_sample *restored);
