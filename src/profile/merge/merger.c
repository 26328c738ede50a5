#include "profile/merge/merger.h"

#include "base/io/output.h"
#include "profile/merge/merged_sums.h"
#include "profile/merge/setups.h"

struct merger {
    struct setups setups;
    struct merged_sums merged; /* with provisional events */
    struct string_table cpu_models;
    VECTOR(u64) recordings_on; /* by CPU model */
    size_t earlier_binaries;   /* how many were borrowed before the last part */
};

struct merger *merger_create(const struct metric_list *metrics)
{
    struct merger *merger = NEW(struct merger);
    merger->setups.metrics = metrics;
    return merger;
}

void merger_destroy(struct merger *merger)
{
    setups_deinit(&merger->setups);
    merged_sums_deinit(&merger->merged);
    string_table_deinit(&merger->cpu_models);
    vector_deinit(&merger->recordings_on);
    free(merger);
}

/* Returns the provisional number of each of the part's events, or NO_ID, for the caller to free. */
static u32 *add_events(struct merger *merger, struct merged_part part)
{
    SCOPED(plain_events) plain;
    plain_events_init(&plain, part.profile);
    u32 first = setups_add(&merger->setups, part.profile, &plain, part.recordings, part.cpu_model);
    FOR_EACH (event, &plain.numbers)
        if (*event != NO_ID)
            *event += first;
    return TAKE(plain.numbers).items;
}

bool merger_add(struct merger *merger, struct merged_part part)
{
    u32 model = string_table_intern(&merger->cpu_models, part.cpu_model);
    vector_cover(&merger->recordings_on, model);
    merger->recordings_on.items[model] += part.recordings;

    const struct id_list *borrowed = &merger->merged.sums.locations.used_binaries;
    merger->earlier_binaries = borrowed->count;
    AUTO_FREE u32 *events = add_events(merger, part);
    merged_sums_add(&merger->merged, part.profile, events, part.first_time);
    return borrowed->count > merger->earlier_binaries;
}

bool merger_borrows(const struct merger *merger, const struct binary *binary)
{
    const struct location_table *locations = &merger->merged.sums.locations;
    for (size_t i = merger->earlier_binaries; i < locations->used_binaries.count; i++)
        if (locations->binaries.items[locations->used_binaries.items[i]] == binary)
            return true;
    return false;
}

static void settle_events(struct sums *sums, const struct merged_events *merged)
{
    FOR_EACH (entry, &sums->entries) {
        struct final_event final = merged->finals[entry->event];
        entry->event = final.number & INT32_MAX;
        entry->spans_gap |= !final.is_in_ratios;
    }
    size_t provisional_count = sums->set_aside.count;
    AUTO_FREE struct weight *provisional = TAKE(sums->set_aside).items;
    vector_extend(&sums->set_aside, merged->events.list.events.count);
    for (size_t i = 0; i < provisional_count; i++)
        weight_add(&sums->set_aside.items[merged->finals[i].number], provisional[i]);
}

static bool tells_cpu_models_apart(const struct dimension_list *dimensions)
{
    for (size_t i = 0; i < dimensions->count; i++)
        if (dimensions->items[i]->label && text_equal(dimensions->items[i]->label, LABEL_CPU_MODEL))
            return true;
    return false;
}

static void explain_cpu_models(const struct merger *merger, struct notes *notes)
{
    enum { MOST_LISTED = 4 };
    size_t count = merger->cpu_models.count;
    if (count < 2 || tells_cpu_models_apart(&merger->merged.settings.dimensions))
        return;
    SCOPED(output) models = {0};
    for (u32 i = 0; i < MIN(count, MOST_LISTED); i++) {
        const char *model = string_table_text(&merger->cpu_models, i);
        output_format(&models, "%s%s on %s", i ? "; " : "", group_digits(merger->recordings_on.items[i]).text,
                      *model ? model : "a CPU that is not named");
    }
    notes_add(
        notes, NOTE_SEVERAL_CPU_MODELS,
        "The recordings are from %zu CPU models, on which the same code has different timings and ratios: "
        "%s%s. The sort key cpu_model keeps them apart, and --label cpu_model=MODEL chooses one.",
        count, output_peek(&models), count > MOST_LISTED ? "; and more" : "");
}

struct profile *merger_finish(struct merger *merger, struct notes *notes)
{
    SCOPED(merged_events) events;
    merged_events_init(&events, &merger->setups, notes);
    explain_cpu_models(merger, notes);
    settle_events(&merger->merged.sums, &events);
    return merged_sums_finish(&merger->merged, &events.events, &events.summary, events.setups);
}
