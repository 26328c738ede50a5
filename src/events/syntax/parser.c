#include "events/syntax/parser.h"

#include "events/names.h"
#include "events/syntax/lookup.h"
#include "events/syntax/terms.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

struct parser {
    const char *text, *next;
    struct lookup lookup;
    struct event_list parsed;
};

static void parser_deinit(struct parser *parser)
{
    lookup_deinit(&parser->lookup);
    event_list_deinit(&parser->parsed);
}

static struct error *at(const struct parser *parser, const char *place, struct error *error)
{
    return error_point_at(error, parser->text, place);
}

static bool accept(struct parser *parser, char character)
{
    parser->next += strspn(parser->next, WHITE_SPACE);
    bool found = *parser->next == character;
    parser->next += found;
    return found;
}

static struct error *expected(const struct parser *parser, const char *what)
{
    return at(
        parser, parser->next,
        error_new(ERROR_EVENT_SYNTAX, "expected %s%s", what, *parser->next ? "" : ", but the text ends"));
}

/* The caller frees it. It is empty if no word comes next. */
static char *take_word(struct parser *parser)
{
    size_t length = strcspn(parser->next, ",{}/:=" WHITE_SPACE);
    parser->next += length;
    return memory_copy(parser->next - length, length);
}

/* The letters u, k and h add to each other, on a member and on its group. So do G and H. */
static void apply_modifier(struct event *event, char letter)
{
    struct perf_event_attr *attr = &event->attr;
    if (strchr("ukh", letter) && !event->has_privilege)
        attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = event->has_privilege = true;
    if (letter == 'G' || letter == 'H') {
        bool has_other = letter == 'G' ? attr->exclude_guest : attr->exclude_host;
        attr->exclude_host = letter == 'G' && !has_other;
        attr->exclude_guest = letter == 'H' && !has_other;
    }
    attr->exclude_user &= letter != 'u';
    attr->exclude_kernel &= letter != 'k';
    attr->exclude_hv &= letter != 'h';
    attr->exclude_idle |= letter == 'I';
    attr->pinned |= letter == 'D';
    attr->exclusive |= letter == 'e';
    if (letter == 'p' && attr->precise_ip < 3)
        attr->precise_ip++;
    event->wants_most_precise |= letter == 'P';
    event->reads_group |= letter == 'S';
    event->is_weak |= letter == 'W';
}

/* Applies the modifiers that come next, if any do, to the events from `first` on. */
static struct error *parse_modifiers(struct parser *parser, struct event_list *list, size_t first)
{
    bool follows_terms = parser->next > parser->text && parser->next[-1] == '/';
    if (*parser->next == ':')
        parser->next++;
    else if (!follows_terms || !isalpha((u8)*parser->next))
        return NULL;

    const char *start = parser->next;
    for (unsigned precision = 0; isalnum((u8)*parser->next); parser->next++) {
        char letter = *parser->next;
        if (!strchr(MODIFIER_LETTERS, letter))
            return at(parser, parser->next,
                      error_hint(error_new(ERROR_EVENT_SYNTAX, "'%c' is not a modifier", letter),
                                 "The modifiers are u k h I G H p P S D W and e."));
        if (letter == 'p' ? ++precision > 3 : memchr(start, letter, (size_t)(parser->next - start)) != NULL)
            return at(parser, parser->next,
                      error_new(ERROR_EVENT_SYNTAX, "the modifier %c comes too often", letter));
        for (size_t i = first; i < list->events.count; i++)
            apply_modifier(&list->events.items[i], letter);
    }
    return parser->next == start ? expected(parser, "a modifier such as u or k") : NULL;
}

static struct error *take_value(struct parser *parser, char **value)
{
    bool is_quoted = accept(parser, '\'');
    size_t length = strcspn(parser->next, is_quoted ? "'" : ",/{}" WHITE_SPACE);
    *value = memory_copy(parser->next, length);
    parser->next += length;
    if (is_quoted && !accept(parser, '\''))
        return expected(parser, "a closing quote");
    return length ? NULL : expected(parser, "a value");
}

