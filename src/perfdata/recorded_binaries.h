/* What a recording knows of the binaries that ran: all that it takes to find their files and symbols. It
 * borrows from the recording, and any thread may read it. */
#pragma once

#include "perfdata/features/embedded.h"
#include "perfdata/features/enclosures.h"
#include "perfdata/origin.h"

struct recorded_binaries {
    struct origin origin;
    const struct build_id_list *build_ids;
    const struct embedded *embedded;
    struct enclosures enclosures;
    u64 mapping_count; /* of records that may name a binary */
    bool is_simpleperf;
    bool has_monotonic_times; /* as a jitdump has */
};
