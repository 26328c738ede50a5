#include "replay/time_ranges.h"

#include "base/containers/sort.h"
#include "base/text.h"

#include <math.h>

/* Digit by digit, because a double cannot hold a time to the nanosecond. Empty text leaves the time as it is.
 */
static struct error *parse_seconds(const char *text, u64 *time)
{
    enum { MOST_WHOLE_DIGITS = 10, DECIMALS = 9 };
    if (!*text)
        return NULL;
    int whole_digits = (int)strspn(text, "0123456789");
    const char *fraction = text[whole_digits] == '.' ? text + whole_digits + 1 : text + whole_digits;
    int decimals = (int)strspn(fraction, "0123456789");
    bool is_number = whole_digits + decimals > 0 && !fraction[decimals];
    if (!is_number || whole_digits > MOST_WHOLE_DIGITS || decimals > DECIMALS)
        return error_new(ERROR_BAD_VALUE, "'%s' is not a time in seconds, such as 1234.567890", text);
    AUTO_FREE char *nanoseconds =
        text_format("%.*s%s%.*s", whole_digits, text, fraction, DECIMALS - decimals, "000000000");
    *time = strtoull(nanoseconds, NULL, 10);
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

/* "10%-25%"; or "10%/2", which is the second slice of that size; or "10%", which is the first. */
static struct error *parse_ends(char *text, double *from, double *to)
{
    bool has_both_ends = strchr(text, '-');
    char *second = text;
    char *first = strsep(&second, "-/");
    if (has_both_ends) {
        TRY(parse_percent(first, from));
        return parse_percent(second, to);
    }
    double slice_size;
    u64 slice = 1;
    TRY(parse_percent(first, &slice_size));
    if (second)
        TRY(text_to_u64(second, &slice));
    *to = slice_size * (double)slice;
    *from = *to - slice_size;
    return NULL;
}

static u64 time_at_share(struct time_range whole, double share)
{
    double length = (double)(whole.end - whole.start);
    return whole.start + (u64)fmin(round(share * length), 0x1p63);
}

static struct error *parse_shares(char *text, struct time_range whole, struct time_range *range)
{
    const double rounding_error = 1e-9;
    double from = 0;
    double to = 0;
    TRY(parse_ends(text, &from, &to));
    if (from < 0 || from >= to || to > 1 + rounding_error)
        return error_new(ERROR_BAD_VALUE, "it must lie within 0%% and 100%%, and end after it starts");
    bool reaches_end = to > 1 - rounding_error;
    range->start = time_at_share(whole, from);
    range->end = reaches_end ? whole.end : time_at_share(whole, to) - 1;
    return NULL;
}

static struct error *parse_span(char *text, struct time_range *range)
{
    char *end = text;
    char *start = strsep(&end, ",");
    *range = (struct time_range){0, UINT64_MAX};
    TRY(parse_seconds(start, &range->start));
    TRY(parse_seconds(end ? end : "", &range->end));
    return range->start > range->end ? error_new(ERROR_BAD_VALUE, "it ends before it starts") : NULL;
}

static void find_edges(struct time_ranges *ranges)
{
    ranges->edges.count = 0;
    FOR_EACH (range, ranges) {
        vector_push(&ranges->edges, (struct range_edge){range->start, 1});
        if (range->end != UINT64_MAX)
            vector_push(&ranges->edges, (struct range_edge){range->end + 1, -1});
    }
    vector_sort_by(&ranges->edges, time);
    for (size_t i = 1; i < ranges->edges.count; i++)
        ranges->edges.items[i].open_ranges += ranges->edges.items[i - 1].open_ranges;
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
    find_edges(ranges);
    return parts.count ? NULL : error_new(ERROR_BAD_VALUE, "it is empty");
}

void time_ranges_deinit(struct time_ranges *ranges)
{
    vector_deinit(&ranges->edges);
    vector_deinit(ranges);
}

bool time_ranges_hold(const struct time_ranges *ranges, u64 time)
{
    size_t passed = vector_count_up_to(&ranges->edges, time, time);
    return passed ? ranges->edges.items[passed - 1].open_ranges > 0 : !ranges->count;
}

u64 time_ranges_overlap(const struct time_ranges *ranges, u64 start, u64 end)
{
    if (!ranges->count)
        return end - start;
    u64 overlap = 0;
    while (start < end) {
        u64 next = MIN(time_edge_after(&(struct time_edges){.ranges = ranges}, start), end);
        overlap += time_ranges_hold(ranges, start) ? next - start : 0;
        start = next;
    }
    return overlap;
}

u64 time_edge_after(const struct time_edges *edges, u64 time)
{
    u64 edge = UINT64_MAX;
    struct time_steps steps = edges->steps;
    if (steps.length) {
        u64 step_start = time < steps.start ? steps.start : time - (time - steps.start) % steps.length;
        edge = step_start + MIN(steps.length, UINT64_MAX - step_start);
    }
    const struct time_ranges *ranges = edges->ranges;
    if (!ranges)
        return edge;
    size_t passed = vector_count_up_to(&ranges->edges, time, time);
    return passed < ranges->edges.count ? MIN(edge, ranges->edges.items[passed].time) : edge;
}
