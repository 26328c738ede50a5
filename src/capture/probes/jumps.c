#include "capture/probes/jumps.h"

#include "base/text.h"

#define CARRY "(flags & 0x1)"
#define PARITY "(flags & 0x4)"
#define ZERO "(flags & 0x40)"
#define SIGN "(flags & 0x80)"
#define OVERFLOW "(flags & 0x800)"
#define LESS "(" SIGN " && !" OVERFLOW ") || (" OVERFLOW " && !" SIGN ")"

static const char *const filter_of_test[] = {
    [TESTS_OVERFLOW] = OVERFLOW, [TESTS_BELOW] = CARRY,
    [TESTS_EQUAL] = ZERO,        [TESTS_BELOW_OR_EQUAL] = CARRY " || " ZERO,
    [TESTS_SIGN] = SIGN,         [TESTS_PARITY] = PARITY,
    [TESTS_LESS] = LESS,         [TESTS_LESS_OR_EQUAL] = ZERO " || " LESS,
};

/* A condition is a test, and in its lowest bit whether that is negated. */
enum { NEGATED = 1, CONDITIONS_OF_TEST = 2 };

u32 jump_condition_of(const struct code_step *step)
{
    return step->test * CONDITIONS_OF_TEST + (step->jumps_if_test_fails ? NEGATED : 0);
}

char *jumps_filter_taken(struct uprobe_list *probes)
{
    SCOPED(text_list) clauses = {0};
    u64 known = BIT(0);
    FOR_EACH (probe, probes) {
        u32 condition = probe->jump_condition;
        if (known & BIT(condition))
            continue;
        known |= BIT(condition);
        vector_push(&clauses, text_format("(jump == %u && %s(%s))", condition, condition & NEGATED ? "!" : "",
                                          filter_of_test[condition / CONDITIONS_OF_TEST]));
    }
    if (!clauses.count)
        return NULL;
    FOR_EACH (probe, probes)
        probe->arguments = text_format("jump=\\%u:u8 flags=%%flags", probe->jump_condition);
    text_list_add(&clauses, "jump == 0");
    return text_list_join(&clauses, " || ");
}
