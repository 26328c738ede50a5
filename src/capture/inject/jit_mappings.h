/* Turns the jitdumps of a recording into ELF files, and into the mappings that put each where its code lay.
 * Zero has none. It borrows the recording and the binaries. Not for use by two threads. */
#pragma once

#include "capture/inject/build_id_table.h"
#include "perfdata/recording.h"
#include "symbols/binary_set.h"

struct jit_mappings {
    VECTOR_OF(struct jit_mapping); /* in time order */
    size_t written;
    struct binary_set *binaries;
    struct string_table paths;
    struct id_map file_counts;     /* by pid */
    struct id_map converted_dumps; /* the ids of their binaries */
    struct id_map mapped_pids;     /* the processes whose present program has had one of the mappings */
};

/* Writes the files, as jitted-PID-N.so beside each dump, or in the working folder if the dump is gone. */
MUST_CHECK struct error *jit_mappings_make(struct jit_mappings *mappings, const struct recording *recording,
                                           struct binary_set *binaries, struct build_id_table *build_ids,
                                           struct notes *notes);
void jit_mappings_deinit(struct jit_mappings *mappings);

/* Appends the records of those that are earlier than a time, and have not been written yet. */
void jit_mappings_write_before(struct jit_mappings *mappings, u64 time, const struct sample_layout *layout,
                               struct output *records);

/* Takes each record in turn, and says whether it is to be left out: the mapping of a dump, or one of
 * anonymous memory that would hide the files, as the kernel tells of whenever a compiler changes a page's
 * protection. */
MUST_CHECK struct error *jit_mappings_judge(struct jit_mappings *mappings, const struct record *record,
                                            bool *is_replaced);
