/* A line for each memory access in a recording, as perf mem report -D prints them. It borrows all that the
 * request names. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"
#include "profile/filter.h"

struct access_list_request {
    const struct recording *recording;
    struct binary_set *binaries;
    const struct filter_request *filter; /* or NULL */
    const char *separator;
    struct naming naming;
    bool with_heading;
    bool with_physical_addresses;
    bool with_page_sizes;
};

MUST_CHECK struct error *access_list_write(const struct access_list_request *request, struct output *output,
                                           struct notes *notes);
