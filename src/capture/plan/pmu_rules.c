#include "capture/plan/pmu_rules.h"

#include "events/identity.h"
#include "events/names.h"
#include "host/pmus.h"

#include <errno.h>

/* Events that a PMU takes only in a group with a certain other, their companion. A rule holds on the PMUs
 * that list the companion in sysfs. Codes are an event and a unit mask, in the low bits of the config. */
enum { CODE_BITS = 0xffff };

static const struct companion_rule {
    const char *companion;
    u64 companion_code;
    u64 code_mask; /* these two select the events that need it */
    u64 code;
    u64 sample_fields;    /* and only if they ask for these */
    bool is_read_through; /* they are derived from the companion, which must lead; and none of them can sample
                           */
} companion_rules[] = {
    {"slots", 0x0400, .code_mask = 0xf8ff, .code = 0x8000, .is_read_through = true},
    {"mem-loads-aux", 0x8203, .code_mask = CODE_BITS, .code = 0x01cd, .sample_fields = PERF_SAMPLE_DATA_SRC},
};

static bool has_raw_code(const struct event *event)
{
    u32 type = event->attr.type;
    return (type == PERF_TYPE_RAW || type >= PERF_TYPE_MAX) && !event_is_tool(event) &&
           !event_is_uncore(event);
}

static const struct pmu *core_pmu_of(const struct pmu_list *pmus, const struct event *event)
{
    const struct pmu *pmu = pmu_list_find_type(pmus, event->attr.type);
    return pmu && pmu->is_core ? pmu : NULL;
}

/* sysfs is read only for an event with the rule's code, which few have. */
static bool needs_companion(const struct event *event, const struct companion_rule *rule)
{
    if (!has_raw_code(event) || (event->attr.config & rule->code_mask) != rule->code ||
        (event->attr.sample_type & rule->sample_fields) != rule->sample_fields)
        return false;
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    const struct pmu *pmu = core_pmu_of(&pmus, event);
    return pmu && pmu_has_event(pmu, rule->companion);
}

static struct event_request *find_needy(const struct group_request *group, const struct companion_rule *rule)
{
    FOR_EACH (member, group)
        if (needs_companion(&member->event, rule))
            return member;
    return NULL;
}

static struct event_request *find_companion(const struct group_request *group,
                                            const struct companion_rule *rule)
{
    FOR_EACH (member, group)
        if (has_raw_code(&member->event) && (member->event.attr.config & CODE_BITS) == rule->companion_code)
            return member;
    return NULL;
}

/* The modifiers of an event's name that say where it counts. The caller frees them. */
static char *privilege_in_name(const char *name)
{
    char *letters = text_copy(event_name_modifiers(name));
    char *end = letters;
    for (const char *letter = letters; *letter; letter++)
        if (strchr("ukhIGH", *letter))
            *end++ = *letter;
    *end = '\0';
    return letters;
}

/* It covers what the needy event does, and only counts. */
static struct event_request make_companion(const struct event_request *needy,
                                           const struct companion_rule *rule)
{
    struct event_request companion = event_request_copy(needy);
    companion.is_renamed = false;
    companion.only_counts = true;
    struct event *event = &companion.event;
    event->attr.config = rule->companion_code;
    event->attr.config1 = 0;
    event->attr.precise_ip = 0;

    AUTO_FREE char *modifiers = privilege_in_name(needy->event.name);
    free(event->name);
    if (event->core_kind)
        event->name = text_format("%s/%s/%s", event->core_kind, rule->companion, modifiers);
    else
        event->name = text_format("%s%s%s", rule->companion, *modifiers ? ":" : "", modifiers);
    return companion;
}

static void put_first(struct group_request *group, struct event_request request)
{
    *vector_splice(group, 0, 0, 1) = request;
}

static void move_to_front(struct group_request *group, const struct event_request *member)
{
    struct event_request moved = *member;
    vector_splice(group, (size_t)(member - group->items), 1, 0);
    put_first(group, moved);
}

static void mark_read_through(struct group_request *group, const struct companion_rule *rule,
                              struct notes *notes)
{
    const struct event *leader = &group->items[0].event;
    group->items[0].only_counts = true;
    FOR_EACH (member, group) {
        if (!needs_companion(&member->event, rule))
            continue;
        member->only_counts = true;
        if (!events_agree(&member->event, leader, ASPECT_LEVELS))
            notes_add(notes, NOTE_GROUP_CHANGED,
                      "%s is a share of %s, so it takes that event's modifiers and not its own.",
                      member->event.name, leader->name);
    }
}

static void apply_companion_rule(struct group_request *group, const struct companion_rule *rule,
                                 struct notes *notes)
{
    const struct event_request *needy = find_needy(group, rule);
    if (!needy)
        return;
    const struct event_request *companion = find_companion(group, rule);
    bool is_in_place = companion && (rule->is_read_through ? companion == group->items : companion < needy);
    if (!companion) {
        put_first(group, make_companion(needy, rule));
    } else if (!is_in_place) {
        notes_add(notes, NOTE_GROUP_CHANGED, "%s was moved to the front of its group, where %s needs it.",
                  companion->event.name, needy->event.name);
        move_to_front(group, companion);
    }
    if (rule->is_read_through)
        mark_read_through(group, rule, notes);
}

