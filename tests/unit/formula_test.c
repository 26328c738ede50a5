#include "events/metrics/formula_parser.h"
#include "events/metrics/metrics.h"
#include "support/test.h"

#include <math.h>

/* A table in which a is 6, b is 3 and zero is 0. */
static const struct metric_definition parts[] = {
    {"half", "b / a", .origin = "table"},
    {"twice", "half + half", .origin = "table", .scale = 1000},
    {"loop", "1 + again", .origin = "table"},
    {"again", "2 * loop", .origin = "table"},
};

static struct error *find_part(void *context, const struct metric_definition *within, const char *name,
                               const struct metric_definition **found)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_equal(parts[i].name, name))
            *found = &parts[i];
    return NULL;
}

static struct error *find_constant(void *context, const char *name, double *value)
{
    if (text_equal(name, "#absent"))
        return error_new(ERROR_BAD_FORMULA, "no %s", name);
    *value = text_equal(name, "#on") || text_equal(name, "has_event(cpu/a-b/)") ? 1 : 0;
    return NULL;
}

static struct error *parse(struct formula *formula, const char *text, const char *origin)
{
    return formula_parse(formula, &(struct metric_definition){"x", text, .origin = origin},
                         &(struct formula_scope){find_part, find_constant, NULL});
}

static double value_of_operand(const char *name)
{
    if (text_equal(name, "duration_time"))
        return 2e9;
    if (text_equal(name, "zero"))
        return 0;
    return text_equal(name, "a") ? 6 : 3;
}

/* `scarce` has the letters of the operands that are. */
static struct formula_result evaluate(const char *text, const char *origin, const char *scarce)
{
    SCOPED(formula) formula = {0};
    assert_ok(parse(&formula, text, origin));
    double operands[FORMULA_OPERAND_LIMIT] = {0};
    bool is_scarce[FORMULA_OPERAND_LIMIT] = {0};
    for (size_t i = 0; i < formula.operands.count; i++) {
        operands[i] = value_of_operand(formula.operands.items[i]);
        is_scarce[i] = strchr(scarce, formula.operands.items[i][0]) != NULL;
    }
    return formula_evaluate(&formula, operands, is_scarce);
}

TEST(both_spellings_have_the_same_arithmetic)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"a - b - 1", 2},
        {"a / b / 2", 1},
        {"-a * - - b + 1e1", -8},
        {"min(a, b) + max(a,b,7)", 10},
        {"d_ratio(a, b) + d_ratio(a, zero)", 2},
        {"a if a > b else b", 6},
        {"1 if a < b else 2 if a <= 6 else 3", 2},
        {"a + 1 IF zero ELSE b + 1", 4},
        {"(a >= 6) + (b >= 6) + (a>b)", 2},
        {"a > 5 & b > 5 | b < 4", 1},
        {"a > 5 && (b > 5 || zero)", 0},
        {"1 | a ^ 1", 1},
        {"a ^ b", 0},
        {"half * 4", 2},
        {"twice * a", 6},
        {"a * #on + #off", 6},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_float_equal(evaluate(cases[i].text, NULL, "").value, cases[i].value, 1e-9);
        assert_float_equal(evaluate(cases[i].text, "table", "").value, cases[i].value, 1e-9);
    }
}

TEST(a_table_has_its_duration_in_seconds_and_needs_no_spaces)
{
    assert_float_equal(evaluate("a/duration_time-b", "table", "").value, 0, 1e-9);
    assert_float_equal(evaluate("duration_time / 1e9", NULL, "").value, 2, 1e-9);
}

