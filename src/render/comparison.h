/* A comparison of commands as text, as Markdown, or as JSON. */
#pragma once

#include "base/io/output.h"
#include "views/counts/gate.h"

/* All is borrowed. */
struct comparison_report {
    const struct comparison *comparison;
    const struct gate_verdict *verdict; /* NULL without a gate */
    const char *functions;              /* what diff has written in the same format, or NULL */
    const struct notes *notes;
};

/* Text leaves the verdict and the notes to standard error. */
void comparison_write_text(const struct comparison_report *report, struct output *output);
void comparison_write_markdown(const struct comparison_report *report, struct output *output);
void comparison_write_json(const struct comparison_report *report, struct output *output);