static struct error *parse_terms(struct parser *parser, struct event_list *found, const struct pmu *pmu)
{
    if (*parser->next != '/')
        return NULL;
    parser->next++;
    for (bool is_first = true; !accept(parser, '/'); is_first = false) {
        if (!is_first && !accept(parser, ','))
            return expected(parser, "a comma or the closing slash");
        parser->next += strspn(parser->next, WHITE_SPACE);
        const char *start = parser->next;
        AUTO_FREE char *term = take_word(parser);
        AUTO_FREE char *value = NULL;
        if (!*term)
            return expected(parser, "a term such as period=1000");
        if (accept(parser, '='))
            TRY(take_value(parser, &value));
        FOR_EACH (event, &found->events) {
            TRY(at(parser, start, event_apply_term(event, pmu, term, value)));
            event->is_renamed |= text_equal(term, "name");
        }
    }
    return NULL;
}

static struct error *take_number(struct parser *parser, const char *what, u64 *number)
{
    const char *start = parser->next;
    AUTO_FREE char *word = take_word(parser);
    return *word ? at(parser, start, text_to_u64(word, number)) : expected(parser, what);
}

static struct error *parse_access(struct parser *parser, struct perf_event_attr *attr)
{
    attr->bp_type = HW_BREAKPOINT_RW;
    if (parser->next[0] != ':' || !strspn(parser->next + 1, "rwx"))
        return NULL;
    const char *start = ++parser->next;
    for (attr->bp_type = 0; strspn(parser->next, "rwx"); parser->next++)
        attr->bp_type |= *parser->next == 'r'   ? HW_BREAKPOINT_R
                         : *parser->next == 'w' ? HW_BREAKPOINT_W
                                                : HW_BREAKPOINT_X;
    if (attr->bp_type > HW_BREAKPOINT_X)
        return at(parser, start,
                  error_new(ERROR_EVENT_SYNTAX, "a breakpoint cannot watch execution and data at once"));
    return NULL;
}

/* What follows "mem:". */
static struct error *parse_breakpoint(struct parser *parser, struct event_list *found)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT};
    TRY(take_number(parser, "an address", &attr.bp_addr));
    if (parser->next[0] == '/' && isdigit((u8)parser->next[1])) {
        const char *start = ++parser->next;
        TRY(take_number(parser, "a length", &attr.bp_len));
        if (attr.bp_len > HW_BREAKPOINT_LEN_8 || __builtin_popcountll(attr.bp_len) != 1)
            return at(parser, start, error_new(ERROR_EVENT_SYNTAX, "a breakpoint's length is 1, 2, 4 or 8"));
    }
    TRY(parse_access(parser, &attr));
#ifdef __x86_64__
    if (!attr.bp_len && attr.bp_type == HW_BREAKPOINT_X)
        attr.bp_len = sizeof(long);
#endif
    if (!attr.bp_len)
        attr.bp_len = HW_BREAKPOINT_LEN_4;
    event_list_add_leader(found, (struct event){.attr = attr, .scale = 1});
    return NULL;
}

/* A colon after a name that is no event starts a tracepoint's second half, unless modifiers follow it. */
static struct error *parse_other_name(struct parser *parser, const char *name, struct event_list *found)
{
    const char *colon = parser->next;
    parser->next += *colon == ':';
    AUTO_FREE char *second = take_word(parser);
    bool may_be_modifiers = *colon != ':' || !second[strspn(second, MODIFIER_LETTERS)];
    struct event_code code;
    if ((may_be_modifiers || event_code_find(name, &code)) && lookup_event(&parser->lookup, name, found)) {
        parser->next = colon;
        return NULL;
    }
    if (*colon != ':')
        return lookup_refuse(&parser->lookup, name, *colon == '/');
    AUTO(error) error = lookup_two_part_event(&parser->lookup, name, second, found);
    return error && may_be_modifiers ? lookup_refuse(&parser->lookup, name, false) : TAKE(error);
}

