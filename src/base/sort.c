#include "base/sort.h"

#include "base/memory.h"
#include "base/scope.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const char *from, char *to, size_t count, size_t item_size, unsigned shift)
{
    size_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        places[load_u64(from + i * item_size) >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, total = 0; digit < DIGITS; digit++) {
        total += places[digit];
        places[digit] = total - places[digit];
    }
    for (const char *item = from; item < from + count * item_size; item += item_size) {
        char *place = to + places[load_u64(item) >> shift & (DIGITS - 1)]++ * item_size;
        for (size_t word = 0; word < item_size; word += sizeof(u64))
            memcpy(place + word, item + word, sizeof(u64));
    }
}

/* A radix sort that skips the bits in which no keys differ: addresses share most of theirs. */
void sort_by_key(void *items, size_t count, size_t item_size)
{
    char *from = items;
    u64 differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        u64 previous = load_u64(from + (i - 1) * item_size), key = load_u64(from + i * item_size);
        differing |= previous ^ key;
        is_sorted &= previous <= key;
    }
    if (is_sorted)
        return;

    AUTO_FREE char *spare = memory_resize(NULL, count, item_size);
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        char *to = from == spare ? items : spare;
        sort_by_digit(from, to, count, item_size, shift);
        differing &= ~((u64)(DIGITS - 1) << shift);
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
}
