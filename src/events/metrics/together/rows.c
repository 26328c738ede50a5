/* Parts 4 to 6 of the rule: a metric for one row of a profile, with its sampling error. */
#include "events/metrics/together.h"

#include <math.h>

/* If code alternates faster than the period, an interval begins in a row as often as the row's share makes
 * likely. */
static bool is_smeared(const struct row_evidence *row, const struct row_evidence *whole)
{
    if (!whole->intervals)
        return false;
    double count = (double)row->intervals;
    double began_elsewhere = count - (double)row->began_here;
    double by_chance = count * (1 - count / (double)whole->intervals);
    return began_elsewhere > count / 10 || began_elsewhere >= by_chance / 2 ||
           by_chance - began_elsewhere < 3 * sqrt(by_chance);
}

static struct estimate withhold(const char *brief, const char *reason)
{
    return (struct estimate){.value = NAN, .error = NAN, .withheld = reason, .brief = brief};
}

/* The period that most events were sampled at. */
static double usual_period(struct sampled whole)
{
    return whole.period > 0 ? whole.squares / whole.period : 1;
}

/* A sample of period p stands for p events that each had a chance of 1/p, which makes its variance p(p-1).
 * Two more of the usual size keep an interval honest for small numbers. */
double sampled_variance(struct sampled own, struct sampled whole)
{
    return fmax(own.squares - own.period, 0) + 2 * usual_period(whole) * (usual_period(whole) - 1);
}

static bool has_few_samples(struct sampled own)
{
    return !own.samples || own.period * own.period < (LEAST_SAMPLES - 1e-6) * own.squares;
}

static size_t place_among(const struct evidence *evidence, u32 event)
{
    size_t place = 0;
    while (evidence->among->items[place] != event)
        place++;
    return place;
}

static double scale_of_periods(const struct event *event)
{
    return event_counts_time(event) ? 1 : event->scale;
}

/* How much an event that has no sample in a row might have counted there. */
static double most_unseen(const struct event *event, struct sampled whole)
{
    return PERIODS_UNSEEN * ((whole.samples ? usual_period(whole) : event_usual_period(event)) - 1);
}

struct estimate binding_estimate(const struct binding *binding, const struct evidence *evidence,
                                 const struct row_evidence *row, const struct row_evidence *whole)
{
    if (binding->withheld)
        return withhold("apart", binding->withheld);
    const struct formula *formula = binding_formula(binding);
    size_t places[FORMULA_OPERAND_LIMIT];
    double operands[FORMULA_OPERAND_LIMIT];
    bool is_scarce[FORMULA_OPERAND_LIMIT];
    size_t count = formula->operands.count;
    for (size_t i = 0; i < count; i++) {
        places[i] = place_among(evidence, binding->events[i]);
        struct sampled own = row->events[places[i]];
        operands[i] = own.period * scale_of_periods(evidence_event(evidence, binding->events[i]));
        is_scarce[i] = has_few_samples(own);
    }
    struct formula_result result = formula_evaluate(formula, operands, is_scarce);
    if (result.divides_by_scarce)
        return withhold("few", WITHHELD_FOR_FEW);
    if (is_smeared(row, whole))
        return withhold("smear", WITHHELD_FOR_SMEAR);
    if (result.divides_by_zero || !isfinite(result.value))
        return withhold("zero", WITHHELD_FOR_ZERO);

    double variance = 0;
    double unseen = 0;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = evidence_event(evidence, binding->events[i]);
        struct sampled own = row->events[places[i]];
        struct sampled all = whole->events[places[i]];
        double slope = result.slopes[i] * scale_of_periods(event);
        if (own.samples)
            variance += slope * slope * sampled_variance(own, all);
        else
            unseen += fabs(slope) * most_unseen(event, all);
    }
    return (struct estimate){.value = result.value,
                             .error = ERROR_QUANTILE * sqrt(fmax(variance, 0)) + unseen,
                             .is_bound = unseen > 0 && result.value == 0,
                             .is_bridged = binding_is_estimate(binding)};
}
