#include "profile/code/name_pattern.h"

#include "profile/code/expression.h"

#include <stdatomic.h>

struct alternative {
    char *expression;
    regex_t compiled;
    atomic_bool has_matched;
};

struct name_pattern {
    VECTOR_OF(struct alternative *);
};

struct error *name_pattern_add(struct name_pattern **pattern, const char *expression)
{
    AUTO_FREE struct alternative *alternative = NEW(struct alternative);
    TRY(expression_compile(&alternative->compiled, expression));
    alternative->expression = text_copy(expression);
    if (!*pattern)
        *pattern = NEW(struct name_pattern);
    vector_push(*pattern, TAKE(alternative));
    return NULL;
}

void name_pattern_destroy(struct name_pattern *pattern)
{
    FOR_EACH (alternative, pattern) {
        regfree(&(*alternative)->compiled);
        free((*alternative)->expression);
        free(*alternative);
    }
    vector_deinit(pattern);
    free(pattern);
}

/* Every alternative is tried, so that each knows whether it has matched. */
static bool matches_name(struct name_pattern *pattern, const char *name)
{
    bool matches = false;
    FOR_EACH (alternative, pattern) {
        if (regexec(&(*alternative)->compiled, name, 0, NULL, 0) != 0)
            continue;
        (*alternative)->has_matched = true;
        matches = true;
    }
    return matches;
}

bool name_pattern_matches(struct name_pattern *pattern, const struct code_table *code, u32 id)
{
    if (!pattern)
        return false;
    const struct function *function = code_function(code, id);
    bool matches_title = matches_name(pattern, code_function_title(code, function));
    /* An address that nothing maps is no name, as it means something else in each process. */
    bool has_other_name = function->kind == FUNCTION_UNNAMED && function->binary != UNKNOWN_BINARY;
    return (has_other_name && matches_name(pattern, function->name)) || matches_title;
}

void name_pattern_explain(const struct name_pattern *pattern, const char *option, struct notes *notes)
{
    if (!pattern)
        return;
    FOR_EACH (alternative, pattern)
        if (!(*alternative)->has_matched)
            notes_add(notes, NOTE_NO_MATCH, "%s '%s' matches the name of no function in the samples.", option,
                      (*alternative)->expression);
}
