#include "render/script/style.h"

#include "base/text.h"
#include "perfdata/access.h"
#include "replay/stacks/stack.h"

#include <strings.h>

static const struct {
    const char *name;
    u64 needs;        /* the PERF_SAMPLE_* that it comes from */
    const char *cure; /* the option of record that adds that, or NULL */
} fields[FIELD_COUNT] = {
    [FIELD_COMM] = {"comm", .needs = PERF_SAMPLE_TID},
    [FIELD_PID] = {"pid", .needs = PERF_SAMPLE_TID},
    [FIELD_TID] = {"tid", .needs = PERF_SAMPLE_TID},
    [FIELD_CPU] = {"cpu", .needs = PERF_SAMPLE_CPU, .cure = "--sample-cpu"},
    [FIELD_TIME] = {"time", .needs = PERF_SAMPLE_TIME},
    [FIELD_PERIOD] = {.name = "period"},
    [FIELD_EVENT] = {.name = "event"},
    [FIELD_TRACE] = {.name = "trace"},
    [FIELD_ADDR] = {"addr", .needs = PERF_SAMPLE_ADDR, .cure = "-d"},
    [FIELD_IP] = {"ip", .needs = PERF_SAMPLE_IP},
    [FIELD_SYM] = {.name = "sym"},
    [FIELD_SYMOFF] = {.name = "symoff"},
    [FIELD_DSO] = {.name = "dso"},
    [FIELD_DSOFF] = {.name = "dsoff"},
    [FIELD_SRCLINE] = {"srcline", .needs = PERF_SAMPLE_IP},
    [FIELD_BRSTACK] = {"brstack", .needs = PERF_SAMPLE_BRANCH_STACK, .cure = "-b"},
    [FIELD_BRSTACKSYM] = {"brstacksym", .needs = PERF_SAMPLE_BRANCH_STACK, .cure = "-b"},
    [FIELD_BRSTACKOFF] = {"brstackoff", .needs = PERF_SAMPLE_BRANCH_STACK, .cure = "-b"},
    [FIELD_DATA_SRC] = {"data_src", .needs = PERF_SAMPLE_DATA_SRC, .cure = "-d"},
    [FIELD_WEIGHT] = {"weight", .needs = PERF_SAMPLE_WEIGHT, .cure = "-W"},
    [FIELD_INS_LAT] = {"ins_lat", .needs = PERF_SAMPLE_WEIGHT_STRUCT, .cure = "-W"},
    [FIELD_RETIRE_LAT] = {"retire_lat", .needs = PERF_SAMPLE_WEIGHT_STRUCT, .cure = "-W"},
    [FIELD_PHYS_ADDR] = {"phys_addr", .needs = PERF_SAMPLE_PHYS_ADDR, .cure = "--phys-data"},
    [FIELD_DATA_PAGE_SIZE] = {"data_page_size", .needs = PERF_SAMPLE_DATA_PAGE_SIZE,
                              .cure = "--data-page-size"},
    [FIELD_CODE_PAGE_SIZE] = {"code_page_size", .needs = PERF_SAMPLE_CODE_PAGE_SIZE,
                              .cure = "--code-page-size"},
    [FIELD_IREGS] = {"iregs", .needs = PERF_SAMPLE_REGS_INTR, .cure = "-I"},
    [FIELD_UREGS] = {"uregs", .needs = PERF_SAMPLE_REGS_USER, .cure = "--user-regs"},
    [FIELD_MISC] = {.name = "misc"},
};

/* Reading -F. */

static bool has_sign(const char *word)
{
    return *word == '+' || *word == '-';
}

static struct error *refuse_field(const char *name)
{
    SCOPED(text_list) known = {0};
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        text_list_add(&known, fields[field].name);
    AUTO_FREE char *all = text_list_join(&known, ", ");
    struct error *error = error_new(ERROR_UNKNOWN_FIELD, "there is no field '%s'", name);
    return error_hint(error_suggest(error, name, &known), "The fields are %s.", all);
}

/* Its BIT(field), or 0. */
static u64 field_named(const char *name)
{
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        if (strcasecmp(name, fields[field].name) == 0)
            return BIT(field);
    return 0;
}

static struct error *choose_field(struct field_choice *choice, const char *word)
{
    const char *name = has_sign(word) ? word + 1 : word;
    u64 field = field_named(name);
    if (!field)
        return refuse_field(name);
    if (*word == '-') {
        choice->added &= ~field;
        choice->removed |= field;
    } else {
        choice->added |= field;
        choice->removed &= ~field;
    }
    return NULL;
}

