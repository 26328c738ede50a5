/* The dimensions that a recording's tracepoints add: "trace" for all that the kernel would print, and FIELD
 * or EVENT.FIELD for one field. With "/raw" after it, a field is the number in the sample even where the
 * kernel prints a word for that.
 *
 * It borrows the recording, and owns the dimensions. One thread finds them; then any thread may use them. */
#pragma once

#include "perfdata/recording.h"
#include "profile/dimensions/dimension.h"

struct trace_keys;

/* NULL if the recording has no tracepoints. With `are_raw` every field is as with "/raw", also in "trace". */
struct trace_keys *trace_keys_create(const struct recording *recording, bool are_raw);
void trace_keys_destroy(struct trace_keys *keys);
DEFINE_AUTO(trace_keys)

/* NULL if the word names none, or if `keys` is NULL. The same word gives the same dimension. */
const struct dimension *trace_keys_find(struct trace_keys *keys, const char *word);

/* Adds "trace" and the names of all fields. `keys` may be NULL. */
void trace_keys_list_names(struct trace_keys *keys, struct text_list *names);
