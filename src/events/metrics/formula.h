/* Arithmetic over named operands, as a list of steps that each use the results of earlier ones. What is
 * common to several parts of a formula is there once. A formula owns all that it holds, and any thread may
 * evaluate it. formula_parser.h makes one from text. */
#pragma once

#include "base/text.h"

enum { FORMULA_STEP_LIMIT = 2048, FORMULA_OPERAND_LIMIT = 128 };

/* The flame page knows the kinds by these characters. */
enum step_kind {
    STEP_NUMBER = 'n',
    STEP_OPERAND = 'o',
    STEP_ADD = '+',
    STEP_SUBTRACT = '-',
    STEP_MULTIPLY = '*',
    STEP_DIVIDE = '/',
    STEP_RATIO = 'r', /* d_ratio: a division that gives 0 for a divisor of 0 */
    STEP_MIN = 'm',
    STEP_MAX = 'M',
    STEP_LESS = '<', /* this and the next four give 1 or 0 */
    STEP_AT_MOST = 'l',
    STEP_AND = '&',
    STEP_OR = '|',
    STEP_XOR = '^',
    STEP_CHOOSE = '?', /* the first input if the third is not 0, and else the second */
};

struct formula_step {
    enum step_kind kind;
    u32 inputs[3]; /* earlier steps; but for STEP_OPERAND the first is the operand's number */
    double number;
};

size_t step_input_count(enum step_kind kind);

/* What a step with two inputs makes of them. */
double step_apply(enum step_kind kind, double a, double b);

/* The last step gives the value. Zero is the empty formula. */
struct formula {
    struct text_list operands; /* each once, in order of first use */
    VECTOR(struct formula_step) steps;
};

void formula_deinit(struct formula *formula);

/* A branch that was not chosen plays no part in any of this. */
struct formula_result {
    double value;
    double slopes[FORMULA_OPERAND_LIMIT]; /* how much it changes with each operand */
    bool divides_by_zero;
    u32 zero_operand;       /* if all that came to 0 in a divisor is one operand: that. Else NO_ID */
    bool divides_by_scarce; /* a divisor rests on a scarce operand. A sum does only if all its terms do */
};

/* `is_scarce` marks the operands that have too few samples, and may be NULL. */
struct formula_result formula_evaluate(const struct formula *formula, const double *operands,
                                       const bool *is_scarce);
