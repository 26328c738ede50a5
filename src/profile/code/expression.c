#include "profile/code/expression.h"

#include "base/text.h"

enum { LONGEST_EXPRESSION = 4096, MOST_REPETITIONS = 100, MOST_COPIED_PARTS = 256, MOST_ANCHORS = 6 };

#define REPETITIONS "*+?{"
#define HOW_TO_ESCAPE "Put \\ before any of .[]()*+?{}|^$ that is part of a name."

/* Returns the ] that ends a list such as [^]a[:digit:]], or else the last character. */
static const char *end_of_bracket_list(const char *start)
{
    const char *next = start + 1;
    if (*next == '^')
        next++;
    if (*next == ']')
        next++;
    for (; *next && *next != ']'; next++) {
        const char *end_of_class = text_after(next, "[:") ? strstr(next, ":]") : NULL;
        if (end_of_class)
            next = end_of_class + 1;
    }
    return *next ? next : next - 1;
}

static struct error *check_escape(char escaped)
{
    bool is_letter_or_digit = (escaped >= '0' && escaped <= '9') || (escaped >= 'a' && escaped <= 'z') ||
                              (escaped >= 'A' && escaped <= 'Z');
    if (!is_letter_or_digit || strchr("wWsSbB", escaped))
        return NULL;
    return error_hint(error_new(ERROR_BAD_VALUE, "a POSIX extended regular expression has no \\%c", escaped),
                      "There are \\w, \\s and \\b, and lists such as [0-9].");
}

/* How many copies a repetition makes of what stands before it. Moves `at` to its last character. */
static u64 read_copies(const char **at)
{
    if (**at != '{')
        return **at == '+' ? 2 : 1;
    char *end;
    u64 count = strtoull(*at + 1, &end, 10);
    if (*end == ',') {
        u64 most = strtoull(end + 1, &end, 10);
        count = MAX(count, most);
    }
    *at = *end == '}' ? end : end - 1;
    return MIN(count, MOST_COPIED_PARTS) + 1;
}

/* A piece of an expression, with its repetitions written out. */
struct extent {
    u64 parts;    /* characters and lists */
    u64 anchors;  /* the most on one way through it */
    u64 shortest; /* the fewest characters that it matches, as far as that tells none from some */
};

static const struct extent one_character = {.parts = 1, .shortest = 1};
static const struct extent one_anchor = {.parts = 1, .anchors = 1};

/* A group that is open, or the whole expression. */
struct group {
    struct extent so_far;       /* but for the parts, of only its last alternative */
    u64 earlier_anchors;        /* the most of its other alternatives */
    bool has_empty_alternative; /* among those */
};

struct expansion {
    VECTOR_OF(struct group);
    struct extent last; /* what a repetition would now repeat */
    u64 copied_parts;
    u32 repetitions;
};

static void append_piece(struct expansion *size, struct extent piece)
{
    vector_last(size)->so_far.parts += piece.parts;
    vector_last(size)->so_far.anchors += piece.anchors;
    vector_last(size)->so_far.shortest += piece.shortest;
    size->last = piece;
}

static void start_alternative(struct group *group)
{
    group->earlier_anchors = MAX(group->earlier_anchors, group->so_far.anchors);
    group->has_empty_alternative |= !group->so_far.shortest;
    group->so_far = (struct extent){.parts = group->so_far.parts};
}

static void close_group(struct expansion *size)
{
    struct group group = size->items[--size->count];
    start_alternative(&group);
    append_piece(size, (struct extent){.parts = group.so_far.parts + 1,
                                       .anchors = group.earlier_anchors,
                                       .shortest = group.has_empty_alternative ? 0 : 1});
}

static struct error *expand_repetition(struct expansion *size, const char **at)
{
    if (**at != '?' && size->last.parts && !size->last.shortest)
        return error_hint(error_new(ERROR_BAD_VALUE, "'%c' repeats what may match no character", **at),
                          HOW_TO_ESCAPE);
    bool is_optional = strchr("*?", **at) || (**at == '{' && !strtoull(*at + 1, NULL, 10));
    if (is_optional)
        vector_last(size)->so_far.shortest -= MIN(size->last.shortest, vector_last(size)->so_far.shortest);
    u64 added = read_copies(at) - 1;
    append_piece(size,
                 (struct extent){.parts = size->last.parts * added, .anchors = size->last.anchors * added});
    size->copied_parts += size->last.parts;
    size->repetitions++;
    /* Elsewhere this is a lazy *, which matches the same names. */
    if (text_after(*at, "*?"))
        ++*at;
    char next = (*at)[1];
    if (next && strchr(REPETITIONS, next))
        return error_hint(error_new(ERROR_BAD_VALUE, "'%c%c' repeats a repetition", **at, next),
                          HOW_TO_ESCAPE);
    return NULL;
}

/* Takes in what starts at `at`, and moves that to its last character. */
static struct error *expand(struct expansion *size, const char **at)
{
    char first = **at;
    if (strchr(REPETITIONS, first))
        return expand_repetition(size, at);
    if (first == '\\' && (*at)[1]) {
        char escaped = *++*at;
        append_piece(size, strchr("bB<>`'", escaped) ? one_anchor : one_character);
        return check_escape(escaped);
    }
    if (first == '[')
        *at = end_of_bracket_list(*at);
    if (first == '(')
        vector_push(size, (struct group){0});
    else if (first == ')' && size->count > 1)
        close_group(size);
    else if (first == '|')
        start_alternative(vector_last(size));
    else
        append_piece(size, strchr("^$", first) ? one_anchor : one_character);
    return NULL;
}

static bool is_modest(const struct expansion *size)
{
    return size->copied_parts <= MOST_COPIED_PARTS && size->repetitions <= MOST_REPETITIONS &&
           vector_last(size)->so_far.anchors <= MOST_ANCHORS;
}

static void expansion_deinit(struct expansion *size)
{
    vector_deinit(size);
}

static struct error *check_expression(const char *expression)
{
    if (!*expression)
        return error_new(ERROR_BAD_VALUE, "the regular expression is empty");
    if (strlen(expression) > LONGEST_EXPRESSION)
        return error_hint(
            error_new(ERROR_PAST_LIMIT, "a regular expression has at most %d bytes", LONGEST_EXPRESSION),
            "Give the option several times.");
    SCOPED(expansion) size = {0};
    vector_push(&size, (struct group){0});
    for (const char *at = expression; *at; at++) {
        TRY(expand(&size, &at));
        if (!is_modest(&size))
            return error_hint(error_new(ERROR_PAST_LIMIT, "the regular expression repeats too much"),
                              "It may have %d repetitions, which add %d characters when written out, and %d "
                              "anchors such as ^ in each alternative.",
                              MOST_REPETITIONS, MOST_COPIED_PARTS, MOST_ANCHORS);
    }
    return NULL;
}

struct error *expression_compile(regex_t *compiled, const char *expression)
{
    TRY(check_expression(expression));
    int failure = regcomp(compiled, expression, REG_EXTENDED | REG_NOSUB);
    if (!failure)
        return NULL;
    char reason[128];
    regerror(failure, compiled, reason, sizeof reason);
    return error_hint(error_new(ERROR_BAD_VALUE, "it is not a POSIX extended regular expression: %s", reason),
                      "Any text is .*, and no ^ or $ is needed. " HOW_TO_ESCAPE);
}
