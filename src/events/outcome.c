#include "events/outcome.h"

#include "base/memory.h"

void outcome_list_set(struct outcome_list *outcomes, size_t event, enum event_status status,
                      const char *reason)
{
    vector_cover(outcomes, event);
    free(outcomes->items[event].reason);
    outcomes->items[event] = (struct event_outcome){status, text_copy(reason)};
}

void outcome_list_deinit(struct outcome_list *outcomes)
{
    FOR_EACH (outcome, outcomes)
        free(outcome->reason);
    vector_deinit(outcomes);
}
