/* A report's tables as text in perf's layout, as CSV, as JSON or as Markdown. Each format has a file, and the
 * files share only the report, which borrows all that it names. The rows of a long table are
 * written on every core. */
#pragma once

#include "render/report/layout.h"

struct report {
    const struct table_list *tables;
    const struct report_layout *layout;
    const struct profile *profile;
    const struct notes *notes;
};

void report_write_text(const struct report *report, struct output *output);
void report_write_csv(const struct report *report, struct output *output);
void report_write_json(const struct report *report, struct output *output);
void report_write_markdown(const struct report *report, struct output *output);