static struct error *parse_name(struct parser *parser, struct event_list *found, const struct pmu **pmu)
{
    const char *start = parser->next;
    AUTO_FREE char *name = take_word(parser);
    if (!*name)
        return expected(parser, "an event");
    if (text_equal(name, "mem") && *parser->next == ':') {
        parser->next++;
        return parse_breakpoint(parser, found);
    }
    *pmu = *parser->next == '/' ? lookup_pmu(&parser->lookup, name, found) : NULL;
    return *pmu ? NULL : at(parser, start, parse_other_name(parser, name, found));
}

/* One event, or with a pattern several. They keep the spelling that the user gave them. */
static struct error *parse_event(struct parser *parser)
{
    SCOPED(event_list) found = {0};
    const struct pmu *pmu = NULL;
    const char *start = parser->next += strspn(parser->next, WHITE_SPACE);
    TRY(parse_name(parser, &found, &pmu));
    const char *suffix = parser->next;
    TRY(parse_terms(parser, &found, pmu));
    TRY(parse_modifiers(parser, &found, 0));
    if (parser->parsed.events.count + found.events.count > EVENT_LIMIT)
        return at(parser, start,
                  error_new(ERROR_PAST_LIMIT, "that is past the limit of %d events", EVENT_LIMIT));

    FOR_EACH (event, &found.events) {
        if (!event->is_renamed) {
            AUTO_FREE char *own = TAKE(event->name);
            const char *from = own ? suffix : start;
            bool ends_in_slash = own && text_ends_with(own, "/") && *from == ':';
            event->name = text_format("%s%.*s", own ? own : "", (int)(parser->next - from - ends_in_slash),
                                      from + ends_in_slash);
        }
        event_set_unit(event);
        event_list_add_leader(&parser->parsed, TAKE(*event));
    }
    return NULL;
}

static struct error *parse_members(struct parser *parser)
{
    do {
        if (accept(parser, '{'))
            return at(parser, parser->next - 1,
                      error_new(ERROR_EVENT_SYNTAX, "a group cannot hold another group"));
        TRY(parse_event(parser));
    } while (accept(parser, ','));
    return NULL;
}

static void join_from(struct event_list *list, size_t first, const char *name)
{
    event_list_join(list, (u32)first, (u32)(list->events.count - first), name);
}

static struct error *parse_item(struct parser *parser)
{
    const char *start = parser->next += strspn(parser->next, WHITE_SPACE);
    AUTO_FREE char *name = take_word(parser);
    if (!accept(parser, '{')) {
        parser->next = start;
        return parse_event(parser);
    }
    size_t first = parser->parsed.events.count;
    TRY(parse_members(parser));
    if (!accept(parser, '}'))
        return expected(parser, "a comma or the closing brace");
    const char *modifiers = parser->next;
    TRY(parse_modifiers(parser, &parser->parsed, first));
    join_from(&parser->parsed, first, *name ? name : NULL);
    if (parser->next > modifiers)
        vector_last(&parser->parsed.groups)->modifiers =
            memory_copy(modifiers, (size_t)(parser->next - modifiers));
    return NULL;
}

static struct error *finish(struct parser *parser, struct event_list *list)
{
    if (!accept(parser, '\0'))
        return expected(parser, "a comma");
    if (list->events.count + parser->parsed.events.count > EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "that is past the limit of %d events", EVENT_LIMIT);
    for (u32 group = 0; group < parser->parsed.groups.count; group++)
        event_list_copy_group(list, &parser->parsed, group);
    return NULL;
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
    SCOPED(parser) parser = {.text = text, .next = text};
    do
        TRY(parse_item(&parser));
    while (accept(&parser, ','));
    return finish(&parser, list);
}

struct error *event_list_parse_group(struct event_list *list, const char *text)
{
    if (strchr(text, '{'))
        return event_list_parse(list, text);
    SCOPED(parser) parser = {.text = text, .next = text};
    TRY(parse_members(&parser));
    join_from(&parser.parsed, 0, NULL);
    return finish(&parser, list);
}
