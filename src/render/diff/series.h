/* diff in perf's layout: the baseline's share, and a computed column for each other recording. */
#pragma once

#include "base/io/output.h"
#include "views/diff/series.h"

struct series_style {
    bool shows_periods;
    bool shows_formulas;
    bool is_bare;          /* the rows alone */
    const char *separator; /* or NULL for columns that line up */
};

struct series_report {
    const struct difference_list *const *lists; /* the baseline against each other file */
    const char *const *names;                   /* of all the files */
    size_t file_count;
    struct series_settings settings;
    struct series_style style;
};

void series_write(const struct series_report *report, struct output *output);
