#include "render/grid/separated.h"

#include "base/io/escape.h"
#include "render/csv.h"

static void write_without_separators(const char *text, const char *separator, struct output *output)
{
    char replacement = *separator == '.' ? '_' : '.';
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    AUTO_FREE char *field = output_take(&safe);
    for (char *found = strstr(field, separator); found; found = strstr(found + 1, separator))
        *found = replacement;
    output_text(output, field + strspn(field, " "));
}

static void write_cell(const char *text, enum grid_content content, struct separation separation,
                       struct output *output)
{
    if (separation.rule == SEPARATE_AS_PERF)
        write_without_separators(text, separation.separator, output);
    else if (content == GRID_TEXTS)
        csv_text(output, text, separation.separator);
    else
        output_text(output, text);
}

void grid_write_separated_headings(const struct grid *grid, struct separation separation,
                                   struct output *output)
{
    const char *before = "";
    FOR_EACH (column, &grid->columns) {
        for (size_t part = 0; part < column->parts; part++) {
            output_text(output, before);
            if (separation.rule == SEPARATE_AS_CSV)
                csv_text(output, column->heading, separation.separator);
            else
                output_escaped(output, column->heading);
            before = separation.separator;
        }
    }
    output_char(output, '\n');
}

void grid_write_separated_row(struct grid *grid, size_t row, struct separation separation,
                              struct output *output)
{
    const char *before = "";
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        for (size_t part = 0; part < column->parts; part++) {
            struct grid_cell cell = grid_cell_at(grid, (struct grid_place){row, i, part});
            output_text(output, before);
            write_cell(cell.text, column->content, separation, output);
            before = separation.separator;
        }
    }
    output_char(output, '\n');
}
