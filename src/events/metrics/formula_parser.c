#include "events/metrics/formula_parser.h"

#include "base/io/output.h"
#include "events/metrics/formula_builder.h"

#include <ctype.h>
#include <strings.h>

/* What the parsers of a formula and of the metrics that it names have in common. */
struct compilation {
    const struct formula_scope *scope;
    struct formula_builder builder;
    MAP(u32) parts; /* for each definition, its step; NO_ID while it is being parsed */
    unsigned depth;
    bool has_named_culprit; /* an error already says in which metric it arose */
};

static void compilation_deinit(struct compilation *compilation)
{
    formula_builder_deinit(&compilation->builder);
    map_deinit(&compilation->parts);
}

struct parser {
    struct compilation *compilation;
    struct formula_builder *builder;
    const struct metric_definition *definition;
    const char *next;
};

static bool is_of_table(const struct parser *parser)
{
    return definition_is_of_vendor(parser->definition);
}

static struct error *fail(const struct parser *parser, struct error *error)
{
    return error_point_at(error, parser->definition->formula, parser->next);
}

static struct error *fail_expecting(const struct parser *parser, const char *what)
{
    return fail(parser, error_new(ERROR_BAD_FORMULA, "expected %s", what));
}

static void skip_spaces(struct parser *parser)
{
    parser->next += strspn(parser->next, WHITE_SPACE);
}

static bool accept(struct parser *parser, const char *sign)
{
    skip_spaces(parser);
    const char *rest = text_after(parser->next, sign);
    if (rest)
        parser->next = rest;
    return rest != NULL;
}

static bool is_word_character(char character)
{
    return isalnum((u8)character) || character == '_';
}

static bool accept_word(struct parser *parser, const char *word)
{
    skip_spaces(parser);
    size_t length = strlen(word);
    if (strncasecmp(parser->next, word, length) != 0 || is_word_character(parser->next[length]))
        return false;
    parser->next += length;
    return true;
}

/* A function's name and its opening bracket. Without the bracket, the word may be an event's name. */
static bool accept_call(struct parser *parser, const char *function)
{
    const char *start = parser->next;
    if (accept_word(parser, function) && accept(parser, "("))
        return true;
    parser->next = start;
    return false;
}

/* Between an event's slashes, commas and the signs of comparison belong to the event. */
static char *take_name_of_user(struct parser *parser)
{
    const char *start = parser->next;
    bool is_in_terms = false;
    for (; !strchr("()+*" WHITE_SPACE, *parser->next); parser->next++) {
        if (!is_in_terms && strchr(",<>&|^", *parser->next))
            break;
        if (*parser->next == '/' && parser->next == start)
            break;
        if (*parser->next == '/' && !text_after(start, "mem:"))
            is_in_terms = !is_in_terms;
    }
    return memory_copy(start, (size_t)(parser->next - start));
}

static char *take_name_of_table(struct parser *parser)
{
    SCOPED(output) name = {0};
    for (;; parser->next++) {
        char character = *parser->next;
        if (character == '\\' && parser->next[1])
            output_char(&name, *++parser->next);
        else if (character == '@')
            output_char(&name, '/');
        else if (is_word_character(character) || character == '.' || character == ':')
            output_char(&name, character);
        else
            return output_take(&name);
    }
}

/* The caller frees it. */
static struct error *take_name(struct parser *parser, char **name)
{
    skip_spaces(parser);
    *name = is_of_table(parser) ? take_name_of_table(parser) : take_name_of_user(parser);
    return **name ? NULL : fail_expecting(parser, "an event, a number or a bracket");
}

/* Tables write the same event with and without its core's PMU. It is one operand, and takes one counter. */
static char *without_own_pmu(const struct parser *parser, const char *name)
{
    const char *kind = parser->definition->core_kind;
    const char *rest = text_after(name, kind ? kind : "cpu");
    if (!is_of_table(parser) || !rest || *rest != '/')
        return text_copy(name);
    const char *event = rest + 1;
    size_t length = strcspn(event, "/,=");
    if (event[length] != '/')
        return text_copy(name);
    const char *modifiers = event + length + 1;
    return text_format("%.*s%s%s", (int)length, event, *modifiers ? ":" : "", modifiers);
}

