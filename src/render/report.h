/* A report's tables as text in perf's layout, or as JSON. */
#pragma once

#include "profile/table.h"

struct report {
    const struct table_list *tables;
    const struct tally *tally;
    const struct notes *notes;
    bool show_samples, show_period; /* in text, beside the percentages */
    bool quiet;                     /* rows only */
};

void report_write_text(const struct report *report, struct output *output);
void report_write_json(const struct report *report, struct output *output);