static struct error *choose_fields(struct field_choice *choice, const char *text)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, ",");
    size_t changes = 0;
    FOR_EACH (word, &words)
        if (has_sign(*word))
            changes++;
    bool is_mixed = changes > 0 && changes < words.count;
    if (!words.count || is_mixed)
        return error_new(ERROR_BAD_VALUE,
                         "give a list of fields, or changes such as +pid,-period, but not both");
    if (!changes)
        *choice = (struct field_choice){.replaces = true};
    FOR_EACH (word, &words)
        TRY(choose_field(choice, *word));
    return NULL;
}

struct error *script_style_choose(struct script_style *style, const char *text)
{
    static const char *const prefixes[EVENT_KINDS] = {"hw:", "sw:", "trace:"};
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++) {
        const char *rest = text_after(text, prefixes[kind]);
        if (rest)
            return choose_fields(&style->choices[kind], rest);
    }
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        TRY(choose_fields(&style->choices[kind], text));
    return NULL;
}

/* The fields of an event. */

static enum event_kind kind_of(const struct event *event)
{
    if (event->attr.type == PERF_TYPE_TRACEPOINT)
        return KIND_OF_TRACEPOINT;
    return event->attr.type == PERF_TYPE_SOFTWARE ? KIND_OF_SOFTWARE : KIND_OF_HARDWARE;
}

/* The efficient cores of a hybrid CPU, and AMD's IBS, have types of their own. */
static bool may_describe_accesses(const struct event *event)
{
    bool has_source = event->attr.sample_type & PERF_SAMPLE_DATA_SRC;
    return event->attr.type == PERF_TYPE_RAW || (event->attr.type >= PERF_TYPE_MAX && has_source);
}

static u64 default_fields(const struct script_style *style, const struct event *event)
{
    bool is_tracepoint = kind_of(event) == KIND_OF_TRACEPOINT;
    bool shows_callchain = (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) && !style->hides_stacks;
    u64 chosen = BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_EVENT);
    chosen |= is_tracepoint ? BIT(FIELD_TRACE) : BIT(FIELD_PERIOD);
    if (!is_tracepoint || shows_callchain || style->is_json)
        chosen |= BIT(FIELD_IP) | BIT(FIELD_SYM) | BIT(FIELD_SYMOFF) | BIT(FIELD_DSO);
    if (may_describe_accesses(event))
        chosen |= BIT(FIELD_ADDR) | BIT(FIELD_DATA_SRC) | BIT(FIELD_WEIGHT) | BIT(FIELD_INS_LAT) |
                  BIT(FIELD_PHYS_ADDR) | BIT(FIELD_DATA_PAGE_SIZE) | BIT(FIELD_CODE_PAGE_SIZE);
    return chosen;
}

static u64 possible_fields(const struct event *event)
{
    u64 possible = 0;
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        u64 lacking = fields[field].needs & ~fields_implied_by(event->attr.sample_type);
        if (!lacking)
            possible |= BIT(field);
    }
    if (kind_of(event) != KIND_OF_TRACEPOINT)
        possible &= ~BIT(FIELD_TRACE);
    return possible;
}

static u64 fields_of(const struct script_style *style, const struct event *event)
{
    const struct field_choice *choice = &style->choices[kind_of(event)];
    u64 chosen = choice->replaces ? 0 : default_fields(style, event);
    chosen |= choice->added;
    chosen &= ~choice->removed;
    if (chosen & BIT(FIELD_DSOFF))
        chosen |= BIT(FIELD_DSO);
    return chosen & possible_fields(event);
}

struct event_style script_style_of_event(const struct script_style *style, const struct schema *schema,
                                         u32 event)
{
    u64 chosen = fields_of(style, &schema->list.events.items[event]);
    bool has_stack = fields_have_stack(schema->formats.items[event].layout.fields);
    bool shows_ip = chosen & BIT(FIELD_IP);
    return (struct event_style){.fields = chosen,
                                .shows_stack = has_stack && shows_ip && !style->hides_stacks};
}

struct error *script_style_check(const struct script_style *style, const struct schema *schema)
{
    u64 asked = 0;
    u64 given = 0;
    FOR_EACH (event, &schema->list.events) {
        asked |= style->choices[kind_of(event)].added;
        given |= fields_of(style, event);
    }
    /* perf lets a missing trace pass, and the usual lists for flame graphs name it. */
    u64 missing = asked & ~given & ~BIT(FIELD_TRACE);
    if (!missing)
        return NULL;
    unsigned first = (unsigned)__builtin_ctzll(missing);
    struct error *error =
        error_new(ERROR_MISSING_FIELD, "-F: the samples have no field %s", fields[first].name);
    if (fields[first].cure)
        error = error_hint(error, "Record with %s to have it.", fields[first].cure);
    /* perf2bolt always asks for addresses, and goes on without them only if it reads these very words. */
    if (first == FIELD_ADDR)
        error = error_hint(error,
                           "As perf puts it: Samples for '%s' event do not have ADDR attribute set. "
                           "Cannot print 'addr' field.",
                           schema->list.events.items[0].name);
    return error;
}
