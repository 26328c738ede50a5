/* The pieces of a table's formula, for rewriting it in the one spelling that formula.h reads. A token borrows
 * its text. Any thread may call. */
#pragma once

#include "base/io/output.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_SPACE, TOKEN_SIGN };

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

/* Takes the next token, and moves past it. A word is a name, a #constant or a whole pmu@event@. */
struct token token_take(const char **text);

/* The same, after any space. */
struct token token_take_solid(const char **text);

/* In any letter case. */
bool token_is(struct token token, const char *text);

/* Its text without backslashes, for the caller to free. */
ALLOCATES char *token_name(struct token token);

static inline void output_token(struct output *output, struct token token)
{
    output_bytes(output, token.start, token.length);
}

/* Writes a part of an event's name, with a backslash before what a formula would take for a sign. */
void output_formula_name(struct output *output, const char *name);

/* The formula times a factor, for the caller to free. A factor of 0.01 takes away a "100 *" where it can. */
ALLOCATES char *formula_text_scaled(const char *formula, double factor);
