/* Puts a formula together from its leaves up. Each function returns the number of a step. A step that is
 * there already is not made again, and what depends on numbers alone is worked out at once, so that a branch
 * that can never be chosen costs no events. Zero is the empty builder. For one thread. */
#pragma once

#include "base/containers/string_table.h"
#include "events/metrics/formula.h"

struct formula_builder {
    VECTOR(struct formula_step) steps;
    struct string_table step_index; /* of each step's fields, numbered as the steps are */
    struct string_table operands;
};

u32 formula_builder_number(struct formula_builder *builder, double number);
u32 formula_builder_operand(struct formula_builder *builder, const char *name);
u32 formula_builder_combine(struct formula_builder *builder, enum step_kind kind, u32 a, u32 b);
u32 formula_builder_choose(struct formula_builder *builder, u32 if_true, u32 if_false, u32 condition);

/* All of another formula, with a step of the builder's in the place of each of its operands. */
u32 formula_builder_embed(struct formula_builder *builder, const struct formula *formula,
                          const u32 *operands);

/* Makes the formula of one step, out of just what that needs. Fails if it is past a limit. */
MUST_CHECK struct error *formula_builder_finish(const struct formula_builder *builder, u32 last,
                                                struct formula *formula);
void formula_builder_deinit(struct formula_builder *builder);
