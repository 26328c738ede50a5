#include "base/containers/sort.h"

#include "base/memory.h"
#include "base/scope.h"
#include "base/threads/ranges.h"

enum { NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

static inline u64 key_at(const char *items, size_t index, size_t item_size)
{
    return load_u64(items + index * item_size);
}

/* One pass of a radix sort, which moves the items in the order of one digit of their keys. */
struct pass {
    char *from;
    char *to;
    size_t item_size;
    unsigned shift;
    u64 mask;
    /* For each range and digit, first how many items have it, and then where the next of those goes. */
    size_t *places;
    u64 differing[MOST_RANGES]; /* the bits in which some key of a range is not as the very first */
};

static size_t *places_of(const struct pass *pass, size_t range)
{
    return pass->places + range * (pass->mask + 1);
}

static void find_differing_bits(void *context, struct range range)
{
    struct pass *pass = context;
    u64 first = key_at(pass->from, 0, pass->item_size);
    u64 differing = 0;
    for (size_t i = range.first; i < range.end; i++)
        differing |= first ^ key_at(pass->from, i, pass->item_size);
    pass->differing[range.index] = differing;
}

static void count_digits(void *context, struct range range)
{
    const struct pass *pass = context;
    size_t *restrict counts = places_of(pass, range.index);
    const char *from = pass->from;
    size_t item_size = pass->item_size;
    unsigned shift = pass->shift;
    u64 mask = pass->mask;
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (size_t i = range.first; i < range.end; i++)
        counts[(key_at(from, i, item_size) >> shift) & mask]++;
}

static void turn_counts_into_places(const struct pass *pass, size_t range_count)
{
    size_t total = 0;
    for (size_t digit = 0; digit <= pass->mask; digit++) {
        for (size_t range = 0; range < range_count; range++) {
            size_t *place = &places_of(pass, range)[digit];
            size_t with_digit = *place;
            *place = total;
            total += with_digit;
        }
    }
}

static void move_items(void *context, struct range range)
{
    const struct pass *pass = context;
    size_t *places = places_of(pass, range.index);
    char *to = pass->to;
    size_t item_size = pass->item_size;
    unsigned shift = pass->shift;
    u64 mask = pass->mask;
    const char *end = pass->from + range.end * item_size;
    for (const char *item = pass->from + range.first * item_size; item < end; item += item_size) {
        u64 digit = (load_u64(item) >> shift) & mask;
        char *place = to + places[digit] * item_size;
        places[digit]++;
        /* By words, as a memcpy of unknown size would be a call. */
        for (size_t word = 0; word < item_size; word += sizeof(u64))
            memcpy(place + word, item + word, sizeof(u64));
    }
}

static void copy_items(void *context, struct range range)
{
    const struct pass *pass = context;
    size_t offset = range.first * pass->item_size;
    memcpy(pass->to + offset, pass->from + offset, (range.end - range.first) * pass->item_size);
}

/* A radix sort that skips the bits in which no keys differ: addresses share most of theirs. */
static void sort_by_digits(char *items, struct ranges ranges, size_t item_size)
{
    enum { FEWEST_FOR_WIDE_DIGITS = 4 << WIDE_DIGIT };
    unsigned digit_width = ranges.item_count >= FEWEST_FOR_WIDE_DIGITS ? WIDE_DIGIT : NARROW_DIGIT;
    AUTO_FREE char *spare = memory_for_array(ranges.item_count, item_size);
    AUTO_FREE size_t *places = memory_resize(NULL, ranges.count << digit_width, sizeof *places);
    struct pass pass = {items, spare, item_size, .mask = BIT(digit_width) - 1, .places = places};
    parallel_for_ranges(ranges, find_differing_bits, &pass);
    u64 differing = 0;
    for (size_t i = 0; i < ranges.count; i++)
        differing |= pass.differing[i];

    while (differing) {
        pass.shift = (unsigned)__builtin_ctzll(differing);
        parallel_for_ranges(ranges, count_digits, &pass);
        turn_counts_into_places(&pass, ranges.count);
        parallel_for_ranges(ranges, move_items, &pass);
        differing &= ~(pass.mask << pass.shift);
        char *emptied = pass.from;
        pass.from = pass.to;
        pass.to = emptied;
    }
    if (pass.from != items)
        parallel_for_ranges(ranges, copy_items, &pass);
}

/* The items before `sorted` are in order, and so are the few after. Each of those is put in its place, the
 * last first, and the greater items move up past it. */
static void merge_tail(char *items, size_t sorted, size_t count, size_t item_size)
{
    AUTO_FREE char *tail = memory_copy(items + sorted * item_size, (count - sorted) * item_size);
    for (size_t i = count - sorted; i--;) {
        const char *item = tail + i * item_size;
        size_t not_greater = count_up_to_first_word(items, sorted, item_size, load_u64(item));
        char *place = items + (not_greater + i) * item_size;
        memmove(place + item_size, items + not_greater * item_size, (sorted - not_greater) * item_size);
        memcpy(place, item, item_size);
        sorted = not_greater;
    }
}

/* How many items at the start are in order. */
static size_t count_sorted(const char *items, size_t count, size_t item_size)
{
    size_t sorted = MIN(count, 1);
    while (sorted < count && key_at(items, sorted - 1, item_size) <= key_at(items, sorted, item_size))
        sorted++;
    return sorted;
}

void sort_by_first_word(void *items, size_t count, size_t item_size)
{
    char *bytes = items;
    size_t sorted = count_sorted(bytes, count, item_size);
    size_t unsorted = count - sorted;
    if (!unsorted)
        return;
    if (unsorted > count / 8) {
        sort_by_digits(bytes, (struct ranges){count, 1}, item_size);
        return;
    }
    sort_by_digits(bytes + sorted * item_size, (struct ranges){unsorted, 1}, item_size);
    merge_tail(bytes, sorted, count, item_size);
}

void parallel_sort_by_first_word(void *items, size_t count, size_t item_size)
{
    enum { ITEM_COST = 64 };
    if (count_sorted(items, count, item_size) < count)
        sort_by_digits(items, ranges_for(count, ITEM_COST), item_size);
}
