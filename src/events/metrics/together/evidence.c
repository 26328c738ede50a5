#include "events/metrics/together.h"

double evidence_count(const struct evidence *evidence, u32 event)
{
    struct count count = evidence->counts[event];
    double value = evidence->scaled ? (double)evidence->scaled[event]
                                    : (double)count.value * 100 / count_percent_running(count);
    return value * event_formula_scale(evidence_event(evidence, event));
}
