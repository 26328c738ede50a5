/* diff's formats, by the names that --format takes. */
#pragma once

#include "render/diff/difference.h"

enum difference_format {
    DIFFERENCE_TEXT,
    DIFFERENCE_JSON,
    DIFFERENCE_MARKDOWN,
    DIFFERENCE_SVG,
    DIFFERENCE_FOLDED,
    DIFFERENCE_HTML
};

/* In that order, and then NULL. */
extern const char *const difference_format_names[];

#define DIFFERENCE_FORMATS_HELP                                                                        \
    "text, json, markdown, html for the flame page, svg for a flame graph, or folded stacks with two " \
    "weights"

/* Adds what the format needs of the profiles, such as their stacks. */
void difference_format_prepare(enum difference_format format, struct profile_settings *settings);

void difference_write(enum difference_format format, const struct difference_report *report,
                      struct output *output);
