/* A difference as the flame page, with both sides in one graph. Its profiles must keep their stacks, and have
 * DIMENSION_COMM. */
#pragma once

#include "render/diff/difference.h"

void difference_write_page(const struct difference_report *report, struct output *output);
