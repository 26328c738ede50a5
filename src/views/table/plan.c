#include "views/table/plan.h"

#include "events/identity.h"
#include "events/kinds.h"
#include "events/metrics/operands.h"

struct planner {
    struct table_plan *plan;
    const struct event_list *list;
    const struct profile *profile;
    const struct metric_list *metrics;
    enum grouping grouping;
};

static u32 add_table(struct table_plan *plan, bool is_group)
{
    vector_push(plan, (struct planned_table){.is_group = is_group});
    return (u32)plan->count - 1;
}

static bool is_operand(const struct metric *metric, const struct event *event)
{
    for (size_t i = 0; i < metric->formula.operands.count; i++)
        if (!metric_operand_is_time(metric, i) && metric_operand_match(metric, i, event) != MATCH_NONE)
            return true;
    return false;
}

/* A group with leader sampling stays alone, since smear is judged for a whole table. */
static bool may_need_other_groups(const struct planner *planner, const struct event_group *group)
{
    const struct event *members = &planner->list->events.items[group->leader];
    if (!planner->metrics || event_samples_for_group(members))
        return false;
    FOR_EACH (metric, planner->metrics)
        for (u32 i = 0; i < group->size && (metric->topdown_level || metric->fits_no_group); i++)
            if (is_operand(metric, &members[i]))
                return true;
    return false;
}

static u32 table_for_group(const struct planner *planner, u32 first_member)
{
    struct table_plan *plan = planner->plan;
    const struct event *events = planner->list->events.items;
    if (!may_need_other_groups(planner, event_group_of(planner->list, first_member)))
        return add_table(plan, true);
    FOR_EACH (table, plan) {
        unsigned aspects = ASPECT_CPUS | ASPECT_CGROUP | ASPECT_PRIVILEGE;
        const struct event *first = &events[table->events.items[0]];
        if (table->takes_more_groups && first->setup == events[first_member].setup &&
            events_agree(first, &events[first_member], aspects)) {
            table->is_group = false;
            return (u32)(table - plan->items);
        }
    }
    u32 table = add_table(plan, true);
    plan->items[table].takes_more_groups = true;
    return table;
}

/* Adds tables for some events, among which the members of a group are neighbours. */
static void add_tables(const struct planner *planner, const struct id_list *events)
{
    struct table_plan *plan = planner->plan;
    const struct event_list *list = planner->list;
    enum grouping grouping = planner->grouping;
    SCOPED(id_map) table_of_event = {0};
    u32 plain_table = NO_ID;
    u32 group_table = NO_ID;
    u32 last_group = NO_ID;
    u32 last_setup = 0;
    FOR_EACH (id, events) {
        const struct event *event = &list->events.items[*id];
        if (event_is_placeholder(event) && list->events.count > 1)
            continue;
        if (event->setup != last_setup)
            plain_table = NO_ID;
        last_setup = event->setup;
        u32 table = id_map_find(&table_of_event, 0, profile_event_shown_beside(planner->profile, *id));
        if (grouping == GROUPING_NONE) {
            table = add_table(plan, false);
        } else if (table == NO_ID && event_group_of(list, *id)->size > 1) {
            if (event->group != last_group)
                group_table = table_for_group(planner, *id);
            last_group = event->group;
            table = group_table;
        } else if (table == NO_ID) {
            if (plain_table == NO_ID || grouping != GROUPING_ALL)
                plain_table = add_table(plan, false);
            table = plain_table;
        }
        id_map_set(&table_of_event, 0, *id, table);
        vector_push(&plan->items[table].events, *id);
    }
}

static void list_recorded(const struct event_list *list, struct id_list *events)
{
    for (u32 i = 0; i < list->events.count; i++)
        if (!event_is_sum(&list->events.items[i]))
            vector_push(events, i);
}

/* The events that are for any kind of core. A sum stands where its first part did. */
static void list_general(const struct event_list *list, struct id_list *events)
{
    for (u32 i = 0; i < list->events.count; i++) {
        u32 sum = event_list_sum_of(list, i);
        const struct event *shown = &list->events.items[sum];
        bool is_its_place = event_is_sum(shown) ? shown->parts.items[0] == i : !shown->core_kind;
        if (is_its_place)
            vector_push(events, sum);
    }
}

static bool is_all_in_sums(const struct event_list *list, const struct event_group *group)
{
    for (u32 i = group->leader; i < group->leader + group->size; i++)
        if (list->events.items[i].core_kind && event_list_sum_of(list, i) == i)
            return false;
    return true;
}

static void list_of_kind(const struct event_list *list, const char *kind, enum kinds_shown kinds,
                         struct id_list *events)
{
    FOR_EACH (group, &list->groups) {
        if (kinds == KINDS_ADDED && is_all_in_sums(list, group))
            continue;
        for (u32 i = group->leader; i < group->leader + group->size; i++) {
            const char *own_kind = list->events.items[i].core_kind;
            if (own_kind && text_equal(own_kind, kind))
                vector_push(events, i);
        }
    }
}

static void list_kinds(const struct event_list *list, struct text_list *kinds)
{
    FOR_EACH (event, &list->events)
        if (event->core_kind && !text_list_contains(kinds, event->core_kind))
            text_list_add(kinds, event->core_kind);
}

void table_plan_init(struct table_plan *plan, const struct profile *profile,
                     const struct metric_list *metrics, enum grouping grouping, enum kinds_shown kinds)
{
    *plan = (struct table_plan){0};
    const struct event_list *list = profile_events(profile);
    struct planner planner = {plan, list, profile, metrics, grouping};
    SCOPED(id_list) events = {0};
    if (kinds == KINDS_APART || !event_list_has_sums(list)) {
        list_recorded(list, &events);
        add_tables(&planner, &events);
        return;
    }
    list_general(list, &events);
    add_tables(&planner, &events);
    SCOPED(text_list) names = {0};
    list_kinds(list, &names);
    FOR_EACH (kind, &names) {
        events.count = 0;
        list_of_kind(list, *kind, kinds, &events);
        add_tables(&planner, &events);
    }
}

void table_plan_deinit(struct table_plan *plan)
{
    FOR_EACH (table, plan)
        id_list_deinit(&table->events);
    vector_deinit(plan);
}
