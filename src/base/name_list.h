/* Splits a list of names, such as those of functions, that may have commas of their own. Any thread may use
 * it. */
#pragma once

#include "base/text.h"

/* Adds each name, trimmed. A comma ends a name unless it stands between matching brackets of any kind, or is
 * C++'s comma operator. The signs of operators and arrows are no brackets, and nor is one that is never
 * closed. */
void name_list_split(struct text_list *names, const char *text);
