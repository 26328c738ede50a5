#include "views/counts/gate.h"

#include "events/names.h"

#include <math.h>
#include <strings.h>

/* In percent. A count that has grown by exactly the limit must not fail by the rounding of a quotient. */
#define ROUNDING 1e-9

void gate_deinit(struct gate *gate)
{
    text_list_deinit(&gate->names);
    text_list_deinit(&gate->better_if_high);
}

static bool are_aliases(const char *one, const char *other)
{
    struct event_code codes[2];
    return event_code_find(one, &codes[0]) && event_code_find(other, &codes[1]) &&
           codes[0].type == codes[1].type && codes[0].config == codes[1].config;
}

static bool is_called(const struct quantity *quantity, const char *name)
{
    /* An event is renamed where the user may measure only user space. */
    AUTO_FREE char *narrowed = event_name_with_modifier(name, 'u');
    return strcasecmp(quantity->name, name) == 0 || strcasecmp(quantity->base_name, name) == 0 ||
           (quantity->kind == QUANTITY_EVENT &&
            (text_equal(quantity->name, narrowed) || are_aliases(quantity->base_name, name)));
}

static bool is_among(const struct quantity *quantity, const struct text_list *names)
{
    FOR_EACH (name, names)
        if (is_called(quantity, *name))
            return true;
    return false;
}

/* The scheduler spreads each run over the kinds of core in another way, so a name means their total if there
 * is one. */
static void find_quantities(const struct comparison *comparison, const char *name, struct id_list *found)
{
    SCOPED(id_list) parts = {0};
    for (u32 i = 0; i < comparison->quantities.count; i++) {
        const struct quantity *quantity = &comparison->quantities.items[i];
        if (is_called(quantity, name))
            vector_push(quantity->is_of_one_kind ? &parts : found, i);
    }
    if (!found->count)
        vector_assign(found, &parts);
}

static struct error *check_names(const struct text_list *names, const struct comparison *comparison)
{
    SCOPED(text_list) known = {0};
    FOR_EACH (quantity, &comparison->quantities)
        if (!text_list_contains(&known, quantity->base_name))
            text_list_add(&known, quantity->base_name);
    AUTO_FREE char *all = text_list_join(&known, ", ");
    FOR_EACH (name, names) {
        SCOPED(id_list) found = {0};
        find_quantities(comparison, *name, &found);
        if (!found.count)
            return error_hint(
                error_new(ERROR_CANNOT_JUDGE, "--fail-above cannot judge '%s', which is not measured", *name),
                "These are: %s. -e and -M choose others.", all);
    }
    return NULL;
}

struct error *gate_check_names(const struct gate *gate, const struct comparison *comparison)
{
    TRY(check_names(&gate->names, comparison));
    return check_names(&gate->better_if_high, comparison);
}

/* One command before the gate. */
struct hearing {
    const struct gate *gate;
    const struct comparison *comparison;
    size_t command;
    size_t reference;
    struct gate_verdict *verdict;
};

static const struct compared_command *command_of(const struct hearing *hearing, size_t command)
{
    return &hearing->comparison->commands.items[command];
}

/* For a message. The caller frees it. */
static char *name_command(const struct hearing *hearing, size_t index)
{
    const struct compared_command *command = command_of(hearing, index);
    return text_format("%s'%s'", command->is_stored ? "the baseline's " : "", command->text);
}

static void add_obstacle(const struct hearing *hearing, char *clause)
{
    AUTO_FREE char *owned = clause;
    if (!text_list_contains(&hearing->verdict->obstacles, owned))
        text_list_add(&hearing->verdict->obstacles, owned);
}

/* A command that gives up early is quick, and one that fails slowly is no regression. */
static bool ends_as_other_does(const struct hearing *hearing, size_t command, size_t other)
{
    SCOPED(id_list) usual = {0};
    vector_assign(&usual, &command_of(hearing, other)->exit_statuses);
    id_list_sort_unique(&usual);
    FOR_EACH (status, &command_of(hearing, command)->exit_statuses) {
        if (id_list_contains(&usual, *status))
            continue;
        AUTO_FREE char *name = name_command(hearing, command);
        AUTO_FREE char *other_name = name_command(hearing, other);
        add_obstacle(hearing,
                     text_format("%s exited with status %u, which %s never did", name, *status, other_name));
        return false;
    }
    return true;
}

/* NULL if that command's runs of the quantity can be judged. */
static const char *fault_of(const struct hearing *hearing, const struct quantity *quantity, size_t command)
{
    const struct series *series = &quantity->series[command];
    bool is_counted = quantity->kind == QUANTITY_EVENT || quantity->kind == QUANTITY_METRIC;
    if (series->withheld)
        return series->withheld;
    if (series->is_estimate)
        return "an estimate, as the events were multiplexed";
    if (is_counted && command_of(hearing, command)->has_dropped_events)
        return "the kernel dropped the events during a run";
    if (command_of(hearing, command)->is_stored && hearing->gate->is_across_cpus && !quantity->counts_work)
        return "measured on other CPUs";
    /* For a reference the floor can only make a regression look smaller. */
    bool is_at_floor =
        quantity->kind == QUANTITY_PEAK_MEMORY && series->moments.mean <= (double)hearing->gate->memory_floor;
    if (is_at_floor && command != hearing->reference)
        return "no more than cohort's own";
    return series->moments.count < 2 ? "fewer than two runs" : NULL;
}

