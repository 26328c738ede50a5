#include "render/grid/text.h"
#include "base/io/escape.h"
#include "render/calls/calls.h"
#include "render/duration.h"
#include "render/metric.h"

/* A pattern can match hundreds. The others get a row of the first table only. */
enum { MOST_IN_DETAIL = 5 };

static void add_amount(struct grid *grid, const struct call_setup *setup, size_t quantity, u64 amount)
{
    bool is_time = quantity == QUANTITY_TIME ||
                   event_is_clock(&setup->events.events.items[quantity - FIRST_EVENT_QUANTITY].attr);
    if (amount == UNKNOWN_AMOUNT)
        grid_add_cell(grid, TONE_QUIET, "-");
    else if (is_time)
        grid_add_cell(grid, TONE_PLAIN, "%s", duration_text(amount).text);
    else
        grid_add_cell(grid, TONE_PLAIN, "%s", group_digits(amount).text);
}

static void add_spread_columns(struct grid *grid)
{
    static const char *const headings[] = {"Total", "Min", "Median", "p99", "Max"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_column(grid, headings[i], GRID_NUMBERS);
}

static void add_spread(struct grid *grid, const struct call_setup *setup,
                       const struct function_calls *function, size_t quantity)
{
    const struct spread *spread = &function->spreads[quantity];
    const u64 amounts[] = {spread->total, spread->least, spread_quantile(spread, 0.5),
                           spread_quantile(spread, 0.99), spread->most};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        add_amount(grid, setup, quantity, spread->count ? amounts[i] : UNKNOWN_AMOUNT);
}

static void write_grid(struct grid *grid, struct output *output)
{
    output_char(output, '\n');
    grid_fit(grid);
    grid_write_text(grid, "", output);
}

static void write_overview(const struct call_summary *summary, struct output *output)
{
    const struct call_setup *setup = summary->setup;
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "Calls", GRID_NUMBERS);
    add_spread_columns(&grid);
    grid_add_column(&grid, "Function", GRID_TEXTS);
    FOR_EACH (function, &summary->functions) {
        const struct called_function *named = &setup->functions.items[function->function];
        if (!function->calls)
            continue;
        grid_add_cell(&grid, TONE_PLAIN, "%s", group_digits(function->calls).text);
        add_spread(&grid, setup, function, QUANTITY_TIME);
        grid_add_cell(&grid, TONE_PLAIN, "%s (%s)", named->name, named->binary_name);
    }
    if (grid.row_count)
        write_grid(&grid, output);
}

static void write_title(const struct call_setup *setup, const struct function_calls *function,
                        struct output *output)
{
    static const char *const words[CALL_OUTCOME_COUNT] = {[CALL_JUMPED_AWAY] = "measured up to a tail call",
                                                          [CALL_NEVER_RETURNED] = "never returned",
                                                          [CALL_STILL_RUNNING] = "still running",
                                                          [CALL_END_LOST] = "whose return was lost",
                                                          [CALL_END_UNSEEN] = "not timed"};
    const struct called_function *named = &setup->functions.items[function->function];
    output_char(output, '\n');
    output_escaped(output, named->name);
    output_text(output, " in ");
    output_escaped(output, named->binary_name);
    output_format(output, ": %s call%s", group_digits(function->calls).text, plural(function->calls));
    for (enum call_outcome outcome = 0; outcome < CALL_OUTCOME_COUNT; outcome++)
        if (words[outcome] && function->outcomes[outcome])
            output_format(output, ", %s %s", group_digits(function->outcomes[outcome]).text, words[outcome]);
    output_char(output, '\n');
}

static void write_spreads(const struct call_setup *setup, const struct function_calls *function,
                          struct output *output)
{
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "", GRID_TEXTS);
    add_spread_columns(&grid);
    for (size_t i = 0; i < call_quantity_count(setup); i++) {
        grid_add_cell(&grid, TONE_PLAIN, "%s",
                      i == QUANTITY_TIME ? "duration"
                                         : setup->events.events.items[i - FIRST_EVENT_QUANTITY].name);
        add_spread(&grid, setup, function, i);
    }
    write_grid(&grid, output);
}

static void write_metrics(const struct function_calls *function, struct output *output)
{
    const char *opening = "\n";
    FOR_EACH (binding, &function->bindings) {
        const struct metric *metric = binding->metric;
        if (binding->withheld && !metric->is_requested)
            continue;
        output_format(output, "%s  ", opening);
        opening = "";
        output_escaped(output, metric->name);
        output_text(output, binding->withheld ? " withheld: " : " ");
        if (binding->withheld)
            output_escaped(output, binding->withheld);
        else
            estimate_write(output, metric, &(struct estimate){.value = binding->value});
        output_char(output, '\n');
    }
}

