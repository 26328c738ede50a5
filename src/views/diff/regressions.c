#include "views/diff/regressions.h"

static void judge_totals(struct regression_list *list, const struct difference *difference,
                         struct regression_limits limits)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        if (difference_total_growth(difference, i) <= limits.growth)
            continue;
        const struct change *total = &difference->totals[i];
        vector_push(list, (struct regression){.event = difference_event(difference, i),
                                              .percent = 100 * (total->after / total->before - 1)});
    }
}

static void judge_row(struct regression_list *list, const struct difference *difference,
                      const struct difference_row *row, struct regression_limits limits)
{
    size_t last_key = difference_keys(difference)->count - 1;
    for (size_t i = 0; i < difference->events.count; i++) {
        double growth = difference_growth(difference, row, i);
        if (growth <= limits.growth)
            continue;
        vector_push(list, (struct regression){.event = difference_event(difference, i),
                                              .row = difference_row_name(difference, row, last_key),
                                              .percent = growth,
                                              .is_from_nothing = row->events[i].before <= 0});
    }
}

static void find_regressions(struct regression_list *list, const struct difference_list *differences,
                             struct regression_limits limits)
{
    FOR_EACH (difference, differences) {
        judge_totals(list, difference, limits);
        FOR_EACH (row, &difference->rows)
            if (difference_row_reaches(difference, row, limits.least_share))
                judge_row(list, difference, row, limits);
    }
}

void difference_gate_init(struct difference_gate *gate, const struct difference_list *differences,
                          const struct doubts *doubts, struct regression_limits limits)
{
    *gate = (struct difference_gate){.limit = limits.growth};
    if (!doubts_could_explain_growth(doubts))
        find_regressions(&gate->regressions, differences, limits);
    if (!gate->regressions.count)
        gate->doubts = doubts_text(doubts);
}

void difference_gate_deinit(struct difference_gate *gate)
{
    vector_deinit(&gate->regressions);
    free(gate->doubts);
}
