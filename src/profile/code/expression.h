/* Compiles a user's POSIX extended regular expression, after checking what regcomp does not. That gives some
 * of other dialects' syntax another meaning without a word. It also takes minutes and gigabytes for nested
 * repetitions, for rows of anchors, and for loops that may match nothing. Any thread may call it. */
#pragma once

#include "base/error.h"

#include <regex.h>

/* On success the caller owes a regfree. The result only tells whether a text matches. */
MUST_CHECK struct error *expression_compile(regex_t *compiled, const char *expression);
