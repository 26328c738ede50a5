#include "events/syntax/parser.h"

#include "events/names.h"
#include "events/syntax/lookup.h"
#include "events/syntax/terms.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

struct parser {
    const char *text;
    const char *next;
    struct lookup lookup;
    struct request_list parsed;
    size_t event_count;
};

static void parser_deinit(struct parser *parser)
{
    lookup_deinit(&parser->lookup);
    request_list_deinit(&parser->parsed);
}

static struct error *at(const struct parser *parser, const char *place, struct error *error)
{
    return error_point_at(error, parser->text, place);
}

static void skip_space(struct parser *parser)
{
    parser->next += strspn(parser->next, WHITE_SPACE);
}

static bool accept(struct parser *parser, char character)
{
    skip_space(parser);
    if (*parser->next != character)
        return false;
    parser->next++;
    return true;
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

/* The letters u, k and h add to each other, on a member and on its group. */
static void apply_level(struct event_request *request, char letter)
{
    struct perf_event_attr *attr = &request->event.attr;
    if (!request->has_privilege)
        attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
    request->has_privilege = true;
    if (letter == 'u')
        attr->exclude_user = 0;
    else if (letter == 'k')
        attr->exclude_kernel = 0;
    else
        attr->exclude_hv = 0;
}

/* So do G and H. */
static void apply_guest_or_host(struct perf_event_attr *attr, char letter)
{
    bool has_other = letter == 'G' ? attr->exclude_guest : attr->exclude_host;
    attr->exclude_host = letter == 'G' && !has_other;
    attr->exclude_guest = letter == 'H' && !has_other;
}

static void apply_modifier(struct event_request *request, char letter)
{
    struct perf_event_attr *attr = &request->event.attr;
    switch (letter) {
    case 'u':
    case 'k':
    case 'h':
        apply_level(request, letter);
        break;
    case 'G':
    case 'H':
        apply_guest_or_host(attr, letter);
        break;
    case 'I':
        attr->exclude_idle = 1;
        break;
    case 'D':
        attr->pinned = 1;
        break;
    case 'e':
        attr->exclusive = 1;
        break;
    case 'p':
        if (attr->precise_ip < MOST_PRECISE)
            attr->precise_ip++;
        break;
    case 'P':
        request->wants_most_precise = true;
        break;
    case 'S':
        request->reads_group = true;
        break;
    default:
        request->is_weak = true;
    }
}

/* `start` is where the modifiers began. */
static struct error *check_modifier(const struct parser *parser, const char *start)
{
    char letter = *parser->next;
    if (!strchr(MODIFIER_LETTERS, letter))
        return error_hint(error_new(ERROR_EVENT_SYNTAX, "'%c' is not a modifier", letter),
                          "The modifiers are u k h I G H p P S D W and e.");
    unsigned earlier_uses = 0;
    for (const char *earlier = start; earlier < parser->next; earlier++)
        if (*earlier == letter)
            earlier_uses++;
    if (earlier_uses >= (letter == 'p' ? MOST_PRECISE : 1))
        return error_new(ERROR_EVENT_SYNTAX, "the modifier %c comes too often", letter);
    return NULL;
}

/* Applies the modifiers that come next, if any do, to all the events. */
static struct error *parse_modifiers(struct parser *parser, struct group_request *events)
{
    bool follows_terms = parser->next > parser->text && parser->next[-1] == '/';
    if (*parser->next == ':')
        parser->next++;
    else if (!follows_terms || !isalpha((u8)*parser->next))
        return NULL;

    const char *start = parser->next;
    for (; isalnum((u8)*parser->next); parser->next++) {
        TRY(at(parser, parser->next, check_modifier(parser, start)));
        FOR_EACH (request, events)
            apply_modifier(request, *parser->next);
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

static struct error *parse_terms(struct parser *parser, struct group_request *found, bool names_pmu)
{
    if (*parser->next != '/')
        return NULL;
    AUTO_VECTOR(const struct pmu *) pmus = {0};
    FOR_EACH (request, found) {
        bool has_pmu = names_pmu || request->is_from_table;
        vector_push(&pmus, has_pmu ? lookup_pmu_of(&parser->lookup, &request->event) : NULL);
    }
    parser->next++;
    for (bool is_first = true; !accept(parser, '/'); is_first = false) {
        if (!is_first && !accept(parser, ','))
            return expected(parser, "a comma or the closing slash");
        skip_space(parser);
        const char *start = parser->next;
        AUTO_FREE char *term = take_word(parser);
        AUTO_FREE char *value = NULL;
        if (!*term)
            return expected(parser, "a term such as period=1000");
        if (accept(parser, '='))
            TRY(take_value(parser, &value));
        for (size_t i = 0; i < pmus.count; i++) {
            TRY(at(parser, start,
                   lookup_apply_term(&parser->lookup, &found->items[i], pmus.items[i], term, value)));
            found->items[i].is_renamed |= text_equal(term, "name");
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

static u32 access_of_letter(char letter)
{
    if (letter == 'r')
        return HW_BREAKPOINT_R;
    return letter == 'w' ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
}

static struct error *parse_access(struct parser *parser, struct perf_event_attr *attr)
{
    attr->bp_type = HW_BREAKPOINT_RW;
    if (parser->next[0] != ':' || !strspn(parser->next + 1, "rwx"))
        return NULL;
    const char *start = ++parser->next;
    attr->bp_type = 0;
    for (; strspn(parser->next, "rwx"); parser->next++)
        attr->bp_type |= access_of_letter(*parser->next);
    if (attr->bp_type > HW_BREAKPOINT_X)
        return at(parser, start,
                  error_new(ERROR_EVENT_SYNTAX, "a breakpoint cannot watch execution and data at once"));
    return NULL;
}

/* What follows "mem:". */
static struct error *parse_breakpoint(struct parser *parser, struct group_request *found)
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
    vector_push(found, (struct event_request){.event = {.attr = attr, .scale = 1}});
    return NULL;
}

/* A colon after a name that is no event starts a tracepoint's second half, unless modifiers follow it. */
static struct error *parse_other_name(struct parser *parser, const char *name, struct group_request *found)
{
    const char *colon = parser->next;
    parser->next += *colon == ':';
    AUTO_FREE char *second = take_word(parser);
    bool may_be_modifiers = *colon != ':' || !second[strspn(second, MODIFIER_LETTERS)];
    struct event_code code;
    if (may_be_modifiers || event_code_find(name, &code))
        TRY(lookup_event(&parser->lookup, name, found));
    if (found->count) {
        parser->next = colon;
        return NULL;
    }
    if (*colon != ':')
        return lookup_refuse(&parser->lookup, name, *colon == '/');
    AUTO(error) error = lookup_two_part_event(&parser->lookup, name, second, found);
    return error && may_be_modifiers ? lookup_refuse(&parser->lookup, name, false) : TAKE(error);
}

static bool starts_terms(const char *text)
{
    return text[0] == '/' && text[1 + strspn(text + 1, "abcdefghijklmnopqrstuvwxyz_-")] == '=';
}

/* A probe's place can have slashes and colons of its own, and in brackets commas. So the only modifier that
 * may follow it at once is one of u, k and S. */
static size_t length_of_place(const char *text)
{
    size_t length = 0;
    int depth = 0;
    for (; text[length] && !starts_terms(text + length); length++) {
        if (depth <= 0 && strchr(",}" WHITE_SPACE, text[length]))
            break;
        if (strchr("<([", text[length]))
            depth++;
        if (strchr(">)]", text[length]))
            depth--;
    }
    bool has_modifier = length > 2 && strchr(PROBE_MODIFIER_LETTERS, text[length - 1]) &&
                        text[length - 2] == ':' && text[length - 3] != ':';
    return has_modifier ? length - 2 : length;
}

/* A tracepoint of that name, such as perf probe makes, comes first. */
static bool names_probe(struct parser *parser, const char *start, const char *name)
{
    if (*parser->next != ':' || !event_name_is_of_own_probe(start))
        return false;
    AUTO_FREE char *place = memory_copy(parser->next + 1, length_of_place(parser->next + 1));
    SCOPED(group_request) tracepoints = {0};
    return strchr(place, '/') ||
           !succeeded(lookup_two_part_event(&parser->lookup, name, place, &tracepoints));
}

/* What it stands for is found once the target is known. */
static struct error *parse_probe(struct parser *parser, const char *start, struct group_request *found)
{
    size_t length = length_of_place(++parser->next);
    if (!length)
        return expected(parser, "the place of the probe");
    parser->next += length;
    struct event event = {.attr.type = PERF_TYPE_TRACEPOINT,
                          .scale = 1,
                          .probe = memory_copy(start, (size_t)(parser->next - start))};
    vector_push(found, (struct event_request){.event = event});
    return NULL;
}

static struct error *parse_name(struct parser *parser, struct group_request *found, bool *names_pmu)
{
    const char *start = parser->next;
    AUTO_FREE char *name = take_word(parser);
    if (!*name)
        return expected(parser, "an event");
    if (text_equal(name, "mem") && *parser->next == ':') {
        parser->next++;
        return parse_breakpoint(parser, found);
    }
    if (names_probe(parser, start, name))
        return parse_probe(parser, start, found);
    *names_pmu = *parser->next == '/' && lookup_pmu(&parser->lookup, name, found);
    return *names_pmu ? NULL : at(parser, start, parse_other_name(parser, name, found));
}

/* An event keeps the spelling that the user gave it, from `start` to where the parser stands. One that the
 * lookup has named, as it does those that a pattern matches, takes only the terms and modifiers, which begin
 * at `suffix`. */
static void name_as_written(const struct parser *parser, struct event_request *request, const char *start,
                            const char *suffix)
{
    struct event *event = &request->event;
    AUTO_FREE char *found_name = TAKE(event->name);
    if (!found_name) {
        event->name = memory_copy(start, (size_t)(parser->next - start));
        return;
    }
    if (text_ends_with(found_name, "/") && *suffix == ':')
        suffix++;
    if (text_ends_with(found_name, "/") && *suffix == '/' && request->is_from_table) {
        suffix++;
        found_name[strlen(found_name) - 1] = *suffix == '/' ? '\0' : ',';
    }
    event->name = text_format("%s%.*s", found_name, (int)(parser->next - suffix), suffix);
}

static struct error *check_count(size_t events)
{
    return events > EVENT_LIMIT
               ? error_new(ERROR_PAST_LIMIT, "that is past the limit of %d events", EVENT_LIMIT)
               : NULL;
}

/* Appends one event, or with a pattern several. */
static struct error *parse_event(struct parser *parser, struct group_request *events)
{
    SCOPED(group_request) found = {0};
    bool names_pmu = false;
    skip_space(parser);
    const char *start = parser->next;
    TRY(parse_name(parser, &found, &names_pmu));
    const char *suffix = parser->next;
    TRY(parse_terms(parser, &found, names_pmu));
    TRY(parse_modifiers(parser, &found));
    parser->event_count += found.count;
    TRY(at(parser, start, check_count(parser->event_count)));

    FOR_EACH (request, &found) {
        if (!request->is_renamed)
            name_as_written(parser, request, start, suffix);
        event_set_unit(&request->event);
    }
    group_request_take_all(events, &found);
    return NULL;
}

static struct error *parse_members(struct parser *parser, struct group_request *group)
{
    do {
        if (accept(parser, '{'))
            return at(parser, parser->next - 1,
                      error_new(ERROR_EVENT_SYNTAX, "a group cannot hold another group"));
        TRY(parse_event(parser, group));
    } while (accept(parser, ','));
    return NULL;
}

/* What follows the opening brace. */
static struct error *parse_group(struct parser *parser, const char *name)
{
    struct group_request *group = vector_extend(&parser->parsed, 1);
    text_replace(&group->name, name);
    TRY(parse_members(parser, group));
    if (!accept(parser, '}'))
        return expected(parser, "a comma or the closing brace");
    const char *modifiers = parser->next;
    TRY(parse_modifiers(parser, group));
    if (parser->next > modifiers)
        group->modifiers = memory_copy(modifiers, (size_t)(parser->next - modifiers));
    return NULL;
}

static struct error *parse_plain(struct parser *parser)
{
    SCOPED(group_request) events = {0};
    TRY(parse_event(parser, &events));
    FOR_EACH (request, &events)
        request_list_add_plain(&parser->parsed, TAKE(*request));
    return NULL;
}

static struct error *parse_item(struct parser *parser)
{
    skip_space(parser);
    const char *start = parser->next;
    AUTO_FREE char *name = take_word(parser);
    if (accept(parser, '{'))
        return parse_group(parser, name);
    parser->next = start;
    return parse_plain(parser);
}

static struct error *finish(struct parser *parser, struct request_list *list)
{
    if (!accept(parser, '\0'))
        return expected(parser, "a comma");
    TRY(check_count(request_list_event_count(list) + parser->event_count));
    FOR_EACH (group, &parser->parsed)
        vector_push(list, TAKE(*group));
    return NULL;
}

struct error *request_list_parse(struct request_list *list, const char *text)
{
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    SCOPED(parser) parser = {.text = text, .next = text};
    do
        TRY(parse_item(&parser));
    while (accept(&parser, ','));
    return finish(&parser, list);
}

struct error *request_list_parse_group(struct request_list *list, const char *text)
{
    if (strchr(text, '{'))
        return request_list_parse(list, text);
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    SCOPED(parser) parser = {.text = text, .next = text};
    TRY(parse_members(&parser, vector_extend(&parser.parsed, 1)));
    return finish(&parser, list);
}

struct error *group_request_parse(struct group_request *group, const char *text)
{
    SCOPED(request_list) parsed = {0};
    TRY(request_list_parse(&parsed, text));
    FOR_EACH (each, &parsed)
        group_request_take_all(group, each);
    return NULL;
}
