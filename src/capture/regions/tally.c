#include "capture/regions/tally.h"

bool tally_take_thread(struct tally *tally)
{
    tally->words = counter_layout_words(tally->layout);
    if (!tally->snapshot) {
        tally->snapshot = NEW_ARRAY(u64, 2 * tally->words);
        tally->paused_at = tally->snapshot + tally->words;
    }
    struct own_refusal refusal = {0};
    tally->counters = own_counters_open(tally->layout, &refusal);
    if (!tally->counters) {
        tally->pool->refusal = (u64)refusal.event << 32 | (u32)refusal.errnum;
        return false;
    }
    /* So that no region pays for the first touch of their memory. */
    own_counters_read(tally->counters, AT_START, tally->paused_at);
    own_counters_read(tally->counters, AT_END, tally->snapshot);
    return true;
}

void tally_leave_thread(struct tally *tally)
{
    for (struct tally_region *region = TAKE(tally->open); region; region = region->next_open) {
        region->depth = 0;
        slot_store(region->slot, SLOT_IS_OPEN, false);
        if (*region->name)
            region_pool_add_fault(tally->pool, FAULT_NEVER_ENDED);
    }
    if (tally->counters)
        own_counters_destroy(TAKE(tally->counters));
}

void tally_deinit(struct tally *tally)
{
    if (tally->counters)
        own_counters_destroy(tally->counters);
    FOR_EACH (region, &tally->regions)
        free(*region);
    vector_deinit(&tally->regions);
    string_table_deinit(&tally->names);
    free(tally->snapshot);
}

struct tally_region *tally_add(struct tally *tally, const char *name)
{
    slot_word *slot = region_pool_claim(tally->pool, tally->words, name);
    if (!slot)
        return NULL;
    vector_reserve(&tally->regions, tally->regions.count + 1);
    size_t size = sizeof(struct tally_region) + tally->words * sizeof(u64);
    struct tally_region *region = *vector_push(&tally->regions, memory_zeroed(1, size));
    memcpy(region->start, tally->snapshot, tally->words * sizeof(u64));
    region->slot = slot;
    region->name = string_table_text(&tally->names, string_table_intern(&tally->names, name));
    return region;
}

void tally_pause(struct tally *tally)
{
    if (!tally->open || own_counters_read(tally->counters, AT_END, tally->paused_at))
        return;
    for (struct tally_region *region = tally->open; region; region = region->next_open)
        region->is_spoilt = true;
}

void tally_resume(struct tally *tally)
{
    if (!tally->open)
        return;
    bool is_read = own_counters_read(tally->counters, AT_START, tally->snapshot);
    tally->reads++;
    for (struct tally_region *region = tally->open; region; region = region->next_open) {
        region->is_spoilt |= !is_read;
        for (size_t word = 0; word < tally->words; word++)
            region->start[word] += tally->snapshot[word] - tally->paused_at[word];
    }
}

/* Says whether it was closed until now. */
static ALWAYS_INLINE bool enter(struct tally *tally, struct tally_region *region)
{
    if (region->depth++)
        return false;
    region->next_open = tally->open;
    tally->open = region;
    region->reads_before = tally->reads + 1;
    slot_store(region->slot, SLOT_IS_OPEN, true);
    return true;
}

void tally_begin(struct tally *tally, struct tally_region *region)
{
    if (region->depth) {
        region->depth++;
        return;
    }
    struct tally_region *within = region->within && enter(tally, region->within) ? region->within : NULL;
    enter(tally, region);
    tally->reads++;
    region->is_spoilt = !own_counters_read(tally->counters, AT_START, region->start);
    if (within) {
        within->is_spoilt = region->is_spoilt;
        memcpy(within->start, region->start, tally->words * sizeof(u64));
    }
}

static ALWAYS_INLINE void close_region(struct tally *tally, struct tally_region *region, bool is_read)
{
    struct tally_region **link = &tally->open;
    while (*link != region)
        link = &(*link)->next_open;
    *link = region->next_open;

    slot_word *slot = region->slot;
    slot_store(slot, SLOT_IS_OPEN, false);
    if (UNLIKELY(!is_read || region->is_spoilt)) {
        if (*region->name)
            region_pool_add_fault(tally->pool, FAULT_UNREADABLE);
        return;
    }
    slot_add(slot, SLOT_SEQUENCE, 1);
    slot_add(slot, SLOT_CALLS, 1);
    slot_add(slot, SLOT_READS, tally->reads - region->reads_before);
    const u64 *end = tally->snapshot;
    for (size_t word = 0, words = tally->words; word < words; word++)
        slot_add(slot, SLOT_FIRST_SUM + word, end[word] - region->start[word]);
    slot_add(slot, SLOT_SEQUENCE, 1);
}

void tally_end(struct tally *tally, struct tally_region *region)
{
    if (UNLIKELY(!region->depth)) {
        region_pool_add_fault(tally->pool, FAULT_NEVER_BEGUN);
        return;
    }
    if (--region->depth)
        return;
    bool is_read = own_counters_read(tally->counters, AT_END, tally->snapshot);
    tally->reads++;
    close_region(tally, region, is_read);
    if (region->within && --region->within->depth == 0)
        close_region(tally, region->within, is_read);
}
