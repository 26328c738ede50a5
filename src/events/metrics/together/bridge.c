#include "events/metrics/together/bridge.h"

#include "events/identity.h"
#include "events/metrics/formula_builder.h"
#include "events/metrics/operands.h"

#include <math.h>

/* How far the IPC of the groups may lie apart, as a share of the highest. docs/metrics.md says how it was
 * chosen. */
#define MOST_IPC_SPREAD 0.05

struct anchors {
    u32 cycles;
    u32 instructions;
};

struct anchors_list {
    VECTOR_OF(struct anchors);
};

static void anchors_list_deinit(struct anchors_list *list)
{
    vector_deinit(list);
}

static bool may_use(const struct evidence *evidence, u32 event)
{
    if (!event_was_opened(evidence->outcomes, event))
        return false;
    return !evidence->among || id_list_contains(evidence->among, event);
}

/* The planner puts the anchors before any other event that counts the same. */
static u32 find_in_group(const struct evidence *evidence, u32 event, enum perf_hw_id counted)
{
    const struct event_group *group = event_group_of(evidence->events, event);
    for (u32 member = group->leader; member < group->leader + group->size; member++)
        if (event_counts_generic(evidence_event(evidence, member), counted) && may_use(evidence, member))
            return member;
    return NO_ID;
}

static bool find_anchors(const struct evidence *evidence, u32 event, struct anchors *anchors)
{
    anchors->cycles = find_in_group(evidence, event, PERF_COUNT_HW_CPU_CYCLES);
    anchors->instructions = find_in_group(evidence, event, PERF_COUNT_HW_INSTRUCTIONS);
    return anchors->cycles != NO_ID && anchors->instructions != NO_ID;
}

bool is_anchored(const struct evidence *evidence, u32 event)
{
    return find_anchors(evidence, event, &(struct anchors){0});
}

/* A count of the whole run that is of no core, and so needs no anchor. Samples are never scaled to the whole
 * run, so theirs cannot stand beside it. */
static bool stands_alone(const struct evidence *evidence, u32 index)
{
    const struct event *event = evidence_event(evidence, index);
    bool is_of_core = event_needs_counter(event) && !event_is_uncore(event);
    return evidence->duration && !is_of_core && !count_was_rotated(evidence->counts[index]);
}

static u32 place_of(struct anchors_list *groups, struct anchors anchors)
{
    for (u32 place = 0; place < groups->count; place++)
        if (groups->items[place].cycles == anchors.cycles)
            return place;
    vector_push(groups, anchors);
    return (u32)groups->count - 1;
}

/* Gives each operand its place among the groups, or NO_ID if it needs none. */
static char *collect_groups(const struct binding *binding, const struct evidence *evidence,
                            struct anchors_list *groups, u32 *places)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++) {
        u32 event = binding->events[i];
        struct anchors anchors;
        if (event != NO_ID && find_anchors(evidence, event, &anchors))
            places[i] = place_of(groups, anchors);
        else if (event == NO_ID || stands_alone(evidence, event))
            places[i] = NO_ID;
        else
            return text_format(
                "its events fit in no group, and %s has no cycles and instructions beside it by "
                "which to bridge them; split the formula",
                evidence_event(evidence, event)->name);
    }
    return groups->count < 2
               ? text_copy("its events fit in no group, and nothing bridges them; split the formula")
               : NULL;
}

static double ipc_of(const struct evidence *evidence, struct anchors anchors)
{
    return evidence_count(evidence, anchors.instructions) / evidence_count(evidence, anchors.cycles);
}