/* In reverse, so that a companion that must lead is the last to be put first. */
void group_request_obey_pmu(struct group_request *group, struct notes *notes)
{
    for (size_t i = COUNT_OF(companion_rules); i--;)
        apply_companion_rule(group, &companion_rules[i], notes);
}

const struct event_request *group_request_sole_counter(const struct group_request *group)
{
    for (size_t i = 0; i < COUNT_OF(companion_rules); i++) {
        const struct event_request *companion = find_companion(group, &companion_rules[i]);
        if (companion && companion_rules[i].is_read_through)
            return companion;
    }
    return NULL;
}

size_t group_request_inseparable_count(const struct group_request *group)
{
    size_t count = 1;
    for (size_t i = 0; i < group->count; i++)
        for (size_t rule = 0; rule < COUNT_OF(companion_rules); rule++)
            if (needs_companion(&group->items[i].event, &companion_rules[rule]))
                count = i + 1;
    return count;
}

/* The group, among those at some places of a list, that covers just what the event does; or NULL. */
static struct group_request *find_fellows(const struct request_list *list, const struct id_list *places,
                                          const struct event *event)
{
    FOR_EACH (place, places) {
        ASSUME(list->items);
        const struct event *first = &list->items[*place].items[0].event;
        if (first->pass == event->pass &&
            events_agree(first, event, ASPECT_PRIVILEGE | ASPECT_CPUS | ASPECT_CGROUP))
            return &list->items[*place];
    }
    return NULL;
}

static bool has_plain_needy(const struct request_list *requests, const struct companion_rule *rule)
{
    FOR_EACH (group, requests)
        if (group->count == 1 && find_needy(group, rule))
            return true;
    return false;
}

/* There is one counter for the companion, so plain events that each got their own would take turns at it.
 * They are gathered in one group instead. */
static void gather_plain_events(struct request_list *requests, const struct companion_rule *rule)
{
    if (!has_plain_needy(requests, rule))
        return;
    SCOPED(request_list) gathered = {0};
    SCOPED(id_list) gatherings = {0}; /* places in that list */
    FOR_EACH (group, requests) {
        bool is_concerned = group->count == 1 && (find_needy(group, rule) || find_companion(group, rule));
        struct group_request *fellows =
            is_concerned ? find_fellows(&gathered, &gatherings, &group->items[0].event) : NULL;
        if (fellows) {
            group_request_take_all(fellows, group);
            continue;
        }
        if (is_concerned)
            vector_push(&gatherings, (u32)gathered.count);
        vector_push(&gathered, TAKE(*group));
    }
    FOR_EACH (place, &gatherings)
        apply_companion_rule(&gathered.items[*place], rule, NULL);
    request_list_deinit(requests);
    *requests = TAKE(gathered);
}

/* A time that cohort measures itself can stand anywhere. */
static bool can_share_group(const struct event *a, const struct event *b)
{
    if (event_is_tool(a) || event_is_tool(b) || (!event_is_uncore(a) && !event_is_uncore(b)))
        return true;
    return a->attr.type == b->attr.type && events_agree(a, b, ASPECT_CPUS);
}

static bool fits_with_all(const struct group_request *group, const struct event *event)
{
    FOR_EACH (member, group)
        if (!can_share_group(&member->event, event))
            return false;
    return true;
}

/* Takes the group's members. */
static void add_split_by_pmu(struct request_list *split, struct group_request *group, struct notes *notes)
{
    size_t first_part = split->count;
    FOR_EACH (member, group) {
        size_t part = first_part;
        while (part < split->count && !fits_with_all(&split->items[part], &member->event))
            part++;
        if (part == split->count) {
            if (part > first_part && !member->event.adds_to_earlier)
                notes_add(
                    notes, NOTE_GROUP_CHANGED,
                    "%s is counted outside the group of %s, as the two events belong to different PMUs.",
                    member->event.name, split->items[first_part].items[0].event.name);
            vector_push(split, group_request_like(group));
        }
        vector_push(&split->items[part], TAKE(*member));
    }
}

/* A timer may sample for an uncore group, and is then meant to stand with it. */
void request_list_split_uncore_off(struct request_list *requests, struct notes *notes)
{
    SCOPED(request_list) split = {0};
    FOR_EACH (group, requests) {
        if (group_request_has_uncore(group) && !group_request_is_read(group))
            add_split_by_pmu(&split, group, notes);
        else
            vector_push(&split, TAKE(*group));
    }
    request_list_deinit(requests);
    *requests = TAKE(split);
}

void request_list_obey_pmus(struct request_list *requests, struct notes *notes)
{
    request_list_split_uncore_off(requests, notes);
    for (size_t i = 0; i < COUNT_OF(companion_rules); i++)
        if (companion_rules[i].is_read_through)
            gather_plain_events(requests, &companion_rules[i]);
    FOR_EACH (group, requests)
        group_request_obey_pmu(group, notes);
}

bool attr_adapt_to_refusal(struct perf_event_attr *attr, int errnum)
{
    if (errnum == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host) {
        attr->exclude_guest = 1;
        return true;
    }
    /* The CPU that it is opened on then chooses the PMU. */
    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    if (errnum == ENOENT && is_generic && attr->config >> PERF_PMU_TYPE_SHIFT) {
        attr->config &= PERF_HW_EVENT_MASK;
        return true;
    }
    return false;
}
