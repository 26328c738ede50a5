#include "profile/merge/setups.h"

#include "events/identity.h"

struct batch {
    u32 setup;
    u32 first_event; /* provisional */
    const char *key;
    char *description;
    struct plain_events plain; /* with the totals of all its recordings, if each has them */
    u32 flaw_count;
    u64 recordings;
    u64 samples;
    u64 samples_of_setup;
};

/* Appends some events of another list in their groups, with the numbers that they are to have. */
static void append_events(struct stream_events *to, const struct stream_events *from, const u32 *numbers)
{
    ASSUME(numbers);
    u32 last_group = NO_ID;
    for (u32 i = 0; i < from->list.events.count; i++) {
        const struct event *event = &from->list.events.items[i];
        if (numbers[i] == NO_ID)
            continue;
        struct event copy = event_copy(event);
        FOR_EACH (part, &copy.parts)
            *part = numbers[*part];
        if (event->group == last_group) {
            event_list_add_member(&to->list, copy);
        } else {
            event_list_add_leader(&to->list, copy);
            vector_last(&to->list.groups)->name = text_copy(event_group_of(&from->list, i)->name);
        }
        last_group = event->group;
        u32 beside = from->shown_beside.items[i];
        vector_push(&to->shown_beside, beside == NO_ID ? NO_ID : numbers[beside]);
    }
}

void plain_events_init(struct plain_events *plain, const struct profile *profile)
{
    *plain = (struct plain_events){0};
    struct evidence evidence = profile_evidence(profile, NULL);
    const struct event_list *list = evidence.events;
    for (u32 i = 0; i < list->events.count; i++) {
        bool is_last_chance = i + 1 == list->events.count && !plain->flaws.count;
        bool stays = !event_is_placeholder(&list->events.items[i]) || is_last_chance;
        vector_push(&plain->numbers, stays ? (u32)plain->flaws.count : NO_ID);
        if (stays)
            vector_push(&plain->flaws, event_flaws(&evidence, i));
        if (stays && evidence.counts)
            vector_push(&plain->totals, evidence.counts[i]);
    }
    append_events(&plain->events, profile_stream_events(profile), plain->numbers.items);
    for (size_t i = 0; i < plain->flaws.count; i++)
        plain->events.list.events.items[i].is_unaccounted = plain->flaws.items[i] & FLAW_UNACCOUNTED;
}

void plain_events_deinit(struct plain_events *plain)
{
    stream_events_deinit(&plain->events);
    id_list_deinit(&plain->numbers);
    vector_deinit(&plain->flaws);
    vector_deinit(&plain->totals);
}

void setups_deinit(struct setups *setups)
{
    FOR_EACH (batch, &setups->batches) {
        free(batch->description);
        plain_events_deinit(&batch->plain);
    }
    vector_deinit(&setups->batches);
    FOR_EACH (flaws, &setups->mattering)
        free(*flaws);
    vector_deinit(&setups->mattering);
    string_table_deinit(&setups->keys);
    string_table_deinit(&setups->batch_keys);
    stream_summary_deinit(&setups->summary);
}

/* The answer is for the whole setup, so what its first recording was found to lack must play no part. */
static u8 *flaws_that_matter_in(const struct stream_events *events, const struct metric_list *metrics)
{
    SCOPED(stream_events) flawless;
    stream_events_copy(&flawless, events);
    FOR_EACH (event, &flawless.list.events)
        event->is_unaccounted = false;
    return flaws_that_matter(&flawless.list, metrics);
}

static struct batch *batch_for(struct setups *setups, const struct plain_events *plain, const char *cpu_model)
{
    SCOPED(output) key = {0};
    event_list_write_setup(&plain->events.list, cpu_model, &key);
    u32 setup = string_table_intern(&setups->keys, output_peek(&key));
    if (setup == setups->mattering.count)
        vector_push(&setups->mattering, flaws_that_matter_in(&plain->events, setups->metrics));
    const u8 *mattering = setups->mattering.items[setup];
    for (size_t i = 0; i < plain->flaws.count; i++)
        output_format(&key, " %d", plain->flaws.items[i] & mattering[i]);
    u32 id = string_table_intern(&setups->batch_keys, output_peek(&key));
    if (id < setups->batches.count)
        return &setups->batches.items[id];

    struct batch batch = {.setup = setup,
                          .first_event = setups->event_count,
                          .key = string_table_text(&setups->batch_keys, id),
                          .description = event_list_describe_setup(&plain->events.list, cpu_model)};
    stream_events_copy(&batch.plain.events, &plain->events);
    for (size_t i = 0; i < plain->flaws.count; i++) {
        u8 flaws = plain->flaws.items[i] & mattering[i];
        vector_push(&batch.plain.flaws, flaws);
        batch.flaw_count += (u32)__builtin_popcount(flaws);
    }
    vector_extend(&batch.plain.totals, plain->totals.count);
    setups->event_count += (u32)plain->flaws.count;
    return vector_push(&setups->batches, batch);
}

