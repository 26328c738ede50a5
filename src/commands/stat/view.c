#include "commands/stat/view.h"

#include "base/io/destination.h"
#include "base/io/escape.h"
#include "commands/options/rare_sampling.h"
#include "host/permissions.h"

#include <errno.h>
#include <time.h>

static SETTER(set_aggregation, struct stat_view_settings)
{
    if (field->aggregation_option && field->aggregation != option->constant)
        return error_new(ERROR_CONFLICTING_OPTIONS, "it cannot go with --%s", field->aggregation_option);
    field->aggregation_option = option->name;
    field->aggregation = option->constant;
    return NULL;
}

static SETTER(set_cache_level, struct stat_view_settings)
{
    static const char *const levels[] = {"L1", "L2", "L3", "L4", NULL};
    unsigned index;
    if (value) {
        TRY(value_to_choice(value, levels, &index));
        field->cache_level = index + 1;
    }
    return set_aggregation(option, field, NULL);
}

#define AGGREGATION_OPTION(letter, name, aggregation, help)                               \
    OPTION_WITH_ALL(letter, name, NULL, struct stat_view_settings, help, set_aggregation, \
                    .constant = (aggregation))

/* In the order of enum stat_format. */
static const char *const format_names[] = {"text", "json", "markdown", NULL};

const struct option stat_view_options[] = {
    OPTION_HEADING("Rows"),
    AGGREGATION_OPTION('A', "no-aggr", AGGREGATE_BY_CPU, "Show each CPU"),
    AGGREGATION_OPTION(0, "per-core", AGGREGATE_BY_CORE, "Show each core"),
    AGGREGATION_OPTION(0, "per-die", AGGREGATE_BY_DIE, "Show each die"),
    AGGREGATION_OPTION(0, "per-socket", AGGREGATE_BY_SOCKET, "Show each socket"),
    AGGREGATION_OPTION(0, "per-thread", AGGREGATE_BY_THREAD,
                       "Show each thread that ran at the start, together with those that it starts; with -a, "
                       "every thread that counted anything"),
    AGGREGATION_OPTION(0, "aggr", AGGREGATE_ALL,
                       "Add everything up (default, unless a stat file says otherwise)"),
    OPTION(0, "no-merge", NULL, struct stat_view_settings, merges,
           "Show each numbered instance of an uncore PMU, and not their sum"),
    OPTION(0, "hybrid-merge", NULL, struct stat_view_settings, merges_kinds,
           "Show only the totals of a hybrid CPU's kinds of core; metrics stay apart"),

    OPTION_HEADING("Output"),
    OPTION_CHOICE(0, "format", "FORMAT", struct stat_view_settings, format, format_names,
                  "text, json or markdown"),
    OPTION('x', "field-separator", "SEPARATOR", struct stat_view_settings, separator,
           "Print perf's separated values"),
    OPTION('j', "json-output|json", NULL, struct stat_view_settings, json_lines, "Print perf's JSON lines"),
    OPTION(0, "csv", NULL, struct stat_view_settings, simpleperf_csv, "Print simpleperf's separated values"),
    OPTION(0, "metric-only", NULL, struct stat_view_settings, metrics_only,
           "Print the metrics without the counts"),
    OPTION(0, "no-scale", NULL, struct stat_view_settings, scales,
           "Print counts as they were read, even if their events were multiplexed (--scale is the default)"),
    OPTION(0, "summary", NULL, struct stat_view_settings, has_summary,
           "After the intervals, print the whole run"),
    OPTION(0, "no-csv-summary", NULL, struct stat_view_settings, names_summary,
           "With -x, do not start the summary's lines with the word summary"),
    OPTION(0, "interval-clear", NULL, struct stat_view_settings, clears_screen,
           "Clear the screen before each interval"),
    OPTION('B', "big-num", NULL, struct stat_view_settings, big_numbers,
           "Put commas between thousands (default; --no-big-num does not)"),
    OPTION_WITH('v', "verbose", NULL, struct stat_view_settings, verbosity,
                "Also print count, enabled, running and id for each thread and CPU; with -r, of the last run",
                option_count_uses),
    OPTION('q', "quiet", NULL, struct stat_view_settings, quiet, "Print no counts"),
    OPTION(0, "log-fd", "FD", struct stat_view_settings, log_fd,
           "Print to this descriptor instead of standard error"),
    OPTION_END,
};

