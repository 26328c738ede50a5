#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

char *text_trim(char *text)
{
    while (isspace((u8)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((u8)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct error *text_to_u64(const char *text, u64 *value)
{
    AUTO_FREE char *copy = text_copy(text);
    char *digits = text_trim(copy);
    char *end = digits;
    bool is_hexadecimal = digits[0] == '0' && tolower((u8)digits[1]) == 'x';
    errno = 0;
    u64 number = isdigit((u8)digits[0]) ? strtoull(digits, &end, is_hexadecimal ? 16 : 10) : 0;
    if (end == digits || *end)
        return error_new(ERROR_BAD_VALUE, "'%s' is not a whole number of 0 or more", text);
    if (errno)
        return error_new(ERROR_BAD_VALUE, "'%s' is too large", text);
    *value = number;
    return NULL;
}

struct error *text_to_double(const char *text, double *value)
{
    AUTO_FREE char *copy = text_copy(text);
    char *digits = text_trim(copy);
    char *end;
    *value = strtod(digits, &end);
    if (end == digits || *end || !isfinite(*value))
        return error_new(ERROR_BAD_VALUE, "'%s' is not a number", text);
    return NULL;
}

struct error *text_to_duration(const char *text, u64 default_unit, u64 *nanoseconds)
{
    const struct {
        const char *name;
        u64 nanoseconds;
    } units[] = {
        {"", default_unit},          {"ns", 1},
        {"us", NS_PER_US},           {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},        {"m", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND}, {"d", 86400 * NS_PER_SECOND},
    };
    AUTO_FREE char *copy = text_copy(text);
    char *end;
    double amount = strtod(copy, &end);
    const char *unit = text_trim(end);

    bool has_amount = end != copy && amount >= 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!has_amount || strcasecmp(unit, units[i].name) != 0)
            continue;
        double total = round(amount * (double)units[i].nanoseconds);
        if (total >= 0x1p63)
            return error_new(ERROR_BAD_VALUE, "'%s' is too long a time", text);
        *nanoseconds = (u64)total;
        return NULL;
    }
    return error_new(ERROR_BAD_VALUE, "'%s' is not a length of time, such as 2.5s or 100ms", text);
}

/* The length that a character's first byte announces, or 0 if no character starts with it. */
static size_t utf8_length(u8 first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xc0)
        return 0;
    if (first < 0xe0)
        return 2;
    if (first < 0xf0)
        return 3;
    return first < 0xf8 ? 4 : 0;
}

size_t text_decode_utf8(const char *text, u32 *code_point)
{
    static const u32 smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    enum { LAST_CODE_POINT = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };
    u8 first = (u8)text[0];
    size_t length = utf8_length(first);
    *code_point = first;
    if (length <= 1)
        return length;

    u32 value = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        u8 byte = (u8)text[i];
        bool continues = (byte & 0xc0) == 0x80;
        if (!continues)
            return 0;
        value = value << 6 | (byte & 0x3fU);
    }
    bool is_overlong = value < smallest_of_length[length];
    bool is_surrogate = value >= FIRST_SURROGATE && value <= LAST_SURROGATE;
    if (is_overlong || is_surrogate || value > LAST_CODE_POINT)
        return 0;
    *code_point = value;
    return length;
}

void text_list_add(struct text_list *list, const char *text)
{
    vector_push(list, text_copy(text));
}

void text_list_split(struct text_list *list, const char *text, const char *separators)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    while (rest) {
        const char *piece = text_trim(strsep(&rest, separators));
        if (*piece)
            text_list_add(list, piece);
    }
}

bool text_list_contains(const struct text_list *list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

char *text_list_join(const struct text_list *list, const char *separator)
{
    size_t size = 1;
    FOR_EACH (item, list)
        size += strlen(*item) + strlen(separator);
    char *joined = NEW_ARRAY(char, size);
    char *end = joined;
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            end = stpcpy(end, separator);
        end = stpcpy(end, list->items[i]);
    }
    return joined;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void text_list_sort(struct text_list *list)
{
    vector_sort(list, compare_texts);
}

void text_list_deinit(struct text_list *list)
{
    FOR_EACH (item, list)
        free(*item);
    vector_deinit(list);
}

enum { LONGEST_COMPARED = 64, MOST_SUGGESTIONS = 3 };

/* Insertions, deletions, changes and swaps of neighbours that turn a into b, letter case aside. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    /* cost[i][j] turns the first i letters of a into the first j of b. */
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool is_same_letter = tolower((u8)a[i - 1]) == tolower((u8)b[j - 1]);
            bool is_swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            size_t by_insertion_or_deletion = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            size_t by_change = cost[i - 1][j - 1] + (is_same_letter ? 0 : 1);
            size_t by_swap = is_swapped ? cost[i - 2][j - 2] + 1 : SIZE_MAX;
            size_t best = MIN(by_insertion_or_deletion, by_change);
            cost[i][j] = MIN(best, by_swap);
        }
    }
    return cost[a_length][b_length];
}

