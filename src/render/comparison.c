#include "render/comparison.h"

#include "base/io/escape.h"
#include "render/grid/markdown.h"
#include "render/grid/text.h"
#include "render/json.h"

#include <math.h>

struct scale {
    double divisor;
    const char *unit;
};

enum { SCALE_STEPS = 3 };

/* The largest step that the value reaches, or else the smallest. */
static struct scale step_for(const struct scale steps[SCALE_STEPS], double value)
{
    size_t step = 0;
    while (step + 1 < SCALE_STEPS && value < steps[step].divisor)
        step++;
    return steps[step];
}

/* What chooses the unit and the decimals. It is the same for a command and its reference, so that their
 * numbers can be compared at a glance. */
static double typical_value(const struct comparison *comparison, const struct quantity *quantity,
                            size_t command)
{
    const struct series *reference = &quantity->series[comparison_reference(comparison, command)];
    return reference->moments.count ? reference->moments.mean : quantity->series[command].moments.mean;
}

static struct scale scale_of(const struct quantity *quantity, double typical)
{
    static const struct scale times[SCALE_STEPS] = {{1e9, " s"}, {1e6, " ms"}, {1e3, " us"}};
    static const struct scale sizes[SCALE_STEPS] = {{1 << 30, " GiB"}, {1 << 20, " MiB"}, {1 << 10, " KiB"}};
    const char *unit = quantity->unit ? quantity->unit : "";

    if (text_equal(unit, "ns"))
        return step_for(times, typical);
    if (text_equal(unit, "bytes"))
        return step_for(sizes, typical);
    return quantity->is_share ? (struct scale){0.01, "%"} : (struct scale){1, ""};
}

static int decimals_for(double size)
{
    if (size >= 1000)
        return 0;
    return size >= 10 ? 1 : 3;
}

static void add_amount(struct grid *grid, const struct quantity *quantity, double value, double typical)
{
    struct scale scale = scale_of(quantity, typical);
    double scaled = value / scale.divisor;
    double size = fabs(typical) / scale.divisor;
    if (size != 0 && size < 0.01)
        grid_add_cell(grid, TONE_PLAIN, "%.3g%s", scaled, scale.unit);
    else
        grid_add_cell(grid, TONE_PLAIN, "%s%s", group_decimals(scaled, decimals_for(size)).text, scale.unit);
}

static char *format_change(const struct comparison *comparison, const struct quantity *quantity,
                           size_t command)
{
    struct shift shift = comparison_shift(comparison, quantity, command);
    const char *cause =
        quantity->kind == QUANTITY_METRIC ? "its groups were bridged" : "the event was multiplexed";
    if (quantity->series[command].is_estimate)
        return text_format("not judged: an estimate, as %s", cause);
    if (!shift.is_clear)
        return text_copy(shift.is_known ? "no clear difference" : "");
    return shift_text(shift);
}

/* The mean, the deviation, and the change or why there is none. */
static void add_series_cells(struct grid *grid, const struct comparison *comparison,
                             const struct quantity *quantity, size_t command)
{
    const struct series *series = &quantity->series[command];
    if (series->withheld || !series->runs.count) {
        const char *prefix = quantity->kind == QUANTITY_METRIC && series->withheld ? "withheld: " : "";
        grid_add_cell(grid, TONE_QUIET, "-");
        grid_add_cell(grid, TONE_QUIET, "-");
        grid_add_cell(grid, TONE_QUIET, "%s%s", prefix, series->withheld ? series->withheld : "not run");
        return;
    }
    AUTO_FREE char *change = format_change(comparison, quantity, command);
    double typical = typical_value(comparison, quantity, command);
    add_amount(grid, quantity, series->moments.mean, typical);
    add_amount(grid, quantity, moments_deviation(&series->moments), typical);
    grid_add_cell(grid, TONE_PLAIN, "%s", change);
}

/* Its width is fixed, so that the grids of all commands line up. */
static void add_amount_column(struct grid *grid, const char *heading, size_t width)
{
    struct grid_column *column = grid_add_column(grid, heading, GRID_NUMBERS);
    column->width = width;
    column->gap = 1;
}

static void add_change_column(struct grid *grid, const struct comparison *comparison, size_t command)
{
    size_t reference = comparison_reference(comparison, command);
    AUTO_FREE char *heading =
        text_format("change from command %zu (%g%% confidence)", reference + 1, 100 * comparison->confidence);
    struct grid_column *column = grid_add_column(grid, command != reference ? heading : "", GRID_TEXTS);
    column->gap = 3;
    column->is_optional = true;
}

static void write_command(const struct comparison *comparison, size_t command, struct output *output)
{
    enum { NAME_COLUMN = 0, MEAN_WIDTH = 16, DEVIATION_WIDTH = 14 };
    output_format(output, "Command %zu (%zu runs%s): ", command + 1, comparison_runs(comparison, command),
                  comparison->commands.items[command].is_stored ? ", from the baseline" : "");
    output_escaped(output, comparison->commands.items[command].text);
    output_char(output, '\n');

    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "", GRID_TEXTS);
    add_amount_column(&grid, "mean", MEAN_WIDTH);
    add_amount_column(&grid, "deviation", DEVIATION_WIDTH);
    add_change_column(&grid, comparison, command);
    FOR_EACH (quantity, &comparison->quantities) {
        grid_add_cell(&grid, TONE_PLAIN, "%s", quantity->name);
        add_series_cells(&grid, comparison, quantity, command);
    }
    grid_fit_column(&grid, NAME_COLUMN, grid.row_count);
    grid_write_text(&grid, "", output);
}

