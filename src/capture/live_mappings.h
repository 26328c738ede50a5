/* The mappings that a running process has now, from /proc. */
#pragma once

#include "capture/target.h"
#include "perfdata/record.h"

struct live_mappings {
    VECTOR_OF(struct mmap_record);
    char *text; /* which holds their paths */
};

/* `threads` are those of one process. There are no mappings if it has ended, or is not ours to look at. */
void live_mappings_init(struct live_mappings *mappings, const struct thread_list *threads);
void live_mappings_deinit(struct live_mappings *mappings);
