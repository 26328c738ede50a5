#include "replay/calls/call.h"

const char *call_outcome_name(enum call_outcome outcome)
{
    static const char *const names[CALL_OUTCOME_COUNT] = {
        [CALL_RETURNED] = "returned",
        [CALL_JUMPED_AWAY] = "jumped-away",
        [CALL_NEVER_RETURNED] = "never-returned",
        [CALL_STILL_RUNNING] = "still-running",
        [CALL_END_LOST] = "end-lost",
        [CALL_END_UNSEEN] = "end-unseen",
    };
    return names[outcome];
}

void call_setup_deinit(struct call_setup *setup)
{
    FOR_EACH (function, &setup->functions) {
        free(function->name);
        free(function->binary_name);
    }
    vector_deinit(&setup->functions);
    event_list_deinit(&setup->events);
    free(setup->means);
}