static u32 add_event(struct parser *parser, const char *name)
{
    AUTO_FREE char *event = without_own_pmu(parser, name);
    u32 step = formula_builder_operand(parser->builder, event);
    if (!is_of_table(parser) || !text_equal(event, OPERAND_DURATION))
        return step;
    return formula_builder_combine(parser->builder, STEP_DIVIDE, step,
                                   formula_builder_number(parser->builder, NS_PER_SECOND));
}

static struct error *parse_definition(struct compilation *compilation,
                                      const struct metric_definition *definition, u32 *step);

static struct error *parse_event_or_metric(struct parser *parser, u32 *step)
{
    AUTO_FREE char *name = NULL;
    TRY(take_name(parser, &name));
    const struct formula_scope *scope = parser->compilation->scope;
    const struct metric_definition *metric = NULL;
    if (scope->find_metric)
        TRY(scope->find_metric(scope->context, parser->definition, name, &metric));
    if (!metric) {
        *step = add_event(parser, name);
        return NULL;
    }
    struct error *error = parse_definition(parser->compilation, metric, step);
    if (!error || parser->compilation->has_named_culprit)
        return error;
    parser->compilation->has_named_culprit = true;
    return error_wrap(error, "in %s", metric->name);
}

static struct error *add_constant(struct parser *parser, const char *name, u32 *step)
{
    const struct formula_scope *scope = parser->compilation->scope;
    double value = 1;
    if (scope->find_constant)
        TRY(scope->find_constant(scope->context, name, &value));
    *step = formula_builder_number(parser->builder, value);
    return NULL;
}

static struct error *parse_constant(struct parser *parser, u32 *step)
{
    const char *start = parser->next++;
    while (is_word_character(*parser->next) || *parser->next == '.')
        parser->next++;
    if (parser->next == start + 1)
        return fail_expecting(parser, "the name of a constant, such as #num_cpus");
    AUTO_FREE char *name = memory_copy(start, (size_t)(parser->next - start));
    return add_constant(parser, name, step);
}

static struct error *close_bracket(struct parser *parser)
{
    return accept(parser, ")") ? NULL : fail_expecting(parser, "an operator or a closing bracket");
}

static struct error *parse_question(struct parser *parser, const char *function, u32 *step)
{
    AUTO_FREE char *subject = NULL;
    TRY(take_name(parser, &subject));
    TRY(close_bracket(parser));
    AUTO_FREE char *name = text_format("%s(%s)", function, subject);
    return add_constant(parser, name, step);
}

static struct error *parse_number(struct parser *parser, u32 *step)
{
    char *end;
    strtod(parser->next, &end);
    AUTO_FREE char *digits = memory_copy(parser->next, MAX((size_t)(end - parser->next), 1));
    double number;
    TRY(fail(parser, text_to_double(digits, &number)));
    parser->next = end;
    *step = formula_builder_number(parser->builder, number);
    return NULL;
}

static struct error *parse_choice(struct parser *parser, u32 *step);

static struct error *parse_arguments(struct parser *parser, enum step_kind kind, u32 *step)
{
    TRY(parse_choice(parser, step));
    if (!accept(parser, ","))
        return fail_expecting(parser, "an operator or a comma");
    do {
        u32 other;
        TRY(parse_choice(parser, &other));
        *step = formula_builder_combine(parser->builder, kind, *step, other);
    } while (kind != STEP_RATIO && accept(parser, ","));
    return close_bracket(parser);
}

static struct error *parse_primary(struct parser *parser, u32 *step)
{
    static const struct {
        const char *name;
        enum step_kind kind;
    } functions[] = {{"min", STEP_MIN}, {"max", STEP_MAX}, {"d_ratio", STEP_RATIO}};
    static const char *const questions[] = {"has_event", "source_count", "strcmp_cpuid_str"};

    if (accept(parser, "(")) {
        TRY(parse_choice(parser, step));
        return close_bracket(parser);
    }
    if (isdigit((u8)*parser->next) || *parser->next == '.')
        return parse_number(parser, step);
    if (*parser->next == '#')
        return parse_constant(parser, step);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (accept_call(parser, functions[i].name))
            return parse_arguments(parser, functions[i].kind, step);
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (accept_call(parser, questions[i]))
            return parse_question(parser, questions[i], step);
    return parse_event_or_metric(parser, step);
}