static void write_histogram(const struct spread *durations, struct output *output)
{
    enum { LONGEST_BAR = 40 };
    u64 counts[SPREAD_DOUBLINGS];
    spread_count_by_doubling(durations, counts);
    u64 largest = 1;
    for (size_t i = 0; i < SPREAD_DOUBLINGS; i++)
        largest = MAX(largest, counts[i]);
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "From", GRID_NUMBERS);
    grid_add_column(&grid, "Calls", GRID_NUMBERS);
    grid_add_column(&grid, "", GRID_TEXTS)->is_optional = true;
    for (size_t i = spread_doubling_of(durations->least); i <= spread_doubling_of(durations->most); i++) {
        bool is_within_gap = i && !counts[i] && !counts[i - 1];
        if (is_within_gap)
            continue;
        char bar[LONGEST_BAR + 1] = {0};
        memset(bar, '#',
               (size_t)((double)counts[i] / (double)largest * (LONGEST_BAR - 1)) + (counts[i] ? 1 : 0));
        grid_add_cell(&grid, TONE_PLAIN, "%s", duration_text(i ? BIT(i - 1) : 0).text);
        grid_add_cell(&grid, TONE_PLAIN, "%s", group_digits(counts[i]).text);
        grid_add_cell(&grid, TONE_QUIET, "%s", bar);
    }
    write_grid(&grid, output);
}

static void write_slowest(const struct call_summary *summary, const struct function_calls *function,
                          struct output *output)
{
    const struct call_setup *setup = summary->setup;
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "Slowest", GRID_NUMBERS);
    FOR_EACH (event, &setup->events.events)
        grid_add_column(&grid, event->name, GRID_NUMBERS);
    grid_add_column(&grid, "Began at", GRID_NUMBERS);
    grid_add_column(&grid, "Thread", GRID_TEXTS);
    grid_add_column(&grid, "Caller", GRID_TEXTS);
    FOR_EACH (slow, &function->slowest) {
        for (size_t i = 0; i < call_quantity_count(setup); i++)
            add_amount(&grid, setup, i, slow->amounts[i]);
        grid_add_cell(&grid, TONE_PLAIN, "%.6f s",
                      (double)(slow->start - summary->first_time) / NS_PER_SECOND);
        grid_add_cell(&grid, TONE_PLAIN, "%s %u", slow->thread_name, slow->tid);
        grid_add_cell(&grid, TONE_PLAIN, "%s%s%s", slow->caller_name, slow->caller_line ? " " : "",
                      slow->caller_line ? slow->caller_line : "");
    }
    write_grid(&grid, output);
}

static void write_details(const struct call_summary *summary, const struct function_calls *function,
                          struct output *output)
{
    write_title(summary->setup, function, output);
    if (!function->spreads[QUANTITY_TIME].count)
        return;
    write_spreads(summary->setup, function, output);
    write_metrics(function, output);
    write_histogram(&function->spreads[QUANTITY_TIME], output);
    if (function->slowest.count)
        write_slowest(summary, function, output);
}

static void write_cost(const struct call_setup *setup, struct output *output)
{
    output_text(output, "\nMeasured with ");
    output_escaped(output, setup->means);
    output_format(output, ". The cost of each probe, %s", duration_text(setup->least_cost).text);
    if (setup->most_cost > setup->least_cost)
        output_format(output, " to %s", duration_text(setup->most_cost).text);
    output_text(output, ", has been subtracted.\n");
}

void calls_write_text(const struct call_summary *summary, struct output *output)
{
    size_t called = 0;
    FOR_EACH (function, &summary->functions)
        if (function->calls)
            called++;
    if (called > 1)
        write_overview(summary, output);
    bool names_uncalled = summary->functions.count <= MOST_IN_DETAIL;
    for (size_t i = 0; i < MIN(names_uncalled ? summary->functions.count : called, MOST_IN_DETAIL); i++)
        write_details(summary, &summary->functions.items[i], output);
    if (called > MOST_IN_DETAIL)
        output_format(output,
                      "\nDetails are shown for the first %d functions; --format json has them for all.\n",
                      MOST_IN_DETAIL);
    if (!names_uncalled && called < summary->functions.count)
        output_format(output, "\n%zu of the %zu functions were never called.\n",
                      summary->functions.count - called, summary->functions.count);
    write_cost(summary->setup, output);
}
