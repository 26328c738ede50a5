/* One event of one row, worked out once for all of stat's formats, and the writers of those formats. */
#pragma once

#include "render/stat/stat.h"

/* Something said beside a count: a metric, or the event's own rate. */
struct remark {
    const struct binding *binding; /* NULL for a rate */
    const char *label;
    double value; /* as people see it, so a share is a percentage */
    int decimals;
    bool is_share;
};

struct stat_line {
    const struct count_table *table;
    const struct count_row *row;
    const struct event *event; /* NULL on a line that only has metrics whose events are missing */
    char *name;
    bool is_total;      /* over the kinds of core */
    const char *status; /* "<not counted>" and the like, or NULL if there is a value */
    double value;       /* in the event's unit */
    int decimals;
    struct count count;
    double spread; /* in percent */
    VECTOR(struct remark) remarks;
};

/* What names the group of a line's event; empty for an event that stands alone. */
ALLOCATES char *stat_line_group(const struct stat_line *line);

/* Rounded down to two decimals, so that an event which was multiplexed never shows 100%. */
double stat_line_percent_running(const struct stat_line *line);

struct remark remark_of(const struct binding *binding);

static inline bool remark_is_withheld(const struct remark *remark)
{
    return remark->binding && remark->binding->withheld;
}

static inline bool remark_is_estimate(const struct remark *remark)
{
    return remark->binding && binding_is_estimate(remark->binding);
}

/* A fixed number of decimals may not do for a user's metric, or for a vendor's that is no share. */
static inline bool remark_has_any_size(const struct remark *remark)
{
    if (!remark->binding)
        return false;
    const struct metric *metric = remark->binding->metric;
    return !metric->definition || (metric_is_of_vendor(metric) && !remark->is_share);
}

/* What stands over its column where there are no counts, which would tell its kind of core. */
ALLOCATES char *metric_heading(const struct metric *metric);

typedef void stat_line_writer(struct stat_printer *printer, const struct stat_line *line);

/* Calls `write` for every line of the table, row by row or event by event. */
void stat_visit_lines(struct stat_printer *printer, const struct count_table *table, bool by_event,
                      stat_line_writer *write);

/* The rows to show: the table's, or the whole alone. */
struct count_rows {
    const struct count_row *items;
    size_t count;
};

struct count_rows stat_rows(const struct count_table *table);

/* Whether a row has other metrics than the one that was written before it, as on another kind of core. */
bool stat_row_changes_columns(const struct stat_printer *printer, const struct count_rows *rows,
                              const struct count_row *row);

/* The number of CPUs that perf shows after the label of a core, die or socket; or 0. */
static inline size_t stat_row_cpus(const struct count_row *row)
{
    return row->cpus.count;
}

/* What --verbose adds, as lines that start with #. */
void stat_write_counters(struct output *output, const struct count_table *table);

void stat_write_text(struct stat_printer *printer, const struct count_table *table);
void stat_write_markdown(struct stat_printer *printer, const struct count_table *table);
void stat_write_separated(struct stat_printer *printer, const struct count_table *table);
void stat_write_json_lines(struct stat_printer *printer, const struct count_table *table);
void stat_write_simpleperf(struct stat_printer *printer, const struct count_table *table);
void stat_write_json_interval(struct stat_printer *printer, const struct count_table *table);
void stat_write_json_whole(struct stat_printer *printer, const struct count_table *table,
                           const struct notes *notes);
