#include "events/metrics/formula.h"

#include <ctype.h>

struct parser {
    const char *text, *next;
    struct formula *formula;
    unsigned depth;
};

/* Takes one of the characters if it comes next, and returns it; or 0. */
static char accept(struct parser *parser, const char *characters)
{
    parser->next += strspn(parser->next, WHITE_SPACE);
    if (!*parser->next || !strchr(characters, *parser->next))
        return 0;
    return *parser->next++;
}

static struct error *fail(const struct parser *parser, struct error *error)
{
    return error_point_at(error, parser->text, parser->next);
}

static struct error *add_step(struct parser *parser, struct formula_step step)
{
    vector_push(&parser->formula->steps, step);
    if (parser->formula->steps.count > FORMULA_STEP_LIMIT)
        return fail(parser, error_new(ERROR_PAST_LIMIT, "the formula is past the limit of %d steps",
                                      FORMULA_STEP_LIMIT));
    return NULL;
}

static struct error *parse_operand(struct parser *parser)
{
    size_t length = strcspn(parser->next, "()+*" WHITE_SPACE);
    if (!length || *parser->next == '/')
        return fail(parser, error_new(ERROR_BAD_FORMULA, "expected an event, a number or a bracket"));
    AUTO_FREE char *name = memory_copy(parser->next, length);
    struct text_list *operands = &parser->formula->operands;
    u32 index = 0;
    while (index < operands->count && !text_equal(operands->items[index], name))
        index++;
    if (index == FORMULA_OPERAND_LIMIT)
        return fail(parser, error_new(ERROR_PAST_LIMIT, "the formula is past the limit of %d events",
                                      FORMULA_OPERAND_LIMIT));
    if (index == operands->count)
        text_list_add(operands, name);
    parser->next += length;
    return add_step(parser, (struct formula_step){PUSH_OPERAND, .operand = index});
}

static struct error *parse_number(struct parser *parser)
{
    char *end;
    strtod(parser->next, &end);
    AUTO_FREE char *digits = memory_copy(parser->next, MAX((size_t)(end - parser->next), 1));
    struct formula_step step = {.kind = PUSH_NUMBER};
    TRY(fail(parser, text_to_double(digits, &step.number)));
    parser->next = end;
    return add_step(parser, step);
}

static struct error *parse_sum(struct parser *parser);

static struct error *parse_factor(struct parser *parser)
{
    char opener = accept(parser, "(-");
    if (!opener)
        return isdigit((u8)*parser->next) || *parser->next == '.' ? parse_number(parser)
                                                                  : parse_operand(parser);
    if (++parser->depth > FORMULA_STEP_LIMIT)
        return fail(parser, error_new(ERROR_PAST_LIMIT, "the formula is nested past the limit of %d",
                                      FORMULA_STEP_LIMIT));
    if (opener == '-') {
        TRY(add_step(parser, (struct formula_step){.kind = PUSH_NUMBER}));
        TRY(parse_factor(parser));
        TRY(add_step(parser, (struct formula_step){.kind = '-'}));
    } else {
        TRY(parse_sum(parser));
        if (!accept(parser, ")"))
            return fail(parser, error_new(ERROR_BAD_FORMULA, "expected an operator or a closing bracket"));
    }
    parser->depth--;
    return NULL;
}

static struct error *parse_chain(struct parser *parser, const char *operators,
                                 struct error *(*parse_link)(struct parser *))
{
    TRY(parse_link(parser));
    for (char kind; (kind = accept(parser, operators));) {
        TRY(parse_link(parser));
        TRY(add_step(parser, (struct formula_step){.kind = kind}));
    }
    return NULL;
}

static struct error *parse_product(struct parser *parser)
{
    return parse_chain(parser, "*/", parse_factor);
}

static struct error *parse_sum(struct parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

struct error *formula_parse(struct formula *formula, const char *text)
{
    struct parser parser = {.text = text, .next = text, .formula = formula};
    TRY(parse_sum(&parser));
    return *parser.next ? fail(&parser, error_new(ERROR_BAD_FORMULA, "expected one of + - * /")) : NULL;
}

void formula_deinit(struct formula *formula)
{
    text_list_deinit(&formula->operands);
    vector_deinit(&formula->steps);
}

/* A value with its derivatives, and a bit for each operand that went into it. */
struct term {
    double value, slopes[FORMULA_OPERAND_LIMIT];
    u32 operands;
};

static void combine(struct term *a, const struct term *b, char kind, size_t operand_count)
{
    double by_a = 1, by_b = kind == '-' ? -1 : 1, value = a->value + by_b * b->value;
    if (kind == '*') {
        by_a = b->value;
        by_b = a->value;
        value = a->value * b->value;
    } else if (kind == '/') {
        value = a->value / b->value;
        by_a = 1 / b->value;
        by_b = -value / b->value;
    }
    a->value = value;
    a->operands |= b->operands;
    for (size_t i = 0; i < operand_count; i++)
        a->slopes[i] = by_a * a->slopes[i] + by_b * b->slopes[i];
}

struct formula_result formula_evaluate(const struct formula *formula, const double *operands)
{
    struct formula_result result = {0};
    struct term stack[FORMULA_STEP_LIMIT / 2 + 2], *top = stack;
    *top = (struct term){0};
    FOR_EACH (step, &formula->steps) {
        if (step->kind == PUSH_NUMBER) {
            *++top = (struct term){.value = step->number};
        } else if (step->kind == PUSH_OPERAND) {
            *++top = (struct term){.value = operands[step->operand], .operands = 1U << step->operand};
            top->slopes[step->operand] = 1;
        } else if (top > stack + 1) {
            result.divisors |= step->kind == '/' ? top->operands : 0;
            if (step->kind == '/' && top->value == 0) {
                result.divides_by_zero = true;
                result.zero_divisors |= top->operands;
                top->value = 1;
            }
            combine(top - 1, top, step->kind, formula->operands.count);
            top--;
        }
    }
    result.value = top->value;
    memcpy(result.slopes, top->slopes, sizeof result.slopes);
    return result;
}
