#include "events/metrics/formula.h"

#include <math.h>

size_t step_input_count(enum step_kind kind)
{
    if (kind == STEP_NUMBER || kind == STEP_OPERAND)
        return 0;
    return kind == STEP_CHOOSE ? 3 : 2;
}

static double truth(bool holds)
{
    return holds ? 1 : 0;
}

double step_apply(enum step_kind kind, double a, double b)
{
    switch (kind) {
    case STEP_ADD:
        return a + b;
    case STEP_SUBTRACT:
        return a - b;
    case STEP_MULTIPLY:
        return a * b;
    case STEP_DIVIDE:
    case STEP_RATIO:
        return b == 0 ? 0 : a / b;
    case STEP_MIN:
        return a <= b ? a : b;
    case STEP_MAX:
        return a >= b ? a : b;
    case STEP_LESS:
        return truth(a < b);
    case STEP_AT_MOST:
        return truth(a <= b);
    case STEP_AND:
        return truth(a != 0 && b != 0);
    case STEP_OR:
        return truth(a != 0 || b != 0);
    case STEP_XOR:
        return truth((a != 0) != (b != 0));
    default:
        return NAN;
    }
}

void formula_deinit(struct formula *formula)
{
    text_list_deinit(&formula->operands);
    vector_deinit(&formula->steps);
}

/* What a value rests on, from the least to the most. */
enum support { SUPPORT_CONSTANT, SUPPORT_SCARCE, SUPPORT_AMPLE };

#define MANY_OPERANDS (NO_ID - 1)

/* The result of one step. */
struct term {
    double value;
    enum support support;
    u32 only_operand; /* NO_ID if it has none, or MANY_OPERANDS */

    /* These two are filled in from the last step backwards. */
    bool matters;
    double slope; /* how much the formula changes with it */
};

static u32 either_operand(u32 a, u32 b)
{
    if (a == NO_ID || b == NO_ID)
        return a == NO_ID ? b : a;
    return a == b ? a : MANY_OPERANDS;
}

static struct term combine(enum step_kind kind, const struct term *a, const struct term *b)
{
    bool is_either_scarce = a->support == SUPPORT_SCARCE || b->support == SUPPORT_SCARCE;
    return (struct term){
        .value = step_apply(kind, a->value, b->value),
        .support = is_either_scarce && kind != STEP_ADD ? SUPPORT_SCARCE : MAX(a->support, b->support),
        .only_operand = either_operand(a->only_operand, b->only_operand),
    };
}

static u32 chosen_input(const struct formula_step *step, const struct term *terms)
{
    return terms[step->inputs[2]].value != 0 ? step->inputs[0] : step->inputs[1];
}

static struct term take_step(const struct formula_step *step, const struct term *terms,
                             const double *operands, const bool *is_scarce)
{
    u32 first = step->inputs[0];
    switch (step->kind) {
    case STEP_NUMBER:
        return (struct term){step->number, SUPPORT_CONSTANT, .only_operand = NO_ID};
    case STEP_OPERAND:
        return (struct term){operands[first], is_scarce && is_scarce[first] ? SUPPORT_SCARCE : SUPPORT_AMPLE,
                             .only_operand = first};
    case STEP_CHOOSE:
        return terms[chosen_input(step, terms)];
    default:
        return combine(step->kind, &terms[first], &terms[step->inputs[1]]);
    }
}

struct slopes {
    double by_a;
    double by_b;
};

static struct slopes slopes_of(enum step_kind kind, double a, double b)
{
    switch (kind) {
    case STEP_ADD:
        return (struct slopes){1, 1};
    case STEP_SUBTRACT:
        return (struct slopes){1, -1};
    case STEP_MULTIPLY:
        return (struct slopes){b, a};
    case STEP_DIVIDE:
    case STEP_RATIO:
        return b == 0 ? (struct slopes){0, 0} : (struct slopes){1 / b, -a / b / b};
    case STEP_MIN:
        return (struct slopes){truth(a <= b), truth(a > b)};
    case STEP_MAX:
        return (struct slopes){truth(a >= b), truth(a < b)};
    default:
        return (struct slopes){0, 0};
    }
}

static void pass_back(struct term *input, double slope)
{
    input->matters = true;
    input->slope += slope;
}

static void note_divisor(struct formula_result *result, enum step_kind kind, const struct term *divisor)
{
    result->divides_by_scarce |= divisor->support == SUPPORT_SCARCE;
    if (kind == STEP_DIVIDE && divisor->value == 0) {
        result->divides_by_zero = true;
        result->zero_operand = either_operand(result->zero_operand, divisor->only_operand);
    }
}

/* A value that max(x, 0) has cut off is no more certain than x was, so it keeps the slopes of x. */
static bool is_bounded_by_constant(enum step_kind kind, const struct term *a, const struct term *b)
{
    bool has_constant = a->support == SUPPORT_CONSTANT || b->support == SUPPORT_CONSTANT;
    return has_constant && (kind == STEP_MIN || kind == STEP_MAX);
}

/* The chain rule, for one step. */
static void trace_step(struct formula_result *result, const struct formula_step *step, struct term *terms,
                       double slope)
{
    if (step->kind == STEP_OPERAND) {
        result->slopes[step->inputs[0]] += slope;
    } else if (step->kind == STEP_CHOOSE) {
        pass_back(&terms[chosen_input(step, terms)], slope);
        pass_back(&terms[step->inputs[2]], 0);
    } else if (step->kind != STEP_NUMBER) {
        struct term *a = &terms[step->inputs[0]];
        struct term *b = &terms[step->inputs[1]];
        struct slopes slopes = slopes_of(step->kind, a->value, b->value);
        if (is_bounded_by_constant(step->kind, a, b))
            slopes = (struct slopes){1, 1};
        pass_back(a, slope * slopes.by_a);
        pass_back(b, slope * slopes.by_b);
        if (step->kind == STEP_DIVIDE || step->kind == STEP_RATIO)
            note_divisor(result, step->kind, b);
    }
}

struct formula_result formula_evaluate(const struct formula *formula, const double *operands,
                                       const bool *is_scarce)
{
    struct formula_result result = {.zero_operand = NO_ID};
    size_t count = formula->steps.count;
    if (!count)
        return result;
    AUTO_FREE struct term *terms = NEW_ARRAY(struct term, count);
    for (size_t i = 0; i < count; i++)
        terms[i] = take_step(&formula->steps.items[i], terms, operands, is_scarce);
    result.value = terms[count - 1].value;

    pass_back(&terms[count - 1], 1);
    for (size_t i = count; i--;)
        if (terms[i].matters)
            trace_step(&result, &formula->steps.items[i], terms, terms[i].slope);
    if (result.zero_operand == MANY_OPERANDS)
        result.zero_operand = NO_ID;
    return result;
}
