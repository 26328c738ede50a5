/* The value of a metric over counts, and how it stands to its threshold. */
#include "events/identity.h"
#include "events/metrics/formula_parser.h"
#include "events/metrics/operands.h"
#include "events/metrics/together.h"

#include <math.h>

static double operand_value(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    if (binding->events[operand] != NO_ID)
        return evidence_count(evidence, binding->events[operand]);
    u32 first = binding_first_event(binding);
    if (first == NO_ID || text_equal(binding->metric->formula.operands.items[operand], OPERAND_DURATION))
        return (double)evidence->duration;
    return (double)evidence->counts[first].enabled;
}

static void evaluate(struct binding *binding, const struct evidence *evidence)
{
    const struct formula *formula = binding_formula(binding);
    double operands[FORMULA_OPERAND_LIMIT];
    for (size_t i = 0; i < formula->operands.count; i++)
        operands[i] = operand_value(evidence, binding, i) / MAX(evidence->runs, 1);
    struct formula_result result = formula_evaluate(formula, operands, NULL);
    AUTO_FREE char *zero = result.zero_operand == NO_ID
                               ? NULL
                               : operand_event_name(formula->operands.items[result.zero_operand]);
    if (zero)
        binding->withheld = text_format(WITHHELD_FOR_ZERO ", as %s counted nothing", zero);
    else if (result.divides_by_zero)
        binding->withheld = text_copy(WITHHELD_FOR_ZERO);
    else if (!isfinite(result.value))
        binding->withheld = text_copy("its value is too large");
    else
        binding->value = result.value;
}

static bool cover_the_same(const struct evidence *evidence, const struct binding *a, const struct binding *b)
{
    u32 first = binding_first_event(a);
    u32 second = binding_first_event(b);
    if (first == NO_ID || second == NO_ID)
        return true;
    return events_agree(evidence_event(evidence, first), evidence_event(evidence, second),
                        ASPECT_CGROUP | ASPECT_CPUS | ASPECT_PRIVILEGE);
}

/* What a name in one binding's threshold stands for: a value before its scale, or NAN. */
static double value_for_threshold(const struct binding_list *bindings, const struct evidence *evidence,
                                  const struct binding *binding, const char *name)
{
    FOR_EACH (other, bindings) {
        const struct metric_definition *definition = other->metric->definition;
        if (!definition || other->withheld || !definition_is_called(definition, name))
            continue;
        if (metric_is_of_vendor(other->metric) == metric_is_of_vendor(binding->metric) &&
            cover_the_same(evidence, binding, other))
            return other->value / definition_scale(definition);
    }
    return NAN;
}

static enum threshold_verdict judge_threshold(const struct binding_list *bindings,
                                              const struct evidence *evidence, const struct binding *binding)
{
    const struct formula *threshold = &binding->metric->threshold;
    if (binding->withheld || !threshold->steps.count)
        return THRESHOLD_UNKNOWN;
    double operands[FORMULA_OPERAND_LIMIT];
    for (size_t i = 0; i < threshold->operands.count; i++) {
        operands[i] = value_for_threshold(bindings, evidence, binding, threshold->operands.items[i]);
        if (isnan(operands[i]))
            return THRESHOLD_UNKNOWN;
    }
    return formula_evaluate(threshold, operands, NULL).value != 0 ? THRESHOLD_PASSED : THRESHOLD_KEPT;
}

/* The name of an operand of which measuring has made more than a tenth; or NULL. */
static const char *find_swamped(const struct binding *binding, const struct evidence *evidence)
{
    enum { ONE_IN = 10 };
    const struct formula *formula = binding_formula(binding);
    for (size_t i = 0; i < formula->operands.count; i++) {
        u32 event = binding->events[i];
        if (event != NO_ID && evidence->overheads[event] > evidence->counts[event].value / ONE_IN)
            return evidence_event(evidence, event)->name;
        if (event == NO_ID && evidence->duration_overhead > evidence->duration / ONE_IN)
            return OPERAND_DURATION;
    }
    return NULL;
}

static void judge_overhead(struct binding *binding, const struct evidence *evidence)
{
    const char *swamped = evidence->overheads && !binding->withheld ? find_swamped(binding, evidence) : NULL;
    if (swamped)
        binding->withheld =
            text_format("over a tenth of %s is the cost of measuring so short a region; put the "
                        "region around a loop",
                        swamped);
}

void binding_list_evaluate(struct binding_list *bindings, const struct evidence *evidence)
{
    FOR_EACH (binding, bindings) {
        judge_overhead(binding, evidence);
        if (!binding->withheld)
            evaluate(binding, evidence);
    }
    FOR_EACH (binding, bindings)
        binding->threshold = judge_threshold(bindings, evidence, binding);
}