static struct error *parse_factor(struct parser *parser, u32 *step)
{
    bool is_negative = false;
    while (accept(parser, "-"))
        is_negative = !is_negative;
    TRY(parse_primary(parser, step));
    if (is_negative) {
        u32 zero = formula_builder_number(parser->builder, 0);
        *step = formula_builder_combine(parser->builder, STEP_SUBTRACT, zero, *step);
    }
    return NULL;
}

/* A longer sign comes before its own start. */
static const struct operator_sign {
    const char *sign;
    int tightness;
    enum step_kind kind;
    bool is_mirrored; /* a > b is b < a */
} operators[] = {
    {"||", 1, STEP_OR, false},     {"|", 1, STEP_OR, false},       {"^", 2, STEP_XOR, false},
    {"&&", 3, STEP_AND, false},    {"&", 3, STEP_AND, false},      {"<=", 4, STEP_AT_MOST, false},
    {">=", 4, STEP_AT_MOST, true}, {"<", 4, STEP_LESS, false},     {">", 4, STEP_LESS, true},
    {"+", 5, STEP_ADD, false},     {"-", 5, STEP_SUBTRACT, false}, {"*", 6, STEP_MULTIPLY, false},
    {"/", 6, STEP_DIVIDE, false},
};

static const struct operator_sign *accept_operator(struct parser *parser, int tighter_than)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].tightness > tighter_than && accept(parser, operators[i].sign))
            return &operators[i];
    return NULL;
}

static struct error *parse_operations(struct parser *parser, int tighter_than, u32 *step)
{
    TRY(parse_factor(parser, step));
    for (const struct operator_sign *found; (found = accept_operator(parser, tighter_than));) {
        u32 right;
        TRY(parse_operations(parser, found->tightness, &right));
        if (found->is_mirrored)
            *step = formula_builder_combine(parser->builder, found->kind, right, *step);
        else
            *step = formula_builder_combine(parser->builder, found->kind, *step, right);
    }
    return NULL;
}

static struct error *parse_choice(struct parser *parser, u32 *step)
{
    if (++parser->compilation->depth > FORMULA_NESTING_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "the formula is nested past the limit of %d",
                         FORMULA_NESTING_LIMIT);
    TRY(parse_operations(parser, 0, step));
    if (accept_word(parser, "if")) {
        u32 condition = 0;
        TRY(parse_operations(parser, 0, &condition));
        if (!accept_word(parser, "else"))
            return fail_expecting(parser, "an operator or else");
        u32 otherwise = 0;
        TRY(parse_choice(parser, &otherwise));
        *step = formula_builder_choose(parser->builder, *step, otherwise, condition);
    }
    parser->compilation->depth--;
    return NULL;
}

/* Once for each definition, however many formulas name it. */
static struct error *parse_definition(struct compilation *compilation,
                                      const struct metric_definition *definition, u32 *step)
{
    u64 key = (uintptr_t)definition;
    const u32 *known = map_find(&compilation->parts, 0, key);
    if (known) {
        *step = *known;
        return *step == NO_ID ? error_new(ERROR_BAD_FORMULA, "the formula refers to itself") : NULL;
    }
    *map_entry(&compilation->parts, 0, key) = NO_ID;
    struct parser parser = {compilation, &compilation->builder, definition, definition->formula};
    TRY(parse_choice(&parser, step));
    skip_spaces(&parser);
    if (*parser.next)
        return fail_expecting(&parser, "an operator, such as one of + - * /");
    *map_entry(&compilation->parts, 0, key) = *step;
    return NULL;
}

struct error *formula_parse(struct formula *formula, const struct metric_definition *definition,
                            const struct formula_scope *scope)
{
    SCOPED(compilation) compilation = {.scope = scope};
    struct formula_builder *builder = &compilation.builder;
    u32 step = 0;
    TRY(parse_definition(&compilation, definition, &step));
    double scale = definition_scale(definition);
    if (scale != 1)
        step = formula_builder_combine(builder, STEP_MULTIPLY, step, formula_builder_number(builder, scale));
    return formula_builder_finish(builder, step, formula);
}
