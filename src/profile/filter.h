/* Which samples a view is about. A filter borrows its request. Not for use by two threads. */
#pragma once

#include "profile/code/code_finder.h"
#include "profile/dimensions/dimension.h"
#include "profile/stack_matcher.h"
#include "replay/stream.h"
#include "replay/time_ranges.h"

/* The values of one dimension that pass. With none, all do. */
struct wanted_values {
    struct text_list texts;
    struct id_list numbers;
};

struct filter_request {
    struct wanted_values of[DIMENSION_ID_COUNT];
    struct time_ranges times;
    struct stack_patterns stacks; /* with no parent */
    bool needs_symbol;            /* samples in code with no name are left out, also of the totals */
};

void filter_request_deinit(struct filter_request *request);
bool filter_request_is_empty(const struct filter_request *request);

/* What the request wants of a dimension; or NULL if it lets every value pass. */
const struct wanted_values *filter_request_for(const struct filter_request *request,
                                               const struct dimension *dimension);

/* Makes a naming hide what the request hides, which may be NULL. `stacks_show_inlines` says whether any view
 * of these samples could show inlined calls. All must then look them up, to agree on what is left. */
struct naming filter_request_naming(const struct filter_request *request, struct naming naming,
                                    bool stacks_show_inlines);

enum admission {
    ADMITTED,
    SET_ASIDE, /* as in perf, it still counts towards the totals */
    IGNORED,
};

struct filter;

/* For a request of NULL the result is NULL. `shown` is how a view with stacks would name the samples' frames.
 */
struct filter *filter_create(const struct filter_request *request, struct binary_set *binaries,
                             struct naming shown);
void filter_destroy(struct filter *filter);
DEFINE_AUTO(filter)

/* A sample in hidden code is replaced by one in its innermost caller that is not hidden, which lasts until
 * the next call. Its other hidden frames are left to filter_request_naming, so that the stack ends as it did.
 */
enum admission filter_admit(struct filter *filter, const struct stream_sample **sample);

/* The part of that which needs no address, and so can be asked of any record. */
enum admission filter_admit_task(const struct filter *filter, const struct dimension_input *input);

/* Forgets what it has looked up, as some binary's symbols have changed. */
void filter_forget(struct filter *filter);