const struct option stat_domain_options[] = {
    OPTION_HEADING("Rows by what CPUs share"),
    AGGREGATION_OPTION(0, "per-node", AGGREGATE_BY_NODE, "Show each NUMA node"),
    AGGREGATION_OPTION(0, "per-cluster", AGGREGATE_BY_CLUSTER, "Show each cluster of cores"),
    OPTION_WITH_ALL(0, "per-cache", "LEVEL", struct stat_view_settings,
                    "Show each cache of the last level, or of another as in --per-cache=L2", set_cache_level,
                    .constant = AGGREGATE_BY_CACHE, .claims = option_claims_no_word),
    OPTION_END,
};

const struct option stat_region_options[] = {
    OPTION_HEADING("Regions, which a program marks with libcohort"),
    AGGREGATION_OPTION(0, "per-region", AGGREGATE_BY_REGION,
                       "Show each region, and count nothing outside them"),
    OPTION_END,
};

const struct option stat_output_options[] = {
    OPTION('o', "output", "FILE", struct stat_view_settings, path,
           "Print to this file instead of standard error; - is standard output"),
    OPTION(0, "append", NULL, struct stat_view_settings, append, "Add to that file"),
    OPTION_END,
};

static struct error *choose_format(const struct stat_view_settings *settings, enum stat_format *format)
{
    const bool is_asked_for[] = {[STAT_JSON] = settings->format == STAT_JSON,
                                 [STAT_MARKDOWN] = settings->format == STAT_MARKDOWN,
                                 [STAT_SEPARATED] = settings->separator != NULL,
                                 [STAT_JSON_LINES] = settings->json_lines,
                                 [STAT_SIMPLEPERF] = settings->simpleperf_csv};
    *format = STAT_TEXT;
    for (enum stat_format each = 0; each < COUNT_OF(is_asked_for); each++) {
        if (!is_asked_for[each])
            continue;
        if (*format != STAT_TEXT)
            return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of -x, -j, --csv and --format");
        *format = each;
    }
    return NULL;
}

static struct error *choose_style(const struct stat_view_settings *settings, struct stat_style *style)
{
    *style = (struct stat_style){.format = settings->format,
                                 .separator = settings->separator,
                                 .metrics_only = settings->metrics_only,
                                 .shows_counters = settings->verbosity > 0,
                                 .shows_each_run = settings->shows_each_run,
                                 .merges_kinds = settings->merges_kinds,
                                 .clears_screen = settings->clears_screen,
                                 .says_summary = settings->has_summary && settings->names_summary,
                                 .is_ungrouped = !settings->big_numbers};
    TRY(choose_format(settings, &style->format));
    if (style->format != STAT_TEXT && (settings->shows_each_run || settings->clears_screen))
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s is only for text",
                         settings->shows_each_run ? "--table" : "--interval-clear");
    if (settings->clears_screen && settings->path)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--interval-clear is for a screen, so it cannot go with -o");
    if (settings->separator && !*settings->separator)
        return error_new(ERROR_BAD_VALUE, "-x needs a separator, such as -x,");
    if (settings->path && settings->log_fd != STDERR_FILENO)
        return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of -o and --log-fd");
    if (settings->append && !settings->path)
        return error_new(ERROR_NEEDS_OPTION, "--append needs -o FILE");
    if (settings->separator && text_equal(settings->separator, "\\t"))
        style->separator = "\t";
    return NULL;
}

static struct error *open_descriptor(struct output *output, int fd)
{
    if (fd == STDERR_FILENO) {
        output_init(output, fd, "standard error");
        return NULL;
    }
    output_init(output, fd, "to the --log-fd");
    /* Were it closed, a file of ours might take its number. */
    return descriptor_check_writable(fd, output->name);
}

static struct error *open_file(struct stat_view *view)
{
    const struct stat_view_settings *settings = view->settings;
    if (settings->append)
        return output_open(&view->output, settings->path, OUTPUT_APPEND);
    /* Intervals are to be read as they come. */
    return output_open(&view->output, settings->path,
                       view->setup->interval ? OUTPUT_TRUNCATE : OUTPUT_REPLACE);
}

