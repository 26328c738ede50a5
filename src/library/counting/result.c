/* What a set has counted so far, in the structs of cohort.h. It is the table of `cohort stat --per-region`.
 */
#include "base/io/escape.h"
#include "library/counting/set.h"
#include "render/stat/stat.h"

#include <math.h>

struct result_maker {
    const struct cohort_set *set;
    struct arena arena;
    const struct count_table *table;
    struct cohort_result *result;
};

/* The caller's pointer is to the first member. */
struct owned_result {
    struct cohort_result result;
    struct arena arena;
};

static struct cohort_count *make_count(struct result_maker *maker, const struct count_row *row, size_t number)
{
    struct arena *arena = &maker->arena;
    const struct event *event = &maker->set->plan.events.events.items[number];
    struct event_outcome outcome = outcome_of(&maker->set->plan.outcomes, number);
    struct count count = row->counts[number];
    AUTO_FREE char *missing = NULL;
    if (outcome.status != EVENT_OPENED)
        missing = text_format("%s: %s", outcome_words(outcome), outcome.reason);
    else if (!row->times.calls)
        missing = text_copy("not counted: no call of the region has ended");
    else if (!count.running)
        missing = text_copy(count.enabled ? "not counted: it had no counter while the region ran"
                                          : "not counted: no call of the region ran where it counts");
    struct cohort_count made = {.name = public_text(arena, event->name),
                                .missing = public_text(arena, missing),
                                .value = row->scaled[number],
                                .raw = count.value,
                                .overhead = MIN(row->overheads[number], count.value),
                                .enabled = count.enabled,
                                .running = count.running,
                                .unit = public_text(arena, event->unit ? event->unit : ""),
                                .unit_scale = event->scale,
                                .core_kind = public_text(arena, event->core_kind)};
    return arena_copy(arena, &made, sizeof made);
}

static struct cohort_count *make_total(struct result_maker *maker, const struct count_row *row,
                                       const struct kind_total *total)
{
    struct cohort_count *made = make_count(maker, row, total->event);
    made->name = public_text(&maker->arena, total->name);
    made->missing = total->has_run ? NULL : made->missing;
    made->value = total->scaled;
    made->raw = total->count.value;
    made->overhead = MIN(total->overhead, made->raw);
    made->enabled = total->count.enabled;
    made->running = total->count.running;
    made->core_kind = NULL;
    return made;
}

static void add_counts(struct result_maker *maker, const struct count_row *row, struct cohort_region *region)
{
    size_t events = maker->set->plan.events.events.count;
    const struct cohort_count **counts = public_list(&maker->arena, events + row->totals.count);
    for (size_t event = 0; event < events; event++)
        if (count_row_shows(maker->table, row, event))
            counts[region->count_count++] = make_count(maker, row, event);
    FOR_EACH (total, &row->totals)
        counts[region->count_count++] = make_total(maker, row, total);
    region->counts = counts;
}

static const char *core_kind_of(const struct result_maker *maker, const struct binding *binding)
{
    u32 event = binding_first_event(binding);
    return event == NO_ID ? binding->metric->core_kind
                          : maker->set->plan.events.events.items[event].core_kind;
}

static void add_metrics(struct result_maker *maker, const struct count_row *row, struct cohort_region *region)
{
    struct arena *arena = &maker->arena;
    const struct cohort_metric **metrics = public_list(arena, row->metrics.count + maker->set->absent.count);
    FOR_EACH (binding, &row->metrics) {
        struct cohort_metric made = {.name = public_text(arena, binding->metric->name),
                                     .withheld = public_text(arena, binding->withheld),
                                     .value = binding->withheld ? NAN : binding->value,
                                     .is_estimate = binding_is_estimate(binding),
                                     .core_kind = public_text(arena, core_kind_of(maker, binding))};
        metrics[region->metric_count++] = arena_copy(arena, &made, sizeof made);
    }
    FOR_EACH (absent, &maker->set->absent) {
        struct cohort_metric made = {.name = public_text(arena, absent->name),
                                     .withheld = public_text(arena, absent->reason),
                                     .value = NAN};
        metrics[region->metric_count++] = arena_copy(arena, &made, sizeof made);
    }
    region->metrics = metrics;
}

static void add_regions(struct result_maker *maker)
{
    const struct cohort_region **regions = public_list(&maker->arena, maker->table->rows.count);
    FOR_EACH (row, &maker->table->rows) {
        struct cohort_region region = {.name = public_text(&maker->arena, row->label),
                                       .calls = row->times.calls};
        add_counts(maker, row, &region);
        add_metrics(maker, row, &region);
        regions[maker->result->region_count++] = arena_copy(&maker->arena, &region, sizeof region);
    }
    maker->result->regions = regions;
}

static void add_text(struct result_maker *maker, const struct notes *notes)
{
    SCOPED(output) text = {0};
    if (maker->table->rows.count)
        stat_print_whole(&(struct stat_printer){.output = &text}, maker->table, notes);
    FOR_EACH (note, notes) {
        output_text(&text, "note: ");
        output_escaped(&text, note->text);
        output_format(&text, " [%s]\n", note_code_name(note->code));
    }
    maker->result->text = public_text(&maker->arena, output_peek(&text));
}

static void explain(const struct result_maker *maker, struct notes *notes)
{
    notes_add_all(notes, &maker->set->notes);
    count_table_explain(maker->table, true, notes);
    region_meter_explain(&maker->set->meter, maker->set->tallies.pool, notes);
}

static struct error *make_result(void *argument)
{
    struct result_maker *maker = argument;
    const struct cohort_set *set = maker->set;
    if (!set)
        return error_new(ERROR_BAD_VALUE, "there is no set to give a result, as NULL only marks regions");
    SCOPED(string_table) names = {0};
    SCOPED(reading) reading = {0};
    region_meter_read(&set->meter, set->tallies.pool, &names, &reading);
    struct stat_setup setup = {.events = &set->plan.events,
                               .outcomes = &set->plan.outcomes,
                               .subject = (char[]){"regions"},
                               .aggregation = AGGREGATE_BY_REGION,
                               .region_names = &names};
    SCOPED(count_table) table;
    count_table_init(&table, &setup, &set->settings.metrics, &reading, 1);
    maker->table = &table;
    SCOPED(notes) notes = {0};
    explain(maker, &notes);

    maker->result = arena_zeroed(&maker->arena, sizeof(struct owned_result));
    *maker->result = (struct cohort_result){.note_count = notes.count,
                                            .notes = public_notes(&maker->arena, &notes),
                                            .pair_cost = set->meter.pair_time,
                                            .uses_rdpmc = set->meter.uses_rdpmc};
    add_regions(maker);
    add_text(maker, &notes);
    maker->table = NULL;
    return NULL;
}

static struct owned_result *owner_of(struct cohort_result *result)
{
    return (void *)((char *)result - offsetof(struct owned_result, result));
}

struct cohort_error *cohort_set_result(struct cohort_set *set, struct cohort_result **result)
{
    if (!result)
        return public_error_of_no_place();
    struct result_maker maker = {.set = set};
    struct cohort_error *error = run_locked(make_result, &maker);
    *result = error ? NULL : maker.result;
    if (error)
        arena_deinit(&maker.arena);
    else
        owner_of(maker.result)->arena = maker.arena;
    return error;
}

void cohort_result_free(struct cohort_result *result)
{
    if (!result)
        return;
    struct arena arena = owner_of(result)->arena;
    arena_deinit(&arena);
}