static void write_functions(const struct comparison_report *report, struct output *output)
{
    if (report->functions)
        output_format(output, "\n%s", report->functions);
}

void comparison_write_text(const struct comparison_report *report, struct output *output)
{
    const struct comparison *comparison = report->comparison;
    for (size_t command = 0; command < comparison->commands.count; command++) {
        if (command > 0)
            output_char(output, '\n');
        write_command(comparison, command, output);
    }
    write_functions(report, output);
}

static const char *const outcome_names[] = {
    [GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_CANNOT_JUDGE] = "cannot judge"};

static void write_markdown_verdict(const struct gate_verdict *verdict, struct output *output)
{
    enum gate_outcome outcome = gate_verdict_outcome(verdict);
    output_format(output, "\n**Gate at %g%%: %s**\n", verdict->limit, outcome_names[outcome]);
    if (outcome == GATE_PASSED)
        return;
    output_char(output, '\n');
    markdown_write_list(outcome == GATE_FAILED ? &verdict->regressions : &verdict->obstacles, output);
}

void comparison_write_markdown(const struct comparison_report *report, struct output *output)
{
    const struct comparison *comparison = report->comparison;
    AUTO_FREE char *change_heading = text_format("change (%g%% confidence)", 100 * comparison->confidence);
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "quantity", GRID_TEXTS);
    grid_add_column(&grid, "command", GRID_TEXTS);
    grid_add_column(&grid, "mean", GRID_NUMBERS);
    grid_add_column(&grid, "deviation", GRID_NUMBERS);
    grid_add_column(&grid, change_heading, GRID_TEXTS);
    FOR_EACH (quantity, &comparison->quantities) {
        for (size_t command = 0; command < comparison->commands.count; command++) {
            grid_add_cell(&grid, TONE_PLAIN, "%s", command == 0 ? quantity->name : "");
            const struct compared_command *compared = &comparison->commands.items[command];
            grid_add_cell(&grid, TONE_PLAIN, "%s%s", compared->text,
                          compared->is_stored ? " (baseline)" : "");
            add_series_cells(&grid, comparison, quantity, command);
        }
    }
    grid_write_markdown(&grid, output);
    if (report->verdict)
        write_markdown_verdict(report->verdict, output);
    write_functions(report, output);
    markdown_write_notes(report->notes, output);
}

static void write_json_series(struct json *json, const struct comparison *comparison,
                              const struct quantity *quantity, size_t command)
{

    const struct series *series = &quantity->series[command];
    struct shift shift = comparison_shift(comparison, quantity, command);
    json_begin_object(json, NULL);
    json_text(json, "name", quantity->name);
    json_text(json, "kind", quantity_kind_names[quantity->kind]);
    json_text(json, "unit", quantity->unit);
    json_double(json, "mean", series->withheld ? NAN : series->moments.mean);
    json_double(json, "deviation", series->withheld ? NAN : moments_deviation(&series->moments));
    json_text(json, "withheld", series->withheld);
    json_bool(json, "estimate", series->is_estimate);
    if (shift.is_known) {
        json_begin_object(json, "change");
        json_bool(json, "clear", shift.is_clear);
        json_double(json, "difference", shift.difference.estimate);
        json_double(json, "percent", shift.percent.estimate);
        json_double(json, "percent_low", shift.percent.low);
        json_double(json, "percent_high", shift.percent.high);
        json_end_object(json);
    } else {
        json_null(json, "change");
    }
    json_end_object(json);
}

static void write_json_verdict(struct json *json, const struct gate_verdict *verdict)
{
    json_begin_object(json, "gate");
    json_double(json, "limit", verdict->limit);
    json_text(json, "outcome", outcome_names[gate_verdict_outcome(verdict)]);
    json_texts(json, "judged", &verdict->judged);
    json_texts(json, "regressions", &verdict->regressions);
    json_texts(json, "undecided", &verdict->undecided);
    json_texts(json, "obstacles", &verdict->obstacles);
    json_end_object(json);
}

void comparison_write_json(const struct comparison_report *report, struct output *output)
{
    const struct comparison *comparison = report->comparison;
    struct json json = json_begin_document(output, 4);
    json_double(&json, "confidence", comparison->confidence);
    json_begin_array(&json, "commands");
    for (size_t command = 0; command < comparison->commands.count; command++) {
        json_begin_object(&json, NULL);
        json_text(&json, "command", comparison->commands.items[command].text);
        json_u64(&json, "runs", comparison_runs(comparison, command));
        json_bool(&json, "baseline", comparison->commands.items[command].is_stored);
        size_t reference = comparison_reference(comparison, command);
        json_id(&json, "reference", reference == command ? NO_ID : (u32)reference);
        json_begin_array(&json, "quantities");
        FOR_EACH (quantity, &comparison->quantities)
            write_json_series(&json, comparison, quantity, command);
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (report->verdict)
        write_json_verdict(&json, report->verdict);
    if (report->functions)
        json_repeated(&json, "functions", report->functions, 1);
    json_notes(&json, report->notes);
    json_end_object(&json);
}
