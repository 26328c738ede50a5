/* The formats of diff that show stacks. They draw the first table, and need profiles that keep their stacks.
 */
#pragma once

#include "render/diff/difference.h"

void difference_write_svg(const struct difference_report *report, struct output *output);
void difference_write_folded(const struct difference_report *report, struct output *output);
