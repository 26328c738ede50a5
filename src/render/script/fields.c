/* Which fields script prints for which event. */
#include "render/script/state.h"

#include <strings.h>

static const struct {
    const char *name;
    u64 needs; /* the PERF_SAMPLE_* that it comes from */
} fields[FIELD_COUNT] = {
    {"comm", PERF_SAMPLE_TID},
    {"pid", PERF_SAMPLE_TID},
    {"tid", PERF_SAMPLE_TID},
    {"cpu", PERF_SAMPLE_CPU},
    {"time", PERF_SAMPLE_TIME},
    {"period", 0},
    {"event", 0},
    {"trace", 0},
    {"addr", PERF_SAMPLE_ADDR},
    {"ip", PERF_SAMPLE_IP},
    {"sym", 0},
    {"symoff", 0},
    {"dso", 0},
    {"srcline", PERF_SAMPLE_IP},
    {"brstack", PERF_SAMPLE_BRANCH_STACK},
};

static struct error *choose_field(struct field_choice *choice, const char *word)
{
    const char *name = word + (*word == '+' || *word == '-');
    SCOPED(text_list) known = {0};
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        text_list_add(&known, fields[field].name);
        if (strcasecmp(name, fields[field].name) != 0)
            continue;
        choice->added = *word == '-' ? choice->added & ~BIT(field) : choice->added | BIT(field);
        choice->removed = *word == '-' ? choice->removed | BIT(field) : choice->removed & ~BIT(field);
        return NULL;
    }
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_hint(
        error_suggest(error_new(ERROR_UNKNOWN_FIELD, "there is no field '%s'", name), name, &known),
        "The fields are %s.", all);
}

struct error *script_style_choose(struct script_style *style, const char *text)
{
    static const char *const prefixes[EVENT_KINDS] = {"hw:", "sw:", "trace:"};
    unsigned first = 0, end = EVENT_KINDS;
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++) {
        if (text_after(text, prefixes[kind])) {
            text = text_after(text, prefixes[kind]);
            end = (first = kind) + 1;
        }
    }
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, ",");
    size_t signed_words = 0;
    FOR_EACH (word, &words)
        signed_words += **word == '+' || **word == '-';
    if (!words.count || (signed_words && signed_words < words.count))
        return error_new(ERROR_BAD_VALUE,
                         "give a list of fields, or changes such as +pid,-period, but not both");
    for (unsigned kind = first; kind < end; kind++) {
        if (!signed_words)
            style->choices[kind] = (struct field_choice){.replaces = true};
        FOR_EACH (word, &words)
            TRY(choose_field(&style->choices[kind], *word));
    }
    return NULL;
}

static enum event_kind kind_of(const struct event *event)
{
    return event->attr.type == PERF_TYPE_TRACEPOINT ? KIND_OF_TRACEPOINT
           : event->attr.type == PERF_TYPE_SOFTWARE ? KIND_OF_SOFTWARE
                                                    : KIND_OF_HARDWARE;
}

u64 script_fields_of(const struct script_style *style, const struct event *event)
{
    const u64 place = BIT(FIELD_IP) | BIT(FIELD_SYM) | BIT(FIELD_SYMOFF) | BIT(FIELD_DSO);
    const struct field_choice *choice = &style->choices[kind_of(event)];
    u64 sample_type = event->attr.sample_type,
        chosen = BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_EVENT);
    if (kind_of(event) == KIND_OF_TRACEPOINT)
        chosen |=
            BIT(FIELD_TRACE) | ((sample_type & PERF_SAMPLE_CALLCHAIN) && !style->hides_stacks ? place : 0);
    else
        chosen |= BIT(FIELD_PERIOD) | place | (event->attr.type == PERF_TYPE_RAW ? BIT(FIELD_ADDR) : 0);
    if (style->is_json)
        chosen |= place;

    chosen = ((choice->replaces ? 0 : chosen) | choice->added) & ~choice->removed;
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        if (fields[field].needs & ~sample_type)
            chosen &= ~BIT(field);
    return kind_of(event) == KIND_OF_TRACEPOINT ? chosen : chosen & ~BIT(FIELD_TRACE);
}

struct error *script_check_fields(const struct script_style *style, const struct schema *schema)
{
    u64 asked = 0, given = 0;
    FOR_EACH (event, &schema->list.events) {
        asked |= style->choices[kind_of(event)].added;
        given |= script_fields_of(style, event);
    }
    /* perf lets these pass, and the usual lists for flame graphs name them. */
    u64 missing = asked & ~given & ~BIT(FIELD_TRACE);
    if (!missing)
        return NULL;
    unsigned field = (unsigned)__builtin_ctzll(missing);
    struct error *error =
        error_new(ERROR_MISSING_FIELD, "-F: the samples have no field %s", fields[field].name);
    const char *option = field == FIELD_CPU       ? "--sample-cpu"
                         : field == FIELD_ADDR    ? "-d"
                         : field == FIELD_BRSTACK ? "-b"
                                                  : NULL;
    return option ? error_hint(error, "Record with %s to have it.", option) : error;
}