u32 setups_add(struct setups *setups, const struct profile *profile, const struct plain_events *plain,
               u64 recordings, const char *cpu_model)
{
    struct batch *batch = batch_for(setups, plain, cpu_model);
    if (!plain->totals.count)
        batch->plain.totals.count = 0;
    for (size_t i = 0; i < batch->plain.totals.count; i++)
        count_add(&batch->plain.totals.items[i], plain->totals.items[i]);
    for (size_t i = 0; i < plain->flaws.count; i++)
        if (plain->flaws.items[i] & FLAW_UNACCOUNTED)
            batch->plain.events.list.events.items[i].is_unaccounted = true;
    batch->recordings += recordings;
    batch->samples += profile_sample_counts(profile)->samples;
    stream_summary_add(&setups->summary, profile_summary(profile));
    return batch->first_event;
}

/* The end. */

/* Each setup's batches come together, the best first. The order in which recordings came plays no part. */
static int compare_batches(const void *left, const void *right, void *context)
{
    const struct string_table *keys = context;
    const struct batch *a = left;
    const struct batch *b = right;
    int order = COMPARE(b->samples_of_setup, a->samples_of_setup);
    if (!order)
        order = strcmp(string_table_text(keys, a->setup), string_table_text(keys, b->setup));
    if (!order)
        order = COMPARE(a->flaw_count, b->flaw_count);
    if (!order)
        order = COMPARE(b->samples, a->samples);
    return order ? order : strcmp(a->key, b->key);
}

static void sort_batches(struct setups *setups)
{
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, setups->keys.count);
    FOR_EACH (batch, &setups->batches)
        samples[batch->setup] += batch->samples;
    FOR_EACH (batch, &setups->batches)
        batch->samples_of_setup = samples[batch->setup];
    vector_sort_with(&setups->batches, compare_batches, &setups->keys);
}

static void start_setup(struct merged_events *merged, const struct batch *best)
{
    const struct plain_events *plain = &best->plain;
    u32 first = (u32)merged->events.list.events.count;
    SCOPED(id_list) numbers = {0};
    for (u32 i = 0; i < plain->flaws.count; i++) {
        vector_push(&numbers, first + i);
        vector_push(&merged->summary.totals,
                    plain->totals.count ? plain->totals.items[i] : (struct count){0});
    }
    append_events(&merged->events, &plain->events, numbers.items);
    FOR_EACH (number, &numbers)
        merged->events.list.events.items[*number].setup = (u32)merged->setups.count;
    vector_push(&merged->setups, (struct setup){.description = text_copy(best->description),
                                                .recordings_in_ratios = best->recordings,
                                                .has_totals = plain->totals.count > 0});
}

static const char *describe_flaws(u8 flaws)
{
    if (flaws & FLAW_ROTATED)
        return "is not known to have been on the counters whenever the other events were";
    return flaws & FLAW_LOPSIDED ? "was multiplexed more on one kind of core than on another"
                                 : "has samples that do not add up to its count";
}

static void explain_left_out(const struct batch *batch, const struct batch *best, struct notes *notes)
{
    size_t event = 0;
    while (!(batch->plain.flaws.items[event] & ~best->plain.flaws.items[event]))
        event++;
    u8 flaws = batch->plain.flaws.items[event] & (u8)~best->plain.flaws.items[event];
    notes_add(notes, NOTE_LEFT_OUT_OF_RATIOS,
              "Ratios leave out %s of the recordings, in which %s %s. Their samples are still counted.",
              group_digits(batch->recordings).text, batch->plain.events.list.events.items[event].name,
              describe_flaws(flaws));
}

static void explain_setups(const struct setup_list *setups, struct notes *notes)
{
    enum { MOST_LISTED = 8 };
    if (setups->count < 2)
        return;
    SCOPED(output) text = {0};
    for (size_t i = 0; i < MIN(setups->count, MOST_LISTED); i++)
        output_format(&text, " Setup %zu has %s: %s.", i + 1, group_digits(setups->items[i].recordings).text,
                      setups->items[i].description);
    notes_add(notes, NOTE_SEVERAL_SETUPS,
              "The recordings have different events or rates, so they are kept apart as %zu setups.%s",
              setups->count, output_peek(&text));
}

void merged_events_init(struct merged_events *merged, struct setups *setups, struct notes *notes)
{
    *merged = (struct merged_events){.finals = NEW_ARRAY(struct final_event, setups->event_count)};
    stream_summary_copy(&merged->summary, &setups->summary);
    sort_batches(setups);
    const struct batch *best = NULL;
    FOR_EACH (batch, &setups->batches) {
        if (!best || best->setup != batch->setup) {
            best = batch;
            start_setup(merged, best);
        } else {
            explain_left_out(batch, best, notes);
        }
        vector_last(&merged->setups)->recordings += batch->recordings;
        u32 count = (u32)batch->plain.flaws.count;
        u32 first = (u32)merged->events.list.events.count - count;
        for (u32 i = 0; i < count; i++)
            merged->finals[batch->first_event + i] = (struct final_event){first + i, batch == best};
    }
    explain_setups(&merged->setups, notes);
}

void merged_events_deinit(struct merged_events *merged)
{
    stream_events_deinit(&merged->events);
    stream_summary_deinit(&merged->summary);
    free(merged->finals);
}
