#include "base/containers/sort.h"

#include "base/memory.h"
#include "base/scope.h"

enum { NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

static void sort_by_digit(const char *from, char *to, size_t count, size_t item_size, unsigned shift,
                          u64 mask)
{
    size_t places[1 << WIDE_DIGIT];
    memset(places, 0, (mask + 1) * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[load_u64(from + i * item_size) >> shift & mask]++;
    for (size_t digit = 0, total = 0; digit <= mask; digit++) {
        total += places[digit];
        places[digit] = total - places[digit];
    }
    for (const char *item = from; item < from + count * item_size; item += item_size) {
        char *place = to + places[load_u64(item) >> shift & mask]++ * item_size;
        for (size_t word = 0; word < item_size; word += sizeof(u64))
            memcpy(place + word, item + word, sizeof(u64));
    }
}

/* A radix sort that skips the bits in which no keys differ: addresses share most of theirs. */
static void sort_by_digits(char *items, size_t count, size_t item_size)
{
    u64 differing = 0, mask = (1U << (count >> (WIDE_DIGIT + 2) ? WIDE_DIGIT : NARROW_DIGIT)) - 1;
    for (size_t i = 1; i < count; i++)
        differing |= load_u64(items) ^ load_u64(items + i * item_size);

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

/* The items before `sorted` are in order, and so are the few after. */
static void merge_tail(char *items, size_t sorted, size_t count, size_t item_size)
{
    AUTO_FREE char *tail = memory_copy(items + sorted * item_size, (count - sorted) * item_size);
    for (size_t left = count - sorted; left--;) {
        size_t place = count_up_to_first_word(items, sorted, item_size, load_u64(tail + left * item_size));
        memmove(items + (place + left + 1) * item_size, items + place * item_size,
                (sorted - place) * item_size);
        memcpy(items + (place + left) * item_size, tail + left * item_size, item_size);
        sorted = place;
    }
}

void sort_by_first_word(void *items, size_t count, size_t item_size)
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count &&
           load_u64(bytes + (sorted - 1) * item_size) <= load_u64(bytes + sorted * item_size))
        sorted++;
    if (sorted >= count)
        return;
    if (count - sorted > count / 8) {
        sort_by_digits(bytes, count, item_size);
        return;
    }
    sort_by_digits(bytes + sorted * item_size, count - sorted, item_size);
    merge_tail(bytes, sorted, count, item_size);
}
