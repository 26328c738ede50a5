#include "render/comparison.h"

#include "base/io/escape.h"
#include "render/json.h"

#include <math.h>

struct scale {
    double divisor;
    const char *unit;
};

/* The same for all commands, so that their numbers can be compared at a glance. */
static struct scale scale_of(const struct quantity *quantity)
{
    static const struct scale times[] = {{1e9, " s"}, {1e6, " ms"}, {1e3, " us"}},
                              sizes[] = {{1 << 30, " GiB"}, {1 << 20, " MiB"}, {1 << 10, " KiB"}};
    const char *unit = quantity->unit ? quantity->unit : "";
    const struct scale *steps = text_equal(unit, "ns") ? times : text_equal(unit, "bytes") ? sizes : NULL;
    if (!steps)
        return quantity->is_share ? (struct scale){0.01, "%"} : (struct scale){1, ""};
    size_t step = 0;
    while (step < 2 && quantity->series[0].moments.mean < steps[step].divisor)
        step++;
    return steps[step];
}

static char *format_amount(const struct quantity *quantity, double value)
{
    struct scale scale = scale_of(quantity);
    double size = fabs(quantity->series[0].moments.mean) / scale.divisor;
    if (size != 0 && size < 0.01)
        return text_format("%.3g%s", value / scale.divisor, scale.unit);
    return text_format("%s%s",
                       group_decimals(value / scale.divisor, size >= 1000 ? 0
                                                             : size >= 10 ? 1
                                                                          : 3)
                           .text,
                       scale.unit);
}

static char *format_change(const struct comparison *comparison, const struct quantity *quantity,
                           size_t command)
{
    struct shift shift = comparison_shift(comparison, quantity, command);
    if (quantity->series[command].is_estimate)
        return text_copy("not judged: an estimate, as the event was rotated");
    if (!shift.is_clear)
        return text_copy(shift.is_known ? "no clear difference" : "");
    if (!isfinite(shift.percent.low))
        return text_format("%+.4g (%+.4g to %+.4g)", shift.difference.estimate, shift.difference.low,
                           shift.difference.high);
    return text_format("%+.1f%% (%+.1f%% to %+.1f%%)", shift.percent.estimate, shift.percent.low,
                       shift.percent.high);
}

enum { CELL_MEAN, CELL_DEVIATION, CELL_REMARK };

static void fill_cells(struct text_list *cells, const struct comparison *comparison,
                       const struct quantity *quantity, size_t command)
{
    const struct series *series = &quantity->series[command];
    vector_push(cells, series->withheld ? text_copy("-") : format_amount(quantity, series->moments.mean));
    vector_push(cells, series->withheld ? text_copy("-")
                                        : format_amount(quantity, moments_deviation(&series->moments)));
    vector_push(cells, series->withheld
                           ? text_format("%s%s", quantity->kind == QUANTITY_METRIC ? "withheld: " : "",
                                         series->withheld)
                           : format_change(comparison, quantity, command));
}

static u64 runs_of(const struct comparison *comparison, size_t command)
{
    return comparison->quantities.items[0].series[command].moments.count;
}

void comparison_write_text(const struct comparison *comparison, struct output *output)
{
    int width = 0;
    FOR_EACH (quantity, &comparison->quantities)
        width = MAX(width, (int)escaped_width(quantity->name));
    for (size_t command = 0; command < comparison->command_count; command++) {
        output_format(output, "%sCommand %zu (%llu runs): ", command ? "\n" : "", command + 1,
                      runs_of(comparison, command));
        output_escaped(output, comparison->commands[command]);
        output_format(output, "\n  %*s %16s %14s", width, "", "mean", "deviation");
        output_format(output, command ? "   change from command 1 (%g%% confidence)\n" : "\n",
                      100 * comparison->confidence);
        FOR_EACH (quantity, &comparison->quantities) {
            SCOPED(text_list) cells = {0};
            fill_cells(&cells, comparison, quantity, command);
            output_text(output, "  ");
            output_padded(output, quantity->name, -width);
            output_format(output, " %16s %14s%s", cells.items[CELL_MEAN], cells.items[CELL_DEVIATION],
                          *cells.items[CELL_REMARK] ? "   " : "");
            output_escaped(output, cells.items[CELL_REMARK]);
            output_char(output, '\n');
        }
    }
}

static void write_markdown_cell(struct output *output, const char *text)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    output_text(output, "| ");
    for (const char *next = output_peek(&safe); *next; next++) {
        if (strchr("\\`*_[]<>|&~$!", *next))
            output_char(output, '\\');
        output_char(output, *next);
    }
    output_char(output, ' ');
}

void comparison_write_markdown(const struct comparison *comparison, struct output *output)
{
    output_format(output,
                  "| quantity | command | mean | deviation | change (%g%% confidence) |\n| --- | --- | ---: "
                  "| ---: | --- |\n",
                  100 * comparison->confidence);
    FOR_EACH (quantity, &comparison->quantities) {
        for (size_t command = 0; command < comparison->command_count; command++) {
            SCOPED(text_list) cells = {0};
            fill_cells(&cells, comparison, quantity, command);
            write_markdown_cell(output, command ? "" : quantity->name);
            write_markdown_cell(output, comparison->commands[command]);
            FOR_EACH (cell, &cells)
                write_markdown_cell(output, *cell);
            output_text(output, "|\n");
        }
    }
}

static void write_json_series(struct json *json, const struct comparison *comparison,
                              const struct quantity *quantity, size_t command)
{
    static const char *const kinds[] = {"wall time", "peak memory", "event", "metric"};
    const struct series *series = &quantity->series[command];
    struct shift shift = comparison_shift(comparison, quantity, command);
    json_begin_object(json, NULL);
    json_text(json, "name", quantity->name);
    json_text(json, "kind", kinds[quantity->kind]);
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

void comparison_write_json(const struct comparison *comparison, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    json_double(&json, "confidence", comparison->confidence);
    json_begin_array(&json, "commands");
    for (size_t command = 0; command < comparison->command_count; command++) {
        json_begin_object(&json, NULL);
        json_text(&json, "command", comparison->commands[command]);
        json_u64(&json, "runs", runs_of(comparison, command));
        json_begin_array(&json, "quantities");
        FOR_EACH (quantity, &comparison->quantities)
            write_json_series(&json, comparison, quantity, command);
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
