#include "profile/time_ranges.h"

#include "base/text.h"

#include <math.h>

/* Digit by digit, because a double cannot hold a time to the nanosecond. */
static struct error *parse_seconds(const char *text, u64 *time)
{
    size_t whole = strspn(text, "0123456789"),
           fraction = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    if (!*text)
        return NULL;
    if (whole + fraction == 0 || text[whole + (text[whole] == '.') + fraction] || whole > 10 || fraction > 9)
        return error_new(ERROR_BAD_VALUE, "'%s' is not a time in seconds, such as 1234.567890", text);
    AUTO_FREE char *digits = text_format("%.*s%.*s%.*s", (int)whole, text, (int)fraction,
                                         fraction ? text + whole + 1 : "", (int)(9 - fraction), "000000000");
    *time = strtoull(digits, NULL, 10);
    return NULL;
}

static struct error *parse_percent(char *text, double *share)
{
    if (text_ends_with(text, "%"))
        text[strlen(text) - 1] = '\0';
    TRY(text_to_double(text, share));
    *share /= 100;
    return NULL;
}

static struct error *parse_shares(char *text, struct time_range whole, struct time_range *range)
{
    bool is_span = strchr(text, '-');
    char *second = text, *first = strsep(&second, "-/");
    double from, to;
    u64 slice = 1;
    TRY(parse_percent(first, &from));
    TRY(is_span ? parse_percent(second, &to) : second ? text_to_u64(second, &slice) : NULL);
    if (!is_span) {
        to = from * (double)slice;
        from = to - from;
    }
    if (from < 0 || from >= to || to > 1 + 1e-9)
        return error_new(ERROR_BAD_VALUE, "it must lie within 0%% and 100%%, and end after it starts");
    double length = (double)(whole.end - whole.start);
    range->start = whole.start + (u64)fmin(round(from * length), 0x1p63);
    range->end = to > 1 - 1e-9 ? whole.end : whole.start + (u64)fmin(round(to * length), 0x1p63) - 1;
    return NULL;
}

static struct error *parse_span(char *text, struct time_range *range)
{
    char *end = text, *start = strsep(&end, ",");
    *range = (struct time_range){0, UINT64_MAX};
    TRY(parse_seconds(start, &range->start));
    TRY(parse_seconds(end ? end : "", &range->end));
    return range->start > range->end ? error_new(ERROR_BAD_VALUE, "it ends before it starts") : NULL;
}

struct error *time_ranges_parse(struct time_ranges *ranges, const char *text, struct time_range whole)
{
    bool is_in_shares = strchr(text, '%');
    SCOPED(text_list) parts = {0};
    text_list_split(&parts, text, is_in_shares ? ", " : " ");
    FOR_EACH (part, &parts) {
        struct time_range *range = vector_extend(ranges, 1);
        TRY(is_in_shares ? parse_shares(*part, whole, range) : parse_span(*part, range));
    }
    return parts.count ? NULL : error_new(ERROR_BAD_VALUE, "it is empty");
}
