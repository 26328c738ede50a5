/* A difference as a comment on a pull request: the verdict, then the clear changes, and the rest folded away.
 */
#include "render/grid/markdown.h"
#include "render/diff/layout.h"

/* Of each list. GitHub takes a comment of 65,536 characters, and a reviewer reads far less. */
enum { MOST_ITEMS = 30 };

static void write_remainder(size_t count, struct output *output)
{
    if (count > MOST_ITEMS)
        output_format(output, "And %zu more, which `--format text` shows.\n\n", count - MOST_ITEMS);
}

static void write_regressions(const struct difference_gate *gate, struct output *output)
{
    size_t count = gate->regressions.count;
    output_format(output, "### Failed: %zu regression%s above %g%%\n\n", count, plural(count), gate->limit);
    SCOPED(text_list) items = {0};
    for (size_t i = 0; i < count && i < MOST_ITEMS; i++) {
        /* The name is not to start the item, where it could be taken for the number of a list. */
        AUTO_FREE char *text = regression_text(&gate->regressions.items[i]);
        vector_push(&items, text_format("Regression: %s", text));
    }
    markdown_write_list(&items, output);
    write_remainder(count, output);
}

static void write_gate(const struct difference_gate *gate, bool is_absolute, struct output *output)
{
    if (gate->regressions.count) {
        write_regressions(gate, output);
        if (!is_absolute)
            output_text(
                output,
                "A row's growth is that of its count or that against the other rows, whichever is less.\n\n");
    } else if (gate->doubts) {
        output_text(output, "### Not judged\n\n");
        markdown_write_line("The gate cannot judge: ", gate->doubts, output);
        output_char(output, '\n');
    } else {
        output_format(output, "### Passed: no clear regression above %g%%\n\n", gate->limit);
    }
}

static void write_summary(const struct difference_report *report, struct output *output)
{
    SCOPED(difference_row_list) clear = {0};
    SCOPED(difference_row_list) others = {0};
    bool has_clear_total = false;
    FOR_EACH (difference, report->tables) {
        for (size_t i = 0; i < difference->events.count; i++)
            has_clear_total = has_clear_total || difference->totals[i].is_clear;
        difference_sort_out_rows(difference, report->percent_limit, &clear, &others);
    }
    if (clear.count)
        output_format(output, "### A clear change in %zu row%s%s\n\n", clear.count, plural(clear.count),
                      has_clear_total ? ", and in the total" : "");
    else
        output_format(output, "### %s\n\n",
                      has_clear_total ? "A clear change in the total" : "No clear change");
}

static void write_rows(const struct difference *difference, const struct difference_row_list *rows,
                       struct output *output)
{
    struct difference_row_list first = *rows;
    first.count = MIN(rows->count, MOST_ITEMS);
    SCOPED(grid) grid = {0};
    difference_fill_grid(&grid, difference, &first, LAYOUT_DOCUMENT);
    grid_write_markdown(&grid, output);
    output_char(output, '\n');
    write_remainder(rows->count, output);
}

static void write_table(const struct difference *difference, double percent_limit, struct output *output)
{
    SCOPED(text_list) legend = {0};
    difference_make_legend(difference, percent_limit, LAYOUT_DOCUMENT, &legend);
    output_char(output, '\n');
    markdown_write_list(&legend, output);

    SCOPED(difference_row_list) clear = {0};
    SCOPED(difference_row_list) others = {0};
    difference_sort_out_rows(difference, percent_limit, &clear, &others);
    if (clear.count)
        write_rows(difference, &clear, output);
    if (!others.count)
        return;
    output_format(output, "<details><summary>%zu row%s with no clear change</summary>\n\n", others.count,
                  plural(others.count));
    write_rows(difference, &others, output);
    output_text(output, "</details>\n");
}

void difference_write_markdown(const struct difference_report *report, struct output *output)
{
    if (report->gate)
        write_gate(report->gate, report->tables->items[0].is_absolute, output);
    else
        write_summary(report, output);
    AUTO_FREE char *title = difference_title(report);
    markdown_write_line("", title, output);
    FOR_EACH (difference, report->tables)
        write_table(difference, report->percent_limit, output);
    markdown_write_notes(report->notes, output);
}
