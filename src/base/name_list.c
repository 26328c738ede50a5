#include "base/name_list.h"

#include <ctype.h>

static const char openers[] = "<([{";
static const char closers[] = ">)]}";
enum { ANGLE_BRACKET = 0, BRACKET_KINDS = sizeof openers - 1 };

struct open_bracket {
    size_t kind; /* an index into `openers` */
    size_t commas_before;
};

struct splitter {
    VECTOR(const char *) commas; /* those that no pair of brackets has enclosed so far */
    VECTOR(struct open_bracket) open;
    size_t open_of_kind[BRACKET_KINDS];
};

static void splitter_deinit(struct splitter *splitter)
{
    vector_deinit(&splitter->commas);
    vector_deinit(&splitter->open);
}

/* The length of a C++ operator's name at `next`, if its sign could pass for a bracket or a separator; or 0.
 */
static size_t operator_length(const char *text, const char *next)
{
    static const char *const longest_first[] = {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"};
    bool starts_word = next == text || !(isalnum((u8)next[-1]) || next[-1] == '_');
    const char *sign = starts_word ? text_after(next, "operator") : NULL;
    if (!sign)
        return 0;
    size_t word_length = (size_t)(sign - next);
    /* In other languages a function may be called just "operator", and then another name follows the comma.
     */
    if (*sign == ',' && (!sign[1] || strchr(",(<", sign[1])))
        return word_length + 1;
    for (size_t i = 0; i < COUNT_OF(longest_first); i++)
        if (text_after(sign, longest_first[i]))
            return word_length + strlen(longest_first[i]);
    return 0;
}

/* The length of an arrow at `next`, as in Rust's fn() -> u8 and Go's <-chan and chan<-; or 0. */
static size_t arrow_length(const char *next)
{
    bool is_negative_argument = text_after(next, "<-") && isdigit((u8)next[2]);
    bool is_arrow = text_after(next, "->") || (text_after(next, "<-") && !is_negative_argument);
    return is_arrow ? strlen("->") : 0;
}

static void open_bracket(struct splitter *splitter, size_t kind)
{
    vector_push(&splitter->open, (struct open_bracket){kind, splitter->commas.count});
    splitter->open_of_kind[kind]++;
}

/* An angle bracket closes no other kind on its way, since in f<(a>b), c> it is a comparison. */
static void close_bracket(struct splitter *splitter, size_t kind)
{
    if (!splitter->open_of_kind[kind])
        return;
    ASSUME(splitter->open.items);
    if (kind == ANGLE_BRACKET && vector_last(&splitter->open)->kind != ANGLE_BRACKET)
        return;
    struct open_bracket closed;
    do {
        closed = splitter->open.items[--splitter->open.count];
        splitter->open_of_kind[closed.kind]--;
    } while (closed.kind != kind);
    splitter->commas.count = closed.commas_before;
}

static void take_character(struct splitter *splitter, const char *next)
{
    const char *opener = strchr(openers, *next);
    const char *closer = strchr(closers, *next);
    if (opener)
        open_bracket(splitter, (size_t)(opener - openers));
    else if (closer)
        close_bracket(splitter, (size_t)(closer - closers));
    else if (*next == ',')
        vector_push(&splitter->commas, next);
}

static void add_name(struct text_list *names, const char *start, const char *end)
{
    AUTO_FREE char *piece = memory_copy(start, (size_t)(end - start));
    text_list_split(names, piece, "\n");
}

void name_list_split(struct text_list *names, const char *text)
{
    SCOPED(splitter) splitter = {0};
    for (const char *next = text; *next;) {
        size_t passed_over = MAX(operator_length(text, next), arrow_length(next));
        if (!passed_over)
            take_character(&splitter, next);
        next += MAX(passed_over, 1);
    }
    const char *start = text;
    FOR_EACH (comma, &splitter.commas) {
        add_name(names, start, *comma);
        start = *comma + 1;
    }
    add_name(names, start, start + strlen(start));
}