static bool can_be_judged(const struct hearing *hearing, const struct quantity *quantity, size_t command)
{
    const char *fault = fault_of(hearing, quantity, command);
    if (fault) {
        AUTO_FREE char *name = name_command(hearing, command);
        add_obstacle(hearing, text_format("%s of %s (%s)", quantity->name, name, fault));
    }
    return !fault;
}

/* By how much it has got worse, in percent of the size of the reference's mean. From 0, that is infinite. */
static struct interval worsening_of(const struct hearing *hearing, const struct quantity *quantity,
                                    struct shift shift)
{
    double base = quantity->series[hearing->reference].moments.mean;
    struct interval growth = shift.percent;
    if (base <= 0 || !isfinite(growth.low)) {
        growth.low = shift.difference.low == 0 ? 0 : 100 * shift.difference.low / fabs(base);
        growth.high = shift.difference.high == 0 ? 0 : 100 * shift.difference.high / fabs(base);
    }
    if (quantity->is_better_high || is_among(quantity, &hearing->gate->better_if_high))
        return (struct interval){.low = -growth.high, .high = -growth.low};
    return growth;
}

static void judge_quantity(const struct hearing *hearing, const struct quantity *quantity)
{
    if (!can_be_judged(hearing, quantity, hearing->command) ||
        !can_be_judged(hearing, quantity, hearing->reference))
        return;
    struct gate_verdict *verdict = hearing->verdict;
    if (!text_list_contains(&verdict->judged, quantity->name))
        text_list_add(&verdict->judged, quantity->name);

    struct shift shift = comparison_shift(hearing->comparison, quantity, hearing->command);
    struct interval worsening = worsening_of(hearing, quantity, shift);
    double limit = hearing->gate->limit + ROUNDING;
    if (worsening.high <= limit)
        return;
    AUTO_FREE char *name = name_command(hearing, hearing->command);
    AUTO_FREE char *change = shift_text(shift);
    struct text_list *list = worsening.low > limit ? &verdict->regressions : &verdict->undecided;
    vector_push(list, text_format("%s of %s changed by %s", quantity->name, name, change));
}

static bool is_unvisited(const struct hearing *hearing, const struct quantity *quantity)
{
    return quantity->series[hearing->command].awaits_visit ||
           quantity->series[hearing->reference].awaits_visit;
}

/* A kind of core that the runs were never on is passed over, as long as another is left. */
static void judge_name(const struct hearing *hearing, const char *name, struct id_list *done)
{
    const struct quantity *quantities = hearing->comparison->quantities.items;
    SCOPED(id_list) found = {0};
    find_quantities(hearing->comparison, name, &found);
    bool has_visited = false;
    FOR_EACH (index, &found)
        has_visited |= !is_unvisited(hearing, &quantities[*index]);
    FOR_EACH (index, &found) {
        if (id_list_contains(done, *index) || (has_visited && is_unvisited(hearing, &quantities[*index])))
            continue;
        vector_push(done, *index);
        judge_quantity(hearing, &quantities[*index]);
    }
}

static void judge_command(const struct hearing *hearing)
{
    if (!ends_as_other_does(hearing, hearing->command, hearing->reference) ||
        !ends_as_other_does(hearing, hearing->reference, hearing->command))
        return;
    SCOPED(id_list) done = {0};
    FOR_EACH (name, &hearing->gate->names)
        judge_name(hearing, *name, &done);
}

void gate_verdict_init(struct gate_verdict *verdict, const struct gate *gate,
                       const struct comparison *comparison)
{
    *verdict = (struct gate_verdict){.limit = gate->limit};
    for (size_t command = 0; command < comparison->commands.count; command++) {
        struct hearing hearing = {.gate = gate,
                                  .comparison = comparison,
                                  .command = command,
                                  .reference = comparison_reference(comparison, command),
                                  .verdict = verdict};
        if (hearing.reference != command)
            judge_command(&hearing);
    }
}

void gate_verdict_deinit(struct gate_verdict *verdict)
{
    text_list_deinit(&verdict->judged);
    text_list_deinit(&verdict->regressions);
    text_list_deinit(&verdict->undecided);
    text_list_deinit(&verdict->obstacles);
}

enum gate_outcome gate_verdict_outcome(const struct gate_verdict *verdict)
{
    if (verdict->regressions.count)
        return GATE_FAILED;
    return verdict->obstacles.count ? GATE_CANNOT_JUDGE : GATE_PASSED;
}
