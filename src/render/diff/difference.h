/* What changed between two recordings, as text or as JSON. */
#pragma once

#include "views/difference.h"

struct difference_report {
    const struct difference_list *tables;
    const char *names[SIDE_COUNT]; /* of the recordings */
    double percent_limit;
    const struct notes *notes;
};

void difference_write_text(const struct difference_report *report, struct output *output);
void difference_write_json(const struct difference_report *report, struct output *output);
