/* Which samples a view is about. Zero, with a request, is ready for use. Not for use by two threads. */
#pragma once

#include "profile/places.h"
#include "profile/replay.h"
#include "profile/time_ranges.h"

/* An empty list lets everything through. */
struct filter_request {
    struct text_list comms, binaries, symbols;
    struct id_list pids, tids, cpus;
    struct time_ranges times;
};

void filter_request_deinit(struct filter_request *request);
bool filter_request_is_empty(const struct filter_request *request);

enum admission {
    ADMITTED,
    SET_ASIDE, /* by task or place: as in perf, it still counts towards the totals */
    IGNORED,   /* by time or CPU */
};

struct filter {
    const struct filter_request *request; /* borrowed */
    struct id_map verdicts;               /* by location */
};

enum admission filter_admit(struct filter *filter, struct places *places, const struct tasks *tasks,
                            const struct hit *hit);

/* The part of that which any record can be asked. `thread` may be NULL. */
enum admission filter_admit_moment(const struct filter *filter, const struct tasks *tasks,
                                   const struct thread *thread, const struct sample *sample);
void filter_deinit(struct filter *filter);
