#include "events/metrics/formula_builder.h"

static u32 add_step(struct formula_builder *builder, struct formula_step step)
{
    _Static_assert(sizeof step == 4 * sizeof(u32) + sizeof(double), "padding would tell equal steps apart");
    u32 id = string_table_intern_bytes(&builder->step_index, &step, sizeof step);
    if (id == builder->steps.count)
        vector_push(&builder->steps, step);
    return id;
}

u32 formula_builder_number(struct formula_builder *builder, double number)
{
    return add_step(builder, (struct formula_step){STEP_NUMBER, .number = number});
}

u32 formula_builder_operand(struct formula_builder *builder, const char *name)
{
    u32 operand = string_table_intern(&builder->operands, name);
    return add_step(builder, (struct formula_step){STEP_OPERAND, .inputs = {operand}});
}

/* A division by zero stays, to be reported if its branch is ever chosen. */
u32 formula_builder_combine(struct formula_builder *builder, enum step_kind kind, u32 a, u32 b)
{
    struct formula_step left = builder->steps.items[a];
    struct formula_step right = builder->steps.items[b];
    bool are_numbers = left.kind == STEP_NUMBER && right.kind == STEP_NUMBER;
    if (are_numbers && (kind != STEP_DIVIDE || right.number != 0))
        return formula_builder_number(builder, step_apply(kind, left.number, right.number));
    return add_step(builder, (struct formula_step){kind, .inputs = {a, b}});
}

u32 formula_builder_choose(struct formula_builder *builder, u32 if_true, u32 if_false, u32 condition)
{
    struct formula_step test = builder->steps.items[condition];
    if (test.kind == STEP_NUMBER)
        return test.number != 0 ? if_true : if_false;
    return add_step(builder, (struct formula_step){STEP_CHOOSE, .inputs = {if_true, if_false, condition}});
}

static struct formula_step renumbered(struct formula_step step, const u32 *places)
{
    for (size_t i = 0; i < step_input_count(step.kind); i++)
        step.inputs[i] = places[step.inputs[i]];
    return step;
}

u32 formula_builder_embed(struct formula_builder *builder, const struct formula *formula, const u32 *operands)
{
    AUTO_FREE u32 *places = NEW_ARRAY(u32, formula->steps.count);
    u32 last = NO_ID;
    for (size_t i = 0; i < formula->steps.count; i++) {
        struct formula_step step = formula->steps.items[i];
        last = step.kind == STEP_OPERAND ? operands[step.inputs[0]]
                                         : add_step(builder, renumbered(step, places));
        places[i] = last;
    }
    return last;
}

static void mark_needed(const struct formula_builder *builder, u32 last, bool *is_needed)
{
    is_needed[last] = true;
    for (size_t i = (size_t)last + 1; i--;) {
        const struct formula_step *step = &builder->steps.items[i];
        for (size_t input = 0; is_needed[i] && input < step_input_count(step->kind); input++)
            is_needed[step->inputs[input]] = true;
    }
}

struct error *formula_builder_finish(const struct formula_builder *builder, u32 last, struct formula *formula)
{
    AUTO_FREE bool *is_needed = NEW_ARRAY(bool, builder->steps.count);
    AUTO_FREE u32 *places = NEW_ARRAY(u32, builder->steps.count);
    mark_needed(builder, last, is_needed);
    SCOPED(formula) made = {0};
    for (u32 i = 0; i <= last; i++) {
        if (!is_needed[i])
            continue;
        struct formula_step step = renumbered(builder->steps.items[i], places);
        if (step.kind == STEP_OPERAND) {
            text_list_add(&made.operands, string_table_text(&builder->operands, step.inputs[0]));
            step.inputs[0] = (u32)made.operands.count - 1;
        }
        places[i] = (u32)made.steps.count;
        vector_push(&made.steps, step);
    }
    if (made.operands.count > FORMULA_OPERAND_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "the formula is past the limit of %d events",
                         FORMULA_OPERAND_LIMIT);
    if (made.steps.count > FORMULA_STEP_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "the formula is past the limit of %d steps", FORMULA_STEP_LIMIT);
    *formula = TAKE(made);
    return NULL;
}

void formula_builder_deinit(struct formula_builder *builder)
{
    vector_deinit(&builder->steps);
    string_table_deinit(&builder->step_index);
    string_table_deinit(&builder->operands);
}