static void find_nearest_names(const char *word, const struct text_list *known, struct text_list *nearest)
{
    size_t length = strlen(word);
    size_t worst_slip = 1 + length / 4;
    size_t least_distance = worst_slip;
    FOR_EACH (name, known) {
        size_t distance = edit_distance(word, *name);
        /* A name that merely goes on from the word is as good as the worst slip that would pass. */
        if (length >= 3 && strcasestr(*name, word))
            distance = MIN(distance, worst_slip);
        if (distance < least_distance) {
            least_distance = distance;
            text_list_deinit(nearest);
        }
        if (distance == least_distance && nearest->count < MOST_SUGGESTIONS &&
            !text_list_contains(nearest, *name))
            text_list_add(nearest, *name);
    }
}

struct error *error_suggest(struct error *error, const char *word, const struct text_list *known)
{
    SCOPED(text_list) nearest = {0};
    find_nearest_names(word, known, &nearest);
    if (!nearest.count)
        return error;
    AUTO_FREE char *last = nearest.items[--nearest.count];
    AUTO_FREE char *others = text_list_join(&nearest, ", ");
    return error_hint(error, "Did you mean %s%s%s?", others, nearest.count ? " or " : "", last);
}

void text_replace(char **field, const char *text)
{
    char *copy = text && *text ? text_copy(text) : NULL;
    free(*field);
    *field = copy;
}

struct error *error_point_at(struct error *error, const char *text, const char *place)
{
    enum { CONTEXT = 60 };
    if (!error)
        return NULL;
    AUTO_FREE char *message = error->message;
    error->message = text_format("%s (column %td)", message, place - text + 1);

    const char *start = place - text > CONTEXT ? place - CONTEXT : text;
    AUTO_FREE char *shown = text_format("%.*s", 2 * CONTEXT, start);
    for (char *next = shown; *next; next++)
        if (strchr(WHITE_SPACE, *next))
            *next = ' ';
    AUTO_FREE char *earlier_hint = error->hint;
    error->hint = text_format("%s\n%*s^", shown, (int)(place - start), "");
    return earlier_hint ? error_hint(error, "%s", earlier_hint) : error;
}

bool text_to_numbers(const char *text, u64 *const *numbers, size_t count)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, " ");
    if (words.count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!succeeded(text_to_u64(words.items[i], numbers[i])))
            return false;
    return true;
}

/* The bytes that a suffix such as "K" stands for, or 0 if it is none. */
static u64 size_of_unit(const char *suffix)
{
    static const char *const units[] = {"B", "K", "M", "G"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(suffix, units[i]) == 0)
            return BIT(10 * i);
    return 0;
}

struct error *text_to_size(const char *text, u64 default_unit, u64 *bytes)
{
    AUTO_FREE char *copy = text_copy(text);
    char *digits = text_trim(copy);
    char *suffix = digits + strspn(digits, "0123456789");
    u64 unit = size_of_unit(suffix);
    if (unit)
        *suffix = '\0';
    else
        unit = default_unit;
    u64 number = 0;
    if (!succeeded(text_to_u64(digits, &number)))
        return error_new(ERROR_BAD_VALUE, "'%s' is not a size such as 512K or 16M", text);
    if (__builtin_mul_overflow(number, unit, bytes))
        return error_new(ERROR_BAD_VALUE, "'%s' is too large", text);
    return NULL;
}

void text_to_lower(char *text)
{
    for (; *text; text++)
        if (*text >= 'A' && *text <= 'Z')
            *text += 'a' - 'A';
}

const char *text_without_mark(const char *text)
{
    const char *rest = text_after(text, "\xef\xbb\xbf");
    return rest ? rest : text;
}

bool text_is_among(const char *text, const char *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(text, others[i]))
            return true;
    return false;
}
