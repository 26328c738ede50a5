#include "base/containers/sort.h"

#include "base/memory.h"
#include "base/scope.h"

enum { NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

static inline u64 key_at(const char *items, size_t index, size_t item_size)
{
    return load_u64(items + index * item_size);
}

/* One pass of a radix sort: moves the items in the order of one digit of their keys. */
static void sort_by_digit(const char *from, char *to, size_t count, size_t item_size, unsigned shift,
                          u64 mask)
{
    /* For each digit, first how many items have it, and then where the next of those goes. */
    size_t places[1 << WIDE_DIGIT];
    memset(places, 0, (mask + 1) * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[(key_at(from, i, item_size) >> shift) & mask]++;

    size_t total = 0;
    for (size_t digit = 0; digit <= mask; digit++) {
        size_t with_digit = places[digit];
        places[digit] = total;
        total += with_digit;
    }

    const char *end = from + count * item_size;
    for (const char *item = from; item < end; item += item_size) {
        u64 digit = (load_u64(item) >> shift) & mask;
        char *place = to + places[digit] * item_size;
        places[digit]++;
        /* By words, as a memcpy of unknown size would be a call. */
        for (size_t word = 0; word < item_size; word += sizeof(u64))
            memcpy(place + word, item + word, sizeof(u64));
    }
}

/* A radix sort that skips the bits in which no keys differ: addresses share most of theirs. */
static void sort_by_digits(char *items, size_t count, size_t item_size)
{
    enum { FEWEST_FOR_WIDE_DIGITS = 4 << WIDE_DIGIT };
    unsigned digit_width = count >= FEWEST_FOR_WIDE_DIGITS ? WIDE_DIGIT : NARROW_DIGIT;
    u64 mask = BIT(digit_width) - 1;
    u64 differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= key_at(items, 0, item_size) ^ key_at(items, i, item_size);

    AUTO_FREE char *spare = memory_resize(NULL, count, item_size);
    char *from = items;
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        char *to = from == spare ? items : spare;
        sort_by_digit(from, to, count, item_size, shift, mask);
        differing &= ~(mask << shift);
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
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

void sort_by_first_word(void *items, size_t count, size_t item_size)
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count && key_at(bytes, sorted - 1, item_size) <= key_at(bytes, sorted, item_size))
        sorted++;
    if (sorted >= count)
        return;
    size_t unsorted = count - sorted;
    if (unsorted > count / 8) {
        sort_by_digits(bytes, count, item_size);
        return;
    }
    sort_by_digits(bytes + sorted * item_size, unsorted, item_size);
    merge_tail(bytes, sorted, count, item_size);
}
