#include "views/waits/places.h"

u32 stack_in_program(const struct schedule *schedule, u32 stack)
{
    FOR_EACH_NODE (node, schedule, stack) {
        if (schedule_function(schedule, node)->cpu_mode == PERF_RECORD_MISC_USER)
            return node;
    }
    return stack;
}

static void add_row(struct wait_place *place, const struct wait_summary *summary, u32 index)
{
    const struct wait_row *row = &summary->schedule->rows.items[index];
    spread_merge(&place->lengths, &row->lengths);
    place->thread_count = MAX(place->thread_count, row->thread_count);
    u32 group = id_map_find(&summary->groups.index, 0, row->name);
    bool lacks_threads_of_name = group != NO_ID && place->thread_count < summary->groups.items[group].count;
    place->may_have_more_threads = index != place->row && lacks_threads_of_name;
    FOR_EACH (entry, &summary->rows.items[index].wakings)
        vector_push(&place->wakings, *entry);
}

static void join_wakings(struct ranking *wakings, const struct schedule *schedule)
{
    SCOPED(id_map) slot_of_waker = {0};
    u32 count = 0;
    for (size_t i = 0; i < wakings->count; i++) {
        struct keyed_id entry = wakings->items[i];
        const struct waking *waking = &schedule->wakings.items[entry.id];
        u64 waker = (u64)stack_in_program(schedule, waking->stack) << 32 | waking->name;
        u32 slot = id_map_intern(&slot_of_waker, waking->is_exit ? 1 : 0, waker, count);
        if (slot == count)
            wakings->items[count++] = entry;
        else
            wakings->items[slot].key -= ranked_time(entry);
    }
    wakings->count = count;
    vector_sort_by(wakings, key);
}

static int compare_places(const void *left, const void *right)
{
    const struct wait_place *a = left;
    const struct wait_place *b = right;
    int by_time = COMPARE(b->lengths.total, a->lengths.total);
    return by_time ? by_time : COMPARE(a->row, b->row);
}

void wait_places_init(struct wait_places *places, const struct wait_summary *summary,
                      const struct ranking *rows)
{
    const struct schedule *schedule = summary->schedule;
    *places = (struct wait_places){0};
    SCOPED(id_map) index = {0};
    FOR_EACH (entry, rows) {
        const struct wait_row *row = &schedule->rows.items[entry->id];
        u64 key = (u64)stack_in_program(schedule, row->stack) << 32 | row->name;
        u32 place = id_map_intern(&index, summary->rows.items[entry->id].reason, key, (u32)places->count);
        if (place == places->count)
            vector_push(places, (struct wait_place){.row = entry->id});
        add_row(&places->items[place], summary, entry->id);
    }
    FOR_EACH (place, places)
        join_wakings(&place->wakings, schedule);
    vector_sort(places, compare_places);
}

void wait_places_deinit(struct wait_places *places)
{
    FOR_EACH (place, places) {
        spread_deinit(&place->lengths);
        vector_deinit(&place->wakings);
    }
    vector_deinit(places);
}
