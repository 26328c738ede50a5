/* What a view answers when it is given a key. A view never calls the browser: it asks in this way. */
#pragma once

#include "events/metrics/together.h"

/* Zero means that the view has done all there was to do. */
struct reply {
    enum {
        REPLY_DONE,
        REPLY_UNKNOWN_KEY,
        REPLY_CLOSE,
        REPLY_SHOW_CODE,
        REPLY_SHOW_PEEK,
        REPLY_EXPLAIN_METRICS
    } kind;
    const char *status;               /* for the footer, or NULL. It lasts until the view's next key. */
    u32 function;                     /* whose code or calls are to be shown; or NO_ID */
    const struct estimate *estimates; /* that are to be explained; NULL for a line that has none */
};
