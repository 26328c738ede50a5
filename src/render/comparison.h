/* A comparison of commands as text, as a Markdown table, or as JSON. */
#pragma once

#include "base/io/output.h"
#include "views/comparison.h"

void comparison_write_text(const struct comparison *comparison, struct output *output);
void comparison_write_markdown(const struct comparison *comparison, struct output *output);
void comparison_write_json(const struct comparison *comparison, struct output *output);
