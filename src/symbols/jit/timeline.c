#include "symbols/jit/timeline.h"

#include "base/containers/sort.h"

/* A class's buckets are at least as large as its loads, so a load touches two at most. */
static unsigned bucket_bits(u32 size_class)
{
    return 8 + 4 * size_class;
}

void jit_timeline_add(struct jit_timeline *timeline, struct jit_load load)
{
    if (!load.size || load.address + load.size < load.address)
        return;
    if (timeline->count)
        load.time = MAX(load.time, vector_last(timeline)->time);
    u32 size_class = 0;
    while (load.size > BIT(bucket_bits(size_class)))
        size_class++;
    timeline->classes |= 1U << size_class;
    u64 last_bucket = (load.address + load.size - 1) >> bucket_bits(size_class);
    for (u64 number = load.address >> bucket_bits(size_class); number <= last_bucket; number++) {
        struct id_list *bucket = map_entry(&timeline->buckets, size_class, number);
        vector_push(bucket, (u32)timeline->count);
    }
    vector_push(timeline, load);
}

void jit_timeline_deinit(struct jit_timeline *timeline)
{
    FOR_EACH (bucket, &timeline->buckets)
        id_list_deinit(bucket);
    map_deinit(&timeline->buckets);
    vector_deinit(timeline);
    timeline->classes = 0;
}

size_t jit_timeline_moment(const struct jit_timeline *timeline, u64 time)
{
    return vector_count_up_to(timeline, time, time);
}

static const struct id_list *bucket_at(const struct jit_timeline *timeline, u32 size_class, u64 address)
{
    static const struct id_list none;
    if (!(timeline->classes & BIT(size_class)))
        return &none;
    const struct id_list *bucket =
        map_find(&timeline->buckets, size_class, address >> bucket_bits(size_class));
    return bucket ? bucket : &none;
}

static size_t count_before(const struct id_list *bucket, size_t moment)
{
    size_t low = 0;
    size_t high = bucket->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bucket->items[middle] < moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const struct jit_load *load, u64 address)
{
    return address - load->address < load->size;
}

const struct jit_load *jit_timeline_before(const struct jit_timeline *timeline, size_t moment, u64 address)
{
    const struct jit_load *last = NULL;
    for (u32 size_class = 0; timeline->classes >> size_class; size_class++) {
        const struct id_list *bucket = bucket_at(timeline, size_class, address);
        for (size_t i = count_before(bucket, moment); i--;) {
            const struct jit_load *load = &timeline->items[bucket->items[i]];
            if (last && load < last)
                break;
            if (holds(load, address))
                last = load;
        }
    }
    return last;
}

const struct jit_load *jit_timeline_after(const struct jit_timeline *timeline, size_t moment, u64 address)
{
    const struct jit_load *first = NULL;
    for (u32 size_class = 0; timeline->classes >> size_class; size_class++) {
        const struct id_list *bucket = bucket_at(timeline, size_class, address);
        for (size_t i = count_before(bucket, moment); i < bucket->count; i++) {
            const struct jit_load *load = &timeline->items[bucket->items[i]];
            if (first && load > first)
                break;
            if (holds(load, address))
                first = load;
        }
    }
    return first;
}
