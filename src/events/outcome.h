/* What came of trying to open each event: the last of an event's three stages, beside the count of count.h.
 * Only counting goes on without an event that it cannot have, so a recording of samples has no outcomes. A
 * list owns its texts, and any thread may read it. */
#pragma once

#include "base/containers/vector.h"

enum event_status {
    EVENT_OPENED,
    EVENT_UNSUPPORTED,
    EVENT_FORBIDDEN, /* it exists, but this user may not measure it */
};

struct event_outcome {
    enum event_status status;
    char *reason; /* a clause in lower case; NULL if it was opened */
};

/* By the index of the event. Those past its end were opened, so zero says that all were. */
struct outcome_list {
    VECTOR_OF(struct event_outcome);
};

/* `outcomes` may be NULL. */
static inline struct event_outcome outcome_of(const struct outcome_list *outcomes, size_t event)
{
    return outcomes && event < outcomes->count ? outcomes->items[event]
                                               : (struct event_outcome){EVENT_OPENED, NULL};
}

static inline bool event_was_opened(const struct outcome_list *outcomes, size_t event)
{
    return outcome_of(outcomes, event).status == EVENT_OPENED;
}

/* Of an event that was not opened. */
static inline const char *outcome_words(struct event_outcome outcome)
{
    return outcome.status == EVENT_FORBIDDEN ? "not permitted" : "not supported";
}

/* The reason is copied. */
void outcome_list_set(struct outcome_list *outcomes, size_t event, enum event_status status,
                      const char *reason);
void outcome_list_deinit(struct outcome_list *outcomes);
