/* Tables of counts in each of stat's formats. A printer borrows its output. */
#pragma once

#include "render/grid/grid.h"
#include "render/json.h"
#include "views/counts/count_table.h"

enum stat_format {
    STAT_TEXT,
    STAT_JSON, /* one document */
    STAT_MARKDOWN,
    STAT_SEPARATED,  /* perf's -x */
    STAT_JSON_LINES, /* perf's -j */
    STAT_SIMPLEPERF, /* its --csv */
};

static inline bool stat_format_is_for_people(enum stat_format format)
{
    return format == STAT_TEXT || format == STAT_MARKDOWN;
}

struct stat_style {
    enum stat_format format;
    const char *separator;
    bool metrics_only;
    bool shows_counters;
    bool shows_each_run;      /* by its elapsed time */
    bool merges_kinds;        /* of core, of whose counts only the total is then shown */
    bool clears_screen;       /* before each interval */
    bool says_summary;        /* in separated values, where an interval has its time */
    bool is_ungrouped;        /* no commas between thousands */
    const char *target_words; /* that end a command which is advised; NULL if they are not known */
};

struct stat_printer {
    struct stat_style style;
    struct output *output;
    bool has_begun;
    struct json json;
    struct grid grid; /* empty but while a table of Markdown is being made */
};

void stat_print_interval(struct stat_printer *printer, const struct count_table *table);

/* The whole run. Only the JSON document has it after intervals, and only that and Markdown take the notes. */
void stat_print_whole(struct stat_printer *printer, const struct count_table *table,
                      const struct notes *notes);
