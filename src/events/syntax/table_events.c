#include "events/syntax/table_events.h"

#include "events/syntax/terms.h"

/* A table may only encode: other terms would name the event, or set its period. */
struct error *event_apply_table_terms(struct event *event, const struct pmu *pmu, const char *text)
{
    SCOPED(text_list) terms = {0};
    text_list_split(&terms, text, ",");
    FOR_EACH (each, &terms) {
        char *value = *each;
        const char *term = text_trim(strsep(&value, "="));
        if (!pmu_encodes_term(pmu, term))
            return error_new(ERROR_UNSUPPORTED_EVENT, "it needs the term %s, which this kernel's %s lacks",
                             term, pmu->name);
        TRY(error_as(ERROR_BAD_TABLE, event_apply_term(event, pmu, term, value)));
    }
    return NULL;
}

struct error *request_apply_table_event(struct event_request *request, const struct pmu *pmu,
                                        const struct table_event *event)
{
    struct error *error = event->flaw ? error_new(ERROR_BAD_TABLE, "%s", event->flaw)
                                      : event_apply_table_terms(&request->event, pmu, event->terms);
    TRY(error_wrap(error, "%s: %s", event->origin, event->name));
    request->is_from_table = true;
    request->table_period = event->period;
    request->wants_most_precise |= event->needs_precise;
    request->event.scale = event->scale;
    text_replace(&request->event.unit, event->unit);
    return NULL;
}

struct error *table_event_refuse_missing_pmu(const struct table_event *event)
{
    const char *pmu = event->unit_pmus ? event->unit_pmus : event->core_kind;
    struct error *error =
        pmu ? error_new(ERROR_UNSUPPORTED_EVENT, "%s is an event of the PMU %.*s, which this machine lacks",
                        event->name, (int)strcspn(pmu, " "), pmu)
            : error_new(ERROR_UNSUPPORTED_EVENT, "%s needs hardware counters, which this machine lacks",
                        event->name);
    return error_hint(error, "'cohort doctor' says what can be measured here.");
}
