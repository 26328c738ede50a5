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
    size_t length = strlen(text), suffix_length = strlen(suffix);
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
    char *digits = text_trim(copy), *end = digits;
    errno = 0;
    if (isdigit((u8)digits[0]))
        *value = strtoull(digits, &end, digits[0] == '0' && tolower((u8)digits[1]) == 'x' ? 16 : 10);
    if (end == digits || *end)
        return error_new(ERROR_BAD_VALUE, "'%s' is not a whole number of 0 or more", text);
    return errno ? error_new(ERROR_BAD_VALUE, "'%s' is too large", text) : NULL;
}

struct error *text_to_double(const char *text, double *value)
{
    AUTO_FREE char *copy = text_copy(text);
    char *digits = text_trim(copy), *end;
    *value = strtod(digits, &end);
    return end == digits || *end || !isfinite(*value)
               ? error_new(ERROR_BAD_VALUE, "'%s' is not a number", text)
               : NULL;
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

    for (size_t i = 0; end != copy && amount >= 0 && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) != 0)
            continue;
        double total = round(amount * (double)units[i].nanoseconds);
        if (total >= 0x1p63)
            return error_new(ERROR_BAD_VALUE, "'%s' is too long a time", text);
        *nanoseconds = (u64)total;
        return NULL;
    }
    return error_new(ERROR_BAD_VALUE, "'%s' is not a length of time, such as 2.5s or 100ms", text);
}

size_t text_decode_utf8(const char *text, u32 *code_point)
{
    static const u32 smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    u8 first = (u8)text[0];
    *code_point = first;
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8)
        return 0;

    size_t length = 2U + (first >= 0xe0) + (first >= 0xf0);
    u32 value = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((u8)text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | ((u8)text[i] & 0x3fU);
    }
    if (value < smallest_of_length[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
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
    char *joined = NEW_ARRAY(char, size), *end = joined;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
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
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (tolower((u8)a[i - 1]) != tolower((u8)b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

struct error *error_suggest(struct error *error, const char *word, const struct text_list *known)
{
    size_t length = strlen(word), nearest = 1 + length / 4;
    SCOPED(text_list) near = {0};
    FOR_EACH (name, known) {
        /* A name that merely goes on from the word is as good as the worst slip that would pass. */
        size_t distance = edit_distance(word, *name);
        if (length >= 3 && strcasestr(*name, word))
            distance = MIN(distance, 1 + length / 4);
        if (distance < nearest) {
            nearest = distance;
            text_list_deinit(&near);
        }
        if (distance == nearest && near.count < MOST_SUGGESTIONS && !text_list_contains(&near, *name))
            text_list_add(&near, *name);
    }
    if (!near.count)
        return error;
    AUTO_FREE char *last = near.items[--near.count];
    AUTO_FREE char *others = text_list_join(&near, ", ");
    return error_hint(error, "Did you mean %s%s%s?", others, near.count ? " or " : "", last);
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
    const char *start = place - text > CONTEXT ? place - CONTEXT : text;
    AUTO_FREE char *shown = text_format("%.*s", 2 * CONTEXT, start);
    for (char *blank = shown; (blank = strpbrk(blank, "\t\r\n"));)
        *blank = ' ';
    AUTO_FREE char *message = TAKE(error->message);
    AUTO_FREE char *hint = TAKE(error->hint);
    error->message = text_format("%s (column %td)", message, place - text + 1);
    error->hint =
        text_format("%s\n%*s^%s%s", shown, (int)(place - start), "", hint ? "\n" : "", hint ? hint : "");
    return error;
}

bool text_to_numbers(const char *text, u64 *const *numbers, size_t count)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, " ");
    bool all = words.count == count;
    for (size_t i = 0; all && i < count; i++)
        all = succeeded(text_to_u64(words.items[i], numbers[i]));
    return all;
}

struct error *text_to_size(const char *text, u64 default_unit, u64 *bytes)
{
    static const char units[] = "BKMG";
    AUTO_FREE char *copy = text_copy(text);
    char *digits = text_trim(copy), *suffix = digits + strspn(digits, "0123456789");
    const char *unit = *suffix && !suffix[1] ? strchr(units, *suffix & ~0x20) : NULL;
    u64 number = 0, each = unit ? BIT(10 * (unit - units)) : default_unit;
    if (unit)
        *suffix = '\0';
    if (!succeeded(text_to_u64(digits, &number)))
        return error_new(ERROR_BAD_VALUE, "'%s' is not a size such as 512K or 16M", text);
    return __builtin_mul_overflow(number, each, bytes) ? error_new(ERROR_BAD_VALUE, "'%s' is too large", text)
                                                       : NULL;
}

const char *text_without_mark(const char *text)
{
    const char *rest = text_after(text, "\xef\xbb\xbf");
    return rest ? rest : text;
}

bool text_is_among(const char *text, const char *const *others, size_t count)
{
    while (count && !text_equal(text, others[count - 1]))
        count--;
    return count;
}