static char *judge_sameness(const struct evidence *evidence, const struct anchors_list *groups)
{
    double lowest = INFINITY;
    double highest = 0;
    bool has_several_runs = false;
    FOR_EACH (anchors, groups) {
        const struct event *first = evidence_event(evidence, groups->items[0].cycles);
        const struct event *own = evidence_event(evidence, anchors->cycles);
        if (!events_agree(first, own, ASPECT_PRIVILEGE))
            return text_format(
                "its groups are bridged by %s and %s, which have different modifiers; ask for it alone",
                first->name, own->name);
        if (!evidence->counts[anchors->cycles].value)
            return text_copy(
                "its events fit in no group, and one of their groups saw no work; use --no-multiplex");
        has_several_runs |= own->pass != first->pass;
        lowest = fmin(lowest, ipc_of(evidence, *anchors));
        highest = fmax(highest, ipc_of(evidence, *anchors));
    }
    if (highest - lowest <= MOST_IPC_SPREAD * highest)
        return NULL;
    if (has_several_runs)
        return text_format(
            "its events fit in no group, and their runs did different work (IPC %.2f to %.2f); "
            "measure a command that repeats itself",
            lowest, highest);
    return text_format(
        "its events fit in no group, and their %zu groups saw different work (IPC %.2f to %.2f); %s",
        groups->count, lowest, highest,
        evidence->duration ? "use --no-multiplex" : "record for longer, or use stat --no-multiplex");
}

/* A formula with more operands than the metric's, and the event for each. */
struct widened {
    struct formula_builder builder;
    struct id_list events;
    struct id_list steps; /* of the operands */
};

static void widened_deinit(struct widened *widened)
{
    formula_builder_deinit(&widened->builder);
    id_list_deinit(&widened->events);
    id_list_deinit(&widened->steps);
}

static u32 add_operand(struct widened *widened, const char *name, u32 event)
{
    vector_push(&widened->events, event);
    return *vector_push(&widened->steps, formula_builder_operand(&widened->builder, name));
}

static u32 step_of_anchor(struct widened *widened, u32 event)
{
    for (size_t i = 0; i < widened->events.count; i++)
        if (widened->events.items[i] == event)
            return widened->steps.items[i];
    AUTO_FREE char *name = text_format("the cycles at event %u", event);
    return add_operand(widened, name, event);
}

/* Each event is multiplied by the mean of all groups' cycles, over those of its own group. */
static u32 build_bridged(struct widened *widened, const struct binding *binding,
                         const struct anchors_list *groups, const u32 *places)
{
    struct formula_builder *builder = &widened->builder;
    const struct formula *formula = &binding->metric->formula;
    u32 operands[FORMULA_OPERAND_LIMIT];
    for (size_t i = 0; i < formula->operands.count; i++)
        operands[i] = add_operand(widened, formula->operands.items[i], binding->events[i]);

    u32 sum = formula_builder_number(builder, 0);
    FOR_EACH (anchors, groups)
        sum = formula_builder_combine(builder, STEP_ADD, sum, step_of_anchor(widened, anchors->cycles));
    u32 group_count = formula_builder_number(builder, (double)groups->count);
    u32 mean = formula_builder_combine(builder, STEP_DIVIDE, sum, group_count);

    for (size_t i = 0; i < formula->operands.count; i++) {
        if (places[i] == NO_ID)
            continue;
        ASSUME(groups->items);
        u32 own_cycles = step_of_anchor(widened, groups->items[places[i]].cycles);
        u32 factor = formula_builder_combine(builder, STEP_DIVIDE, mean, own_cycles);
        operands[i] = formula_builder_combine(builder, STEP_MULTIPLY, operands[i], factor);
    }
    return formula_builder_embed(builder, formula, operands);
}

char *binding_bridge(struct binding *binding, const struct evidence *evidence)
{
    if (!evidence->counts)
        return text_copy(
            "its events fit in no group, and the recording has no counts by which to bridge them");
    SCOPED(anchors_list) groups = {0};
    u32 places[FORMULA_OPERAND_LIMIT] = {0};
    char *reason = collect_groups(binding, evidence, &groups, places);
    if (!reason)
        reason = judge_sameness(evidence, &groups);
    if (reason)
        return reason;

    SCOPED(widened) widened = {0};
    u32 last = build_bridged(&widened, binding, &groups, places);
    AUTO(error) error = formula_builder_finish(&widened.builder, last, &binding->bridged);
    if (error)
        return text_format("with the anchors of its groups, %s", error->message);
    for (size_t i = 0; i < widened.events.count; i++)
        binding->events[i] = widened.events.items[i];
    return NULL;
}
