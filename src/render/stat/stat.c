#include "render/stat/stat.h"

#include "render/grid/markdown.h"
#include "render/stat/line.h"

static void write_table(struct stat_printer *printer, const struct count_table *table)
{
    static void (*const writers[])(struct stat_printer *, const struct count_table *) = {
        [STAT_TEXT] = stat_write_text,
        [STAT_JSON] = stat_write_json_interval,
        [STAT_MARKDOWN] = stat_write_markdown,
        [STAT_SEPARATED] = stat_write_separated,
        [STAT_JSON_LINES] = stat_write_json_lines,
        [STAT_SIMPLEPERF] = stat_write_simpleperf,
    };
    bool takes_comments = printer->style.format != STAT_JSON && printer->style.format != STAT_MARKDOWN;
    if (printer->style.shows_counters && takes_comments)
        stat_write_counters(printer->output, table);
    writers[printer->style.format](printer, table);
    printer->has_begun = true;
}

void stat_print_interval(struct stat_printer *printer, const struct count_table *table)
{
    if (printer->style.clears_screen) {
        output_text(printer->output, "\033[H\033[2J");
        printer->has_begun = false;
    }
    write_table(printer, table);
    output_flush(printer->output);
}

void stat_print_whole(struct stat_printer *printer, const struct count_table *table,
                      const struct notes *notes)
{
    if (printer->style.format == STAT_JSON)
        stat_write_json_whole(printer, table, notes);
    else if (!table->setup->interval)
        write_table(printer, table);
    if (printer->style.format == STAT_MARKDOWN)
        markdown_write_notes(notes, printer->output);
}
