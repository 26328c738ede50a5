/* Text that is not ours, such as names from a recording, made safe for a terminal. */
#pragma once

#include "base/io/output.h"

/* Keeps the text on one line and harmless: control characters and bytes that are not UTF-8 become \xNN. */
void output_escaped(struct output *output, const char *text);

/* The columns that output_escaped fills. */
size_t escaped_width(const char *text);

/* As output_escaped, padded with spaces to `width` columns: on the left, or if negative on the right. */
void output_padded(struct output *output, const char *text, int width);

/* As output_escaped, and safe between the tags or in the quoted attributes of XML and HTML. */
void output_markup(struct output *output, const char *text);
