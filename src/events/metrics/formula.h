/* Arithmetic over named operands: numbers, brackets and + - * /. Event names hold dashes and slashes, so
 * those two operators need spaces round them. */
#pragma once

#include "base/text.h"

enum { FORMULA_STEP_LIMIT = 256, FORMULA_OPERAND_LIMIT = 16 };

/* Steps work on a stack. The kind is an operator, or one of these. */
enum { PUSH_NUMBER = 'n', PUSH_OPERAND = 'o' };

struct formula_step {
    char kind;
    u32 operand;
    double number;
};

/* Zero is the empty formula. */
struct formula {
    struct text_list operands; /* each once, in order of first use */
    VECTOR(struct formula_step) steps;
};

MUST_CHECK struct error *formula_parse(struct formula *formula, const char *text);
void formula_deinit(struct formula *formula);

struct formula_result {
    double value;
    double slopes[FORMULA_OPERAND_LIMIT]; /* how much it changes with each operand */
    u32 divisors;                         /* a bit for each operand that it divides by */
    u32 zero_divisors;                    /* those among them in a divisor that came to 0 */
    bool divides_by_zero;
};

struct formula_result formula_evaluate(const struct formula *formula, const double *operands);
