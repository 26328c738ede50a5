/* What changed between two recordings, in each of diff's formats. The writers share nothing but the report,
 * which borrows all that it names. */
#pragma once

#include "views/diff/regressions.h"

struct difference_report {
    const struct difference_list *tables;
    const struct binary_aliases *aliases; /* of the old side */
    const char *names[SIDE_COUNT];        /* of the recording, or of all the runs */
    const struct difference_gate *gate;   /* or NULL */
    double percent_limit;
    const struct notes *notes;
};

void difference_write_text(const struct difference_report *report, struct output *output);
void difference_write_json(const struct difference_report *report, struct output *output);
void difference_write_markdown(const struct difference_report *report, struct output *output);

/* As in "cycles of parse grew by 12.0%", not yet escaped. The caller frees it. */
ALLOCATES char *regression_text(const struct regression *regression);
