#include "symbols/jit/timeline.h"

#include "base/containers/sort.h"

/* A class's buckets are at least as large as its loads, so a load touches two at most. */
static unsigned bucket_bits(u32 size_class)
{
    return 8 + 4 * size_class;
}

/* A bucket's addresses are cut into 64 slices. So that a search can pass over code that was loaded again and
 * again next to its address, each entry tells which slices are touched by a run of loads that ends with its
 * own. The runs are those of a Fenwick tree. */
struct bucket_entry {
    u64 load;
    u64 slices;
};

enum { SLICE_BITS = 6, LAST_SLICE = 63 };

/* Of the run that ends with the first `count` entries. */
static size_t run_length(size_t count)
{
    return count & -count;
}

static unsigned slice_at(u32 size_class, u64 address)
{
    return (address >> (bucket_bits(size_class) - SLICE_BITS)) & LAST_SLICE;
}

static void add_to_bucket(struct jit_bucket *bucket, size_t load, unsigned first_slice, unsigned last_slice)
{
    u64 slices = (UINT64_MAX << first_slice) & (UINT64_MAX >> (LAST_SLICE - last_slice));
    size_t run_start = bucket->count + 1 - run_length(bucket->count + 1);
    for (size_t count = bucket->count; count > run_start; count -= run_length(count))
        slices |= bucket->items[count - 1].slices;
    vector_push(bucket, (struct bucket_entry){load, slices});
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
    u64 last_address = load.address + load.size - 1;
    u64 first_bucket = load.address >> bucket_bits(size_class);
    u64 last_bucket = last_address >> bucket_bits(size_class);
    for (u64 number = first_bucket; number <= last_bucket; number++) {
        unsigned first_slice = number == first_bucket ? slice_at(size_class, load.address) : 0;
        unsigned last_slice = number == last_bucket ? slice_at(size_class, last_address) : LAST_SLICE;
        add_to_bucket(map_entry(&timeline->buckets, size_class, number), timeline->count, first_slice,
                      last_slice);
    }
    vector_push(timeline, load);
}

void jit_timeline_deinit(struct jit_timeline *timeline)
{
    FOR_EACH (bucket, &timeline->buckets)
        vector_deinit(bucket);
    map_deinit(&timeline->buckets);
    vector_deinit(timeline);
    timeline->classes = 0;
}

size_t jit_timeline_moment(const struct jit_timeline *timeline, u64 time)
{
    return vector_count_up_to(timeline, time, time);
}

static const struct jit_bucket *bucket_at(const struct jit_timeline *timeline, u32 size_class, u64 address)
{
    static const struct jit_bucket none;
    if (!(timeline->classes & BIT(size_class)))
        return &none;
    const struct jit_bucket *bucket =
        map_find(&timeline->buckets, size_class, address >> bucket_bits(size_class));
    return bucket ? bucket : &none;
}

static size_t count_before(const struct jit_bucket *bucket, size_t moment)
{
    return moment ? vector_count_up_to(bucket, load, moment - 1) : 0;
}

static bool holds(const struct jit_load *load, u64 address)
{
    return address - load->address < load->size;
}

static const struct jit_load *last_in_class(const struct jit_timeline *timeline, u32 size_class,
                                            size_t moment, u64 address)
{
    const struct jit_bucket *bucket = bucket_at(timeline, size_class, address);
    u64 slice = BIT(slice_at(size_class, address));
    for (size_t count = count_before(bucket, moment); count;) {
        const struct bucket_entry *entry = &bucket->items[count - 1];
        if (holds(&timeline->items[entry->load], address))
            return &timeline->items[entry->load];
        count -= entry->slices & slice ? 1 : run_length(count);
    }
    return NULL;
}

/* How many entries can be passed over from one that does not hold the address: at least that one. */
static size_t step_from(const struct jit_bucket *bucket, size_t place, u64 slice)
{
    size_t step = 1;
    for (size_t length = 2; place % length == 0 && place + length <= bucket->count; length *= 2) {
        if (bucket->items[place + length - 1].slices & slice)
            break;
        step = length;
    }
    return step;
}

static const struct jit_load *first_in_class(const struct jit_timeline *timeline, u32 size_class,
                                             size_t moment, u64 address)
{
    const struct jit_bucket *bucket = bucket_at(timeline, size_class, address);
    u64 slice = BIT(slice_at(size_class, address));
    for (size_t i = count_before(bucket, moment); i < bucket->count; i += step_from(bucket, i, slice)) {
        const struct jit_load *load = &timeline->items[bucket->items[i].load];
        if (holds(load, address))
            return load;
    }
    return NULL;
}

const struct jit_load *jit_timeline_before(const struct jit_timeline *timeline, size_t moment, u64 address)
{
    const struct jit_load *last = NULL;
    for (u32 size_class = 0; timeline->classes >> size_class; size_class++) {
        const struct jit_load *load = last_in_class(timeline, size_class, moment, address);
        if (load && (!last || load > last))
            last = load;
    }
    return last;
}

const struct jit_load *jit_timeline_after(const struct jit_timeline *timeline, size_t moment, u64 address)
{
    const struct jit_load *first = NULL;
    for (u32 size_class = 0; timeline->classes >> size_class; size_class++) {
        const struct jit_load *load = first_in_class(timeline, size_class, moment, address);
        if (load && (!first || load < first))
            first = load;
    }
    return first;
}
