#include "profile/build/accumulator.h"

void accumulator_init(struct accumulator *accumulator, struct sums *sums, struct location_source source,
                      const struct profile_settings *settings)
{
    *accumulator = (struct accumulator){.sums = sums,
                                        .source = source,
                                        .keeps_locations = profile_settings_need_code(settings),
                                        .keeps_stacks = settings->stacks == STACKS_KEPT,
                                        .lists_samples = settings->lists_samples};
    if (settings->shows_only_functions && accumulator->keeps_locations && !source.needs_debug_information)
        accumulator->rounder = rounder_create(source.binaries);
    accumulator->stacks = (struct stack_interner){.rounder = accumulator->rounder,
                                                  .drops_loops = settings->shows_no_call_trees};
}

void accumulator_deinit(struct accumulator *accumulator)
{
    stack_interner_deinit(&accumulator->stacks);
    free(TAKE(accumulator->rounder));
    map_deinit(&accumulator->kinds);
    vector_deinit(&accumulator->keys);
    id_map_deinit(&accumulator->entries);
}

void accumulator_stop(struct accumulator *accumulator)
{
    stack_interner_deinit(&accumulator->stacks);
    free(TAKE(accumulator->rounder));
    id_map_deinit(&accumulator->entries);
    sums_seal(accumulator->sums);
}

u32 entry_kinds_intern(struct entry_kinds *kinds, const struct entry_kind *kind)
{
    enum { SPANS_GAP = 1, HAS_FAR_END = 2, FLAG_BITS = 2 };
    u32 flags = (kind->spans_gap ? SPANS_GAP : 0) | (kind->far_end != NO_ID ? HAS_FAR_END : 0);
    u32 scope = location_scope((struct location){.binary = kind->binary, .mode = kind->mode});
    u64 key = (u64)kind->context << 32 | kind->event << FLAG_BITS | flags;
    u32 id = map_intern(kinds, scope, key, *kind);
    if (LIKELY(kind->far_end == NO_ID))
        return id;
    /* That key had no room for the far end, so its id stands for the rest in a second one. */
    return map_intern(kinds, NO_ID, (u64)id << 32 | kind->far_end, *kind);
}

struct noted_stack accumulator_note_stack(struct accumulator *accumulator, const struct stream_sample *sample)
{
    /* Only here, between two samples, does no charge need the notes. */
    if (stack_interner_is_full(&accumulator->stacks)) {
        accumulator_flush(accumulator);
        stack_interner_clear_notes(&accumulator->stacks);
    }
    return stack_interner_note(&accumulator->stacks, sample);
}

static inline struct location location_of(const struct accumulator *accumulator,
                                          const struct waiting_charge *charge)
{
    const struct entry_kind *kind = &accumulator->kinds.items[charge->kind];
    return (struct location){charge->key, kind->binary, kind->mode};
}

/* It is placed later, once what that needs has been fetched. */
static void start_entry(struct accumulator *accumulator, const struct waiting_charge *charge)
{
    struct sums *sums = accumulator->sums;
    const struct entry_kind *kind = &accumulator->kinds.items[charge->kind];
    vector_push(&sums->entries, (struct entry){.event = kind->event & INT32_MAX,
                                               .spans_gap = kind->spans_gap,
                                               .context = kind->context,
                                               .location = NO_ID,
                                               .stack = NO_ID,
                                               .far_end = kind->far_end});
    vector_push(&accumulator->keys, (struct entry_key){charge->key, charge->kind});
    if (accumulator->keeps_stacks)
        stack_interner_prefetch(&accumulator->stacks, sums, &charge->stack);
    else
        location_table_prefetch(&sums->locations, location_of(accumulator, charge));
}

static void place_entry(struct accumulator *accumulator, struct entry *entry,
                        const struct waiting_charge *charge)
{
    struct sums *sums = accumulator->sums;
    if (accumulator->keeps_stacks) {
        entry->stack = stack_interner_add(&accumulator->stacks, sums, &accumulator->source, &charge->stack);
        entry->location = sums->stacks.items[entry->stack].item;
    } else if (accumulator->keeps_locations && accumulator->repeats_locations) {
        entry->location = (u32)sums->locations.count;
        location_table_append(&sums->locations, &accumulator->source, location_of(accumulator, charge));
    } else if (accumulator->keeps_locations) {
        entry->location =
            location_table_intern(&sums->locations, &accumulator->source, location_of(accumulator, charge));
    }
}

static inline void find_entry(struct accumulator *accumulator, struct waiting_charge *charge)
{
    const struct entry_list *entries = &accumulator->sums->entries;
    u32 fresh = (u32)entries->count;
    charge->entry = id_map_intern(&accumulator->entries, charge->kind, charge->key, fresh);
    if (UNLIKELY(charge->entry == fresh)) {
        start_entry(accumulator, charge);
        return;
    }
    /* Its two ends may lie in two cache lines. */
    __builtin_prefetch(&entries->items[charge->entry].weight);
    __builtin_prefetch(&entries->items[charge->entry].outermost_samples);
}

static inline void charge_entry(struct accumulator *accumulator, const struct waiting_charge *charge)
{
    struct entry *entry = &accumulator->sums->entries.items[charge->entry];
    if (UNLIKELY(entry->location == NO_ID))
        place_entry(accumulator, entry, charge);
    weight_add(&entry->weight, (struct weight){1, charge->period});
    entry->outermost_samples += charge->is_outermost ? 1 : 0;
    squares_add(&accumulator->sums->large_squares, charge->entry, entry,
                (u128)charge->period * charge->period);
}

static inline void round_charge(struct accumulator *accumulator, struct waiting_charge *charge)
{
    charge->key = rounder_round(accumulator->rounder, location_of(accumulator, charge).binary, charge->key);
    id_map_prefetch(&accumulator->entries, charge->kind, charge->key);
}

void accumulator_flush(struct accumulator *accumulator)
{
    struct waiting_charge *batch = accumulator->batch;
    size_t count = TAKE(accumulator->batch_count);
    if (accumulator->rounder && !accumulator->keeps_stacks)
        for (size_t i = 0; i < count; i++)
            round_charge(accumulator, &batch[i]);
    for (size_t i = 0; i < count; i++)
        find_entry(accumulator, &batch[i]);
    for (size_t i = 0; i < count; i++)
        charge_entry(accumulator, &batch[i]);
    if (!accumulator->lists_samples)
        return;
    for (size_t i = 0; i < count; i++)
        vector_push(&accumulator->sums->samples,
                    (struct timed_sample){batch[i].time, batch[i].period, batch[i].entry});
}

void accumulator_add_sum(struct accumulator *accumulator, u32 kind, u64 offset,
                         const struct noted_stack *stack, struct weight weight, double squares)
{
    struct waiting_charge charge = {.key = stack ? stack->hash : offset, .kind = kind};
    if (stack)
        charge.stack = *stack;
    find_entry(accumulator, &charge);
    struct entry *entry = &accumulator->sums->entries.items[charge.entry];
    if (entry->location == NO_ID)
        place_entry(accumulator, entry, &charge);
    weight_add(&entry->weight, weight);
    entry->squares += squares;
    if (accumulator->lists_samples)
        vector_push(&accumulator->sums->samples, (struct timed_sample){0, weight.period, charge.entry});
}