TEST(each_spelling_gives_events_as_the_parser_of_events_takes_them)
{
    static const char *const cases[][3] = {
        {"min(cpu/event=1,umask=2/u, mem:0x10/8:w)", NULL, "cpu/event=1,umask=2/u mem:0x10/8:w"},
        {"page-faults>cs:u", NULL, "page-faults cs:u"},
        {"min / max + if", NULL, "min max if"},
        {"cpu@X.Y\\,cmask\\=1@ / msr@tsc@", "table", "cpu/X.Y,cmask=1/ msr/tsc/"},
        {"cpu@topdown\\-retiring@ / topdown\\-retiring + cpu@X@k", "table", "topdown-retiring X:k"},
        {"b if #on else a", "table", "b"},
        {"b if has_event(cpu@a\\-b@) & 1 - #off else a / 0", "table", "b"},
        {"twice", "table", "b a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(formula) formula = {0};
        assert_ok(parse(&formula, cases[i][0], cases[i][1]));
        AUTO_FREE char *operands = text_list_join(&formula.operands, " ");
        assert_string_equal(operands, cases[i][2]);
    }
}

TEST(a_scale_applies_to_a_metric_and_not_to_those_that_name_it)
{
    SCOPED(formula) formula = {0};
    assert_ok(formula_parse(&formula, &parts[1], &(struct formula_scope){.find_metric = find_part}));
    assert_float_equal(formula_evaluate(&formula, (const double[]){3, 6}, NULL).value, 1000, 1e-9);
}

TEST(slopes_are_those_of_small_changes)
{
    static const char *const texts[] = {"(a - b) / (a + b * c)", "max(a, b) * min(b, c) / a",
                                        "a * a if b < c else d_ratio(b, c - a)"};
    static const double points[][3] = {{6, 3, 7}, {2, 9, 4}, {0.5, 0.25, 0.125}};
    for (size_t text = 0; text < COUNT_OF(texts); text++) {
        SCOPED(formula) formula = {0};
        assert_ok(parse(&formula, texts[text], NULL));
        for (size_t point = 0; point < COUNT_OF(points); point++) {
            struct formula_result at = formula_evaluate(&formula, points[point], NULL);
            for (size_t i = 0; i < 3; i++) {
                double moved[3] = {points[point][0], points[point][1], points[point][2]};
                moved[i] += 1e-7;
                double slope = (formula_evaluate(&formula, moved, NULL).value - at.value) / 1e-7;
                assert_float_equal(at.slopes[i], slope, 1e-3);
            }
        }
    }
}

TEST(only_a_division_that_is_chosen_can_be_by_zero)
{
    assert_false(evaluate("a / zero if zero else b", NULL, "").divides_by_zero);
    assert_false(evaluate("d_ratio(a, zero)", NULL, "").divides_by_zero);
    assert_true(evaluate("min(a / zero, b)", NULL, "").divides_by_zero);
    assert_true(evaluate("a if b / zero else b", NULL, "").divides_by_zero);
    assert_true(evaluate("a + 1 / 0", NULL, "").divides_by_zero);
    assert_int_equal(evaluate("a / (2 * zero)", NULL, "").zero_operand, 1);
    assert_int_equal(evaluate("a / (a - 2 * b)", NULL, "").zero_operand, NO_ID);
}

TEST(a_divisor_needs_samples_but_a_sum_only_in_one_term)
{
    assert_true(evaluate("a / b", NULL, "b").divides_by_scarce);
    assert_false(evaluate("a / b", NULL, "a").divides_by_scarce);
    assert_true(evaluate("a / (b + 1)", NULL, "b").divides_by_scarce);
    assert_true(evaluate("1 / (a * b)", NULL, "b").divides_by_scarce);
    assert_true(evaluate("1 / (a - b)", NULL, "b").divides_by_scarce);
    assert_false(evaluate("b / (a + b)", NULL, "b").divides_by_scarce);
    assert_true(evaluate("b / (a + b)", NULL, "ab").divides_by_scarce);
}

TEST(faults_are_named_with_the_metric_that_has_them)
{
    static const char *const cases[][2] = {
        {"loop", "refers to itself"}, {"a if b", "else"},
        {"min(a)", "comma"},          {"d_ratio(a, b, a)", "closing bracket"},
        {"# + a", "constant"},        {"a * #absent", "no #absent"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(formula) formula = {0};
        assert_fails(parse(&formula, cases[i][0], "table"), ERROR_BAD_FORMULA, cases[i][1]);
    }
}

static char *sum_of(const char *prefix, size_t count)
{
    SCOPED(text_list) terms = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&terms, text_format("%s%zu", prefix, i));
    return text_list_join(&terms, " + ");
}

TEST(limits_are_stated)
{
    char deep[5000] = {0};
    memset(deep, '(', sizeof deep - 1);
    SCOPED(formula) formula = {0};
    assert_fails(parse(&formula, deep, NULL), ERROR_PAST_LIMIT, "256");
    AUTO_FREE char *wide = sum_of("e", FORMULA_OPERAND_LIMIT + 1);
    assert_fails(parse(&formula, wide, NULL), ERROR_PAST_LIMIT, "128 events");
    AUTO_FREE char *lengthy = sum_of("e * ", FORMULA_STEP_LIMIT);
    assert_fails(parse(&formula, lengthy, NULL), ERROR_PAST_LIMIT, "2048 steps");
}

/* Written out, the last would have 2^60 terms. */
TEST(a_metric_that_is_named_twice_is_worked_out_once)
{
    SCOPED(metric_list) metrics = {0};
    assert_ok(metric_list_ask(&metrics, "m0=cs"));
    for (int i = 1; i <= 60; i++) {
        AUTO_FREE char *text = text_format("m%d=m%d + m%d", i, i - 1, i - 1);
        assert_ok(metric_list_ask(&metrics, text));
    }
    assert_ok(metric_list_resolve(&metrics, NULL));
    const struct formula *last = &metric_list_find(&metrics, "m60")->formula;
    assert_true(formula_evaluate(last, (const double[]){1}, NULL).value == ldexp(1, 60));
}

TEST(an_events_name_wins_over_a_metrics)
{
    SCOPED(metric_list) metrics = {0};
    text_list_add(&metrics.dictionary.event_names, "ipc");
    static const char *const texts[] = {"x=cs + ipc + cpi + later", "cs=cs / 2", "later=faults"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_ok(metric_list_ask(&metrics, texts[i]));
    assert_ok(metric_list_resolve(&metrics, NULL));
    AUTO_FREE char *operands = text_list_join(&metrics.items[0].formula.operands, " ");
    assert_string_equal(operands, "cs ipc cycles instructions faults");
}