struct error *stat_view_open(struct stat_view *view)
{
    const struct stat_view_settings *settings = view->settings;
    view->printer.output = &view->output;
    TRY(choose_style(settings, &view->printer.style));
    if (!settings->path)
        return open_descriptor(&view->output, (int)settings->log_fd);
    TRY(open_file(view));
    char date[32];
    enum stat_format format = view->printer.style.format;
    if ((format == STAT_TEXT || format == STAT_SEPARATED) && view->output.owns_fd &&
        ctime_r(&(time_t){time(NULL)}, date))
        output_format(&view->output, "# started on %s\n", date);
    return NULL;
}

void stat_view_deinit(struct stat_view *view)
{
    output_deinit(&view->output);
    reading_deinit(&view->previous);
}

/* Top-down by itself has a line for each interval and row, as in perf. Only the text of one whole run has
 * room for the counts too. A stat file tells its intervals and rows late, so this is settled before each
 * table. */
static void settle_topdown_style(struct stat_view *view)
{
    struct stat_style *style = &view->printer.style;
    bool is_one_run = !view->setup->interval && view->setup->aggregation == AGGREGATE_ALL;
    bool keeps_counts =
        style->format == STAT_JSON || (stat_format_is_for_people(style->format) && is_one_run);
    if (view->metrics->topdown.standing == TOPDOWN_ALONE && !keeps_counts)
        style->metrics_only = true;
}

struct error *stat_view_interval(struct stat_view *view, const struct reading *reading)
{
    SCOPED(reading) difference;
    reading_init_difference(&difference, reading, &view->previous, view->setup->events);
    reading_deinit(&view->previous);
    reading_init_difference(&view->previous, reading, &(struct reading){0}, view->setup->events);

    settle_topdown_style(view);
    SCOPED(count_table) table;
    count_table_init(&table, view->setup, view->metrics, &difference, 1);
    if (!view->settings->quiet)
        stat_print_interval(&view->printer, &table);
    return view->output.errnum ? output_finish(&view->output) : NULL;
}

/* Where the counts go to standard error for a program to read, notes must not get in its way. */
static void fold_in_notes(struct stat_view *view)
{
    struct notes *notes = view->notes;
    enum stat_format format = view->printer.style.format;
    if (format == STAT_TEXT || view->output.fd != STDERR_FILENO || view->settings->quiet)
        return;
    for (; notes->shown < notes->count; notes->shown++) {
        if (format == STAT_JSON || format == STAT_MARKDOWN)
            continue;
        output_text(&view->output, "# ");
        output_escaped(&view->output, notes->items[notes->shown].text);
        output_format(&view->output, " [%s]\n", note_code_name(notes->items[notes->shown].code));
    }
}

static bool has_note(const struct notes *notes, enum note_code code)
{
    FOR_EACH (note, notes)
        if (note->code == code)
            return true;
    return false;
}

/* Where the default events were narrowed to user space, one note has said why and what to do. Notes on each
 * event that this affects would bury it. */
static void explain_table(const struct stat_view *view, const struct count_table *table)
{
    SCOPED(notes) found = {0};
    count_table_explain(table, stat_format_is_for_people(view->printer.style.format), &found);
    if (!view->has_default_events || !has_note(view->notes, NOTE_USER_SPACE_ONLY)) {
        notes_add_all(view->notes, &found);
        return;
    }
    struct permissions permissions = permissions_read();
    SCOPED(diagnosis) narrowing = diagnose_reach(&permissions, REACH_KERNEL);
    FOR_EACH (note, &found) {
        bool repeats_cause = note->code == NOTE_NOT_PERMITTED && strstr(note->text, narrowing.cause);
        if (!repeats_cause && note->code != NOTE_CLOCK_IGNORES_MODIFIERS)
            notes_add(view->notes, note->code, "%s", note->text);
    }
}

struct error *stat_view_finish(struct stat_view *view, const struct reading *runs, size_t count)
{
    settle_topdown_style(view);
    /* A summary is printed as a run without intervals would be. */
    struct stat_setup setup = *view->setup;
    if (view->settings->has_summary)
        setup.interval = 0;
    SCOPED(count_table) table;
    count_table_init(&table, &setup, view->metrics, runs, count);
    explain_table(view, &table);
    if (view->settings->metrics_only && !table.whole.metrics.count)
        notes_add(view->notes, NOTE_NO_METRIC,
                  "These events make no built-in metric. Ask for one with --metric.");
    if (!view->settings->quiet)
        stat_print_whole(&view->printer, &table, view->notes);
    fold_in_notes(view);
    return output_finish(&view->output);
}
