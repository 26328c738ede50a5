#include "views/regressions.h"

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

void regression_list_init(struct regression_list *list, const struct difference_list *differences,
                          struct regression_limits limits)
{
    *list = (struct regression_list){0};
    FOR_EACH (difference, differences) {
        judge_totals(list, difference, limits);
        FOR_EACH (row, &difference->rows)
            if (difference_row_reaches(difference, row, limits.least_share))
                judge_row(list, difference, row, limits);
    }
}

void regression_list_deinit(struct regression_list *list)
{
    vector_deinit(list);
}
