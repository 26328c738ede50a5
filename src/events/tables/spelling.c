#include "events/tables/spelling.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

static size_t word_length(const char *text)
{
    size_t length = 1;
    for (;; length++) {
        char next = text[length];
        if (next == '\\' && text[length + 1])
            length++;
        else if (!next || (!isalnum((u8)next) && !strchr("_.@:", next)))
            return length;
    }
}

struct token token_take(const char **text)
{
    const char *start = *text;
    struct token token = {TOKEN_SIGN, start, 1};
    if (!*start) {
        token = (struct token){TOKEN_END, start, 0};
    } else if (strchr(WHITE_SPACE, *start)) {
        token = (struct token){TOKEN_SPACE, start, strspn(start, WHITE_SPACE)};
    } else if (isalpha((u8)*start) || strchr("_#", *start)) {
        token = (struct token){TOKEN_WORD, start, word_length(start)};
    } else if (isdigit((u8)*start)) {
        char *end;
        strtod(start, &end);
        token = (struct token){TOKEN_NUMBER, start, (size_t)(end - start)};
    }
    *text += token.length;
    return token;
}

struct token token_take_solid(const char **text)
{
    *text += strspn(*text, WHITE_SPACE);
    return token_take(text);
}

bool token_is(struct token token, const char *text)
{
    return strlen(text) == token.length && strncasecmp(token.start, text, token.length) == 0;
}

char *token_name(struct token token)
{
    char *name = NEW_ARRAY(char, token.length + 1);
    char *end = name;
    for (size_t i = 0; i < token.length; i++)
        if (token.start[i] != '\\')
            *end++ = token.start[i];
    return name;
}

void output_formula_name(struct output *output, const char *name)
{
    for (; *name; name++) {
        if (!isalnum((u8)*name) && !strchr("_.", *name))
            output_char(output, '\\');
        output_char(output, *name);
    }
}

/* Whether it has only * and / outside brackets, so that a factor of its first operand is one of the whole. */
static bool is_product(const char *formula)
{
    int depth = 0;
    for (struct token token; (token = token_take_solid(&formula)).kind != TOKEN_END;) {
        if (token_is(token, "("))
            depth++;
        else if (token_is(token, ")"))
            depth--;
        else if (!depth &&
                 (token_is(token, "if") || (token.kind == TOKEN_SIGN && !strchr("*/", *token.start))))
            return false;
    }
    return true;
}

char *formula_text_scaled(const char *formula, double factor)
{
    if (factor == 1)
        return text_copy(formula);
    if (factor != 0.01)
        return text_format("(%s) * %.15g", formula, factor);
    const char *rest = formula;
    if (token_is(token_take_solid(&rest), "100") && token_is(token_take_solid(&rest), "*") &&
        is_product(rest))
        return text_copy(rest + strspn(rest, WHITE_SPACE));
    return text_format("(%s) / 100", formula);
}
