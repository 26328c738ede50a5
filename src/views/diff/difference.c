#include "views/diff/difference.h"

#include "events/identity.h"
#include "symbols/demangle.h"
#include "views/diff/run_spread.h"
#include "views/table/build.h"

#include <math.h>

#define SLOWER_MACHINE 1.25

#define ALLOCATE(difference, type, count) \
    ((type *)arena_zeroed(&(difference)->storage, (count) * sizeof(type)))

/* What a row is matched by under one key. The caller frees it. */
static char *comparable_name(const struct table *table, const struct binary_aliases *aliases,
                             const struct row *row, size_t key)
{
    const struct dimension *dimension = table_dimension(table, key);
    if (dimension == dimension_of(DIMENSION_DSO))
        return text_copy(binary_alias(aliases, table_text(table, row, key)));
    if (dimension != dimension_of(DIMENSION_SYMBOL))
        return text_copy(table_text(table, row, key));
    char *title =
        function_title_with_alias(aliases, table->code, code_function(table->code, (u32)row->values[key]));
    title[name_stem_length(title)] = '\0';
    return title;
}

static size_t column_count(const struct difference *difference)
{
    return difference->events.count + difference->metrics.count;
}

static struct difference_row *row_with_names(struct difference *difference, const u32 *names, size_t count)
{
    u32 id = string_table_intern_bytes(&difference->keys, names, count * sizeof *names);
    if (id < difference->rows.count)
        return &difference->rows.items[id];
    struct difference_row row = {.names = (const void *)difference->keys.items[id].bytes, .id = id};
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct table *table = difference->tables[side];
        row.sides[side].weights = ALLOCATE(difference, struct weight, table->events.count);
        row.sides[side].evidence.events = ALLOCATE(difference, struct sampled, table->events.count);
        row.sides[side].metrics = ALLOCATE(difference, struct estimate, table->metrics.count);
        if (difference_has_spread(difference))
            row.sides[side].run_values =
                ALLOCATE(difference, double, column_count(difference) * difference->runs[side]->count);
    }
    row.events = ALLOCATE(difference, struct change, difference->events.count);
    row.metrics = ALLOCATE(difference, struct change, difference->metrics.count);
    return vector_push(&difference->rows, row);
}

static bool has_compared_samples(const struct difference *difference, enum side side, const struct row *row)
{
    FOR_EACH (pair, &difference->events)
        if (row->self[pair->places[side]].samples)
            return true;
    return false;
}

static void add_to_side(struct difference_side *sum, const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->events.count; i++) {
        weight_add(&sum->weights[i], row->self[i]);
        sampled_add(&sum->evidence.events[i], row->evidence->events[i]);
    }
    sum->evidence.intervals += row->evidence->intervals;
    sum->evidence.began_here += row->evidence->began_here;
}

static struct difference_row *matching_row(struct difference *difference, const struct table *table,
                                           const struct binary_aliases *aliases, const struct row *row)
{
    size_t key_count = table->settings->keys.count;
    u32 names[DIMENSION_LIMIT];
    for (size_t i = 0; i < key_count; i++) {
        AUTO_FREE char *name = comparable_name(table, aliases, row, i);
        names[i] = string_table_intern(&difference->texts, name);
    }
    return row_with_names(difference, names, key_count);
}

static void add_rows(struct difference *difference, enum side side, const struct binary_aliases *aliases)
{
    const struct table *table = difference->tables[side];
    FOR_EACH (row, &table->rows)
        if (has_compared_samples(difference, side, row))
            add_to_side(&matching_row(difference, table, aliases, row)->sides[side], table, row);
}

/* Evidence leaves out the samples that span a gap or were filtered out; they are taken to be equal among
 * themselves. */
static struct sampled with_squares(struct weight weight, struct sampled known)
{
    double other_samples = (double)(weight.samples - known.samples);
    double other_period = (double)weight.period - known.period;
    double other_squares = other_samples > 0 ? other_period * other_period / other_samples : 0;
    return (struct sampled){weight.samples, (double)weight.period, known.squares + other_squares};
}

static struct count count_of_member(const struct table *table, size_t member)
{
    const struct count *counts = profile_totals(table->profile);
    return counts ? counts[table->events.items[member]] : (struct count){0};
}

struct count difference_count(const struct difference *difference, enum side side, size_t event)
{
    return count_of_member(difference->tables[side], difference->events.items[event].places[side]);
}

double difference_scale(const struct difference *difference, enum side side, size_t event)
{
    return multiplexing_scale(difference_count(difference, side, event)) /
           (double)difference->runs[side]->count;
}

/* Without a row, the part is the whole. */
static struct part part_of(const struct difference *difference, const struct difference_row *row,
                           enum side side, size_t event)
{
    const struct table *table = difference->tables[side];
    u32 member = difference->events.items[event].places[side];
    struct sampled whole = with_squares(table->totals[member], table->whole.events[member]);
    struct sampled own = whole;
    if (row)
        own = with_squares(row->sides[side].weights[member], row->sides[side].evidence.events[member]);
    struct part sum = part_without_multiplexing((struct part){own, whole}, count_of_member(table, member));
    size_t runs = difference->runs[side]->count;
    return (struct part){sampled_mean(sum.own, runs), sampled_mean(sum.whole, runs)};
}

static struct part_pair pair_of(const struct difference *difference, const struct difference_row *row,
                                size_t event)
{
    return (struct part_pair){part_of(difference, row, SIDE_OLD, event),
                              part_of(difference, row, SIDE_NEW, event)};
}

static size_t fewest_runs(const struct run_list *old, const struct run_list *new)
{
    return MIN(old->count, new->count);
}

/* Returns what it has taken for noise. */
static struct tolerance judge_event(struct difference *difference, size_t event)
{
    AUTO_VECTOR(struct part_pair) pairs = {0};
    FOR_EACH (row, &difference->rows)
        vector_push(&pairs, pair_of(difference, row, event));
    size_t runs = fewest_runs(difference->runs[SIDE_OLD], difference->runs[SIDE_NEW]);
    struct tolerance tolerance = tolerance_for_means(difference_event(difference, event), pairs.items,
                                                     pairs.count, column_count(difference), runs);
    for (size_t i = 0; i < pairs.count; i++)
        difference->rows.items[i].events[event] =
            change_of_part(pairs.items[i], difference->is_absolute, tolerance);
    difference->totals[event] = change_of_part(pair_of(difference, NULL, event), true, tolerance);
    return tolerance;
}

/* A share that moved only because others did counts half. */
static double rank_of(const struct difference *difference, const struct difference_row *row)
{
    const struct change *change = &row->events[difference->sort_member];
    double step = change->after - change->before;
    if (difference->is_absolute)
        return fabs(step);
    struct part_pair pair = pair_of(difference, row, difference->sort_member);
    double own_step =
        100 * (pair.after.own.period - pair.before.own.period) / fmax(pair.before.whole.period, 1);
    bool explains_half = own_step * step >= step * step / 2;
    return explains_half ? fabs(step) : fabs(step) / 2;
}

/* Estimates the metrics of `table` for the mean of so many runs, from evidence that `source` gave. The events
 * of a metric were multiplexed together, which a ratio does not show, but a sum does. */
static void estimate_metrics(const struct table *table, const struct table *source, size_t runs,
                             struct difference_side *side)
{
    AUTO_FREE struct sampled *scaled = NEW_ARRAY(struct sampled, table->events.count);
    for (size_t i = 0; i < table->events.count; i++) {
        struct sampled seen = side->evidence.events[i];
        double scale = multiplexing_scale(count_of_member(source, i));
        struct sampled sum = {seen.samples, seen.period * scale, seen.squares * scale * scale};
        scaled[i] = sampled_mean(sum, runs);
    }
    struct row_evidence evidence = side->evidence;
    evidence.events = scaled;
    table_estimate(table, &evidence, side->metrics);
}

static double value_unless_withheld(const struct estimate *estimate)
{
    return estimate->withheld ? NAN : estimate->value;
}

/* Bridging can be wrong by more than the sampling error shows, so a change in such an estimate is not judged.
 */
static bool can_be_judged(const struct estimate *estimate)
{
    return !estimate->withheld && !estimate->is_bridged;
}

static struct change change_of_metric(const struct estimate *old, const struct estimate *new,
                                      struct tolerance tolerance)
{
    if (can_be_judged(old) && can_be_judged(new))
        return change_of_estimate(old, new, tolerance);
    return (struct change){.before = value_unless_withheld(old),
                           .after = value_unless_withheld(new),
                           .noise = NAN,
                           .deviation_before = NAN,
                           .deviation_after = NAN};
}

static void judge_metrics(const struct difference *difference, struct difference_row *row,
                          struct tolerance tolerance)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        estimate_metrics(difference->tables[side], difference->tables[side], difference->runs[side]->count,
                         &row->sides[side]);
    for (size_t i = 0; i < difference->metrics.count; i++) {
        const struct estimate *old = difference_estimate(difference, row, SIDE_OLD, i);
        const struct estimate *new = difference_estimate(difference, row, SIDE_NEW, i);
        row->metrics[i] = change_of_metric(old, new, tolerance);
    }
}

/* Several runs. A run's table has the same members as its side's. */

struct one_run {
    enum side side;
    size_t index;
    const struct table *table;
};

/* Where a side's run_values, or its run_totals, have the runs of an event or a metric. */
static size_t start_of_column(const struct difference *difference, enum side side, size_t column)
{
    return column * difference->runs[side]->count;
}

static void keep_counts(const struct difference *difference, struct one_run run, const struct weight *weights,
                        double *values)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        u32 member = difference->events.items[i].places[run.side];
        double scale = multiplexing_scale(count_of_member(run.table, member));
        values[start_of_column(difference, run.side, i) + run.index] = scale * (double)weights[member].period;
    }
}

static void keep_metrics(const struct difference *difference, struct one_run run, struct difference_side *sum,
                         double *values)
{
    estimate_metrics(difference->tables[run.side], run.table, 1, sum);
    for (size_t i = 0; i < difference->metrics.count; i++) {
        const struct estimate *estimate = &sum->metrics[difference->metrics.items[i].places[run.side]];
        size_t start = start_of_column(difference, run.side, difference->events.count + i);
        values[start + run.index] = value_unless_withheld(estimate);
    }
}

static void keep_run(struct difference *difference, struct one_run run, const struct binary_aliases *aliases)
{
    SCOPED(id_list) matches = {0};
    FOR_EACH (row, &run.table->rows) {
        bool is_compared = has_compared_samples(difference, run.side, row);
        vector_push(&matches, is_compared ? matching_row(difference, run.table, aliases, row)->id : NO_ID);
    }

    size_t members = run.table->events.count;
    AUTO_FREE struct weight *weights = NEW_ARRAY(struct weight, difference->rows.count * members);
    AUTO_FREE struct sampled *evidence = NEW_ARRAY(struct sampled, difference->rows.count * members);
    AUTO_FREE struct estimate *metrics =
        NEW_ARRAY(struct estimate, difference->tables[run.side]->metrics.count);
    AUTO_VECTOR(struct difference_side) sums = {0};
    for (size_t id = 0; id < difference->rows.count; id++)
        vector_push(&sums, (struct difference_side){.weights = weights + id * members,
                                                    .evidence.events = evidence + id * members,
                                                    .metrics = metrics});
    for (size_t i = 0; i < matches.count; i++)
        if (matches.items[i] != NO_ID)
            add_to_side(&sums.items[matches.items[i]], run.table, &run.table->rows.items[i]);

    keep_counts(difference, run, run.table->totals, difference->run_totals[run.side]);
    FOR_EACH (row, &difference->rows) {
        keep_counts(difference, run, sums.items[row->id].weights, row->sides[run.side].run_values);
        keep_metrics(difference, run, &sums.items[row->id], row->sides[run.side].run_values);
    }
}

static void keep_runs(struct difference *difference, enum side side, const struct binary_aliases *aliases)
{
    const struct table *merged = difference->tables[side];
    const struct run_list *runs = difference->runs[side];
    difference->run_totals[side] = ALLOCATE(difference, double, difference->events.count * runs->count);
    for (size_t i = 0; i < runs->count; i++) {
        SCOPED(table_list) tables;
        table_list_init(&tables, runs->items[i].profile, NULL, merged->settings);
        FOR_EACH (table, &tables)
            if (table->events.items[0] == merged->events.items[0])
                keep_run(difference, (struct one_run){side, i, table}, aliases);
    }
}

/* Without a row, they are the totals. */
static struct run_values values_of(const struct difference *difference, const struct difference_row *row,
                                   enum side side, size_t column)
{
    size_t start = start_of_column(difference, side, column);
    const double *totals = difference->run_totals[side];
    return (struct run_values){.count = difference->runs[side]->count,
                               .own = (row ? row->sides[side].run_values : totals) + start,
                               .whole = column < difference->events.count ? totals + start : NULL};
}

static struct run_values_pair runs_of(const struct difference *difference, const struct difference_row *row,
                                      size_t column)
{
    return (struct run_values_pair){values_of(difference, row, SIDE_OLD, column),
                                    values_of(difference, row, SIDE_NEW, column)};
}

static size_t count_clear(const struct change *changes, size_t count)
{
    size_t clear = 0;
    for (size_t i = 0; i < count; i++)
        if (changes[i].is_clear)
            clear++;
    return clear;
}

static size_t count_clear_in_rows(const struct difference *difference)
{
    size_t candidates = 0;
    FOR_EACH (row, &difference->rows) {
        candidates += count_clear(row->events, difference->events.count);
        candidates += count_clear(row->metrics, difference->metrics.count);
    }
    return candidates;
}

/* The mean period on the side that was sampled less often. */
static double coarser_period(const struct difference *difference, size_t event)
{
    double period = 1;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        struct weight total = difference->tables[side]->totals[difference->events.items[event].places[side]];
        if (total.samples)
            period = fmax(period, (double)total.period / (double)total.samples);
    }
    return period;
}

/* Totals have a bar of their own, which does not rise with the number of rows. */
static void judge_by_spread(struct difference *difference)
{
    size_t runs = difference->runs[SIDE_OLD]->count + difference->runs[SIDE_NEW]->count;
    struct spread_bar total_bar =
        spread_bar_for(runs, count_clear(difference->totals, difference->events.count));
    struct spread_bar bar = spread_bar_for(runs, count_clear_in_rows(difference));
    for (size_t i = 0; i < difference->events.count; i++) {
        struct run_terms of_total = {.is_absolute = true, .period = coarser_period(difference, i)};
        change_judge_part_runs(&difference->totals[i], runs_of(difference, NULL, i), of_total, total_bar);
        struct run_terms of_rows = {.is_absolute = difference->is_absolute,
                                    .follows_speed = event_follows_speed(difference_event(difference, i)),
                                    .period = of_total.period};
        FOR_EACH (row, &difference->rows)
            change_judge_part_runs(&row->events[i], runs_of(difference, row, i), of_rows, bar);
    }
    for (size_t i = 0; i < difference->metrics.count; i++)
        FOR_EACH (row, &difference->rows)
            change_judge_metric_runs(&row->metrics[i], runs_of(difference, row, difference->events.count + i),
                                     bar);
}

/* Clear changes come first. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct difference *difference = context;
    const struct difference_row *a = left;
    const struct difference_row *b = right;
    u32 member = difference->sort_member;
    if (a->events[member].is_clear != b->events[member].is_clear)
        return a->events[member].is_clear ? -1 : 1;
    int order = COMPARE(b->rank, a->rank);
    return order ? order : COMPARE(a->id, b->id);
}

/* Both tables have their metrics in the same order, and either may have one several times or not at all. */
static void pair_metrics(struct difference *difference)
{
    const struct binding_list *old = &difference->tables[SIDE_OLD]->metrics;
    const struct binding_list *new = &difference->tables[SIDE_NEW]->metrics;
    u32 first_unpaired = 0;
    for (u32 i = 0; i < new->count; i++) {
        u32 match = first_unpaired;
        while (match < old->count && old->items[match].metric != new->items[i].metric)
            match++;
        if (match < old->count) {
            vector_push(&difference->metrics, (struct pair){{match, i}});
            first_unpaired = match + 1;
        }
    }
}

/* Returns the widest tolerance of any event, which is the one for metrics. */
static struct tolerance judge_events(struct difference *difference)
{
    difference->totals = ALLOCATE(difference, struct change, difference->events.count);
    struct tolerance widest = {0};
    for (size_t i = 0; i < difference->events.count; i++) {
        struct tolerance own = judge_event(difference, i);
        widest.quantile = fmax(widest.quantile, own.quantile);
        widest.drift = fmax(widest.drift, own.drift);
    }
    return widest;
}

static void sort_rows(struct difference *difference)
{
    u32 member = difference->tables[SIDE_NEW]->settings->ordering.member;
    difference->sort_member = member < difference->events.count ? member : 0;
    FOR_EACH (row, &difference->rows)
        row->rank = rank_of(difference, row);
    vector_sort_with(&difference->rows, compare_rows, difference);
}

static void fill(struct difference *difference, const struct binary_aliases *aliases)
{
    pair_metrics(difference);
    add_rows(difference, SIDE_NEW, aliases);
    add_rows(difference, SIDE_OLD, aliases);
    if (difference_has_spread(difference)) {
        keep_runs(difference, SIDE_NEW, aliases);
        keep_runs(difference, SIDE_OLD, aliases);
    }
    struct tolerance tolerance = judge_events(difference);
    FOR_EACH (row, &difference->rows)
        judge_metrics(difference, row, tolerance);
    if (difference_has_spread(difference))
        judge_by_spread(difference);
    sort_rows(difference);
}

/* `paired` is a set of events, each by its side and its number in that profile. */
static bool is_paired(const struct id_map *paired, enum side side, const struct table *table, size_t member)
{
    return id_map_find(paired, side, table->events.items[member]) != NO_ID;
}

/* The first member of the old table that counts the same and is still free; or NO_ID. */
static u32 find_partner(const struct table *old, const struct event *event, const struct id_map *paired)
{
    for (u32 member = 0; member < old->events.count; member++)
        if (!is_paired(paired, SIDE_OLD, old, member) && events_count_alike(table_event(old, member), event))
            return member;
    return NO_ID;
}

/* Each event is paired once, in order. */
static void pair_events(struct difference *difference, struct id_map *paired)
{
    const struct table *old = difference->tables[SIDE_OLD];
    const struct table *new = difference->tables[SIDE_NEW];
    for (u32 member = 0; member < new->events.count; member++) {
        if (is_paired(paired, SIDE_NEW, new, member))
            continue;
        u32 partner = find_partner(old, table_event(new, member), paired);
        if (partner == NO_ID)
            continue;
        id_map_set(paired, SIDE_OLD, old->events.items[partner], 0);
        id_map_set(paired, SIDE_NEW, new->events.items[member], 0);
        vector_push(&difference->events, (struct pair){{partner, member}});
    }
}

static char *list_unpaired(const struct table_list *tables, const struct id_map *paired, enum side side)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (table, tables)
        for (size_t i = 0; i < table->events.count; i++)
            if (!is_paired(paired, side, table, i))
                text_list_add(&names, table_event(table, i)->name);
    return text_list_join(&names, ", ");
}

static void explain_scaling(const struct difference *difference, struct notes *notes)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            double scale = multiplexing_scale(difference_count(difference, side, i));
            if (scale > 1)
                notes_add(
                    notes, NOTE_COUNTS_SCALED,
                    "The %s counts of %s are multiplied by %.2f to correct for multiplexing, which also "
                    "widens their noise.",
                    side == SIDE_OLD ? "old" : "new", difference_event(difference, i)->name, scale);
        }
    }
}

static void explain_few_runs(const struct run_list *old, const struct run_list *new, struct notes *notes)
{
    if (old->count == 1 && new->count == 1)
        notes_add(notes, NOTE_MAY_MISLEAD,
                  "With one recording on each side, diff cannot measure the spread between runs, so a change "
                  "may be chance. "
                  "Give %d or more runs on each side with --old and --new.",
                  ENOUGH_RUNS);
    else if (fewest_runs(old, new) < ENOUGH_RUNS)
        notes_add(notes, NOTE_MAY_MISLEAD,
                  "With %zu old and %zu new runs, the spread between runs is poorly known. Give %d or more "
                  "on each side.",
                  old->count, new->count, ENOUGH_RUNS);
}

struct error *difference_list_init(struct difference_list *list, const struct compared_side sides[SIDE_COUNT],
                                   const struct binary_aliases *aliases, bool is_absolute,
                                   struct notes *notes)
{
    *list = (struct difference_list){0};
    SCOPED(id_map) paired = {0};
    FOR_EACH (new, sides[SIDE_NEW].tables) {
        FOR_EACH (old, sides[SIDE_OLD].tables) {
            struct difference difference = {.tables = {old, new},
                                            .runs = {sides[SIDE_OLD].runs, sides[SIDE_NEW].runs},
                                            .is_absolute = is_absolute};
            pair_events(&difference, &paired);
            if (difference.events.count)
                fill(vector_push(list, difference), aliases);
        }
    }
    list->only_old = list_unpaired(sides[SIDE_OLD].tables, &paired, SIDE_OLD);
    AUTO_FREE char *only_new = list_unpaired(sides[SIDE_NEW].tables, &paired, SIDE_NEW);
    if (!list->count)
        return error_hint(error_new(ERROR_NOTHING_IN_COMMON,
                                    "the recordings have no event in common: the old has %s, and the new %s",
                                    list->only_old, only_new),
                          "Record both with the same events. Where only one has :u, its user could not "
                          "measure the kernel: record the other with --all-user.");
    FOR_EACH (difference, list)
        explain_scaling(difference, notes);
    explain_few_runs(sides[SIDE_OLD].runs, sides[SIDE_NEW].runs, notes);
    if (*list->only_old)
        notes_add(notes, NOTE_EVENT_UNMATCHED, "Only the old recording has %s.", list->only_old);
    if (*only_new)
        notes_add(notes, NOTE_EVENT_UNMATCHED, "Only the new recording has %s.", only_new);
    return NULL;
}

void difference_list_deinit(struct difference_list *list)
{
    FOR_EACH (difference, list) {
        vector_deinit(&difference->events);
        vector_deinit(&difference->metrics);
        vector_deinit(&difference->rows);
        string_table_deinit(&difference->texts);
        string_table_deinit(&difference->keys);
        arena_deinit(&difference->storage);
    }
    free(list->only_old);
    vector_deinit(list);
}

static bool is_on_side(const struct difference *difference, const struct difference_row *row, enum side side)
{
    return weights_have_samples(row->sides[side].weights, difference->tables[side]->events.count);
}

const char *difference_row_presence(const struct difference *difference, const struct difference_row *row)
{
    if (!is_on_side(difference, row, SIDE_OLD))
        return "new";
    return is_on_side(difference, row, SIDE_NEW) ? NULL : "vanished";
}

/* Where the total has clearly fallen, a share grows by itself. The row must then have risen by more than the
 * total's noise. */
static bool grew_only_as_total_fell(const struct change *share, const struct change *total,
                                    struct part_pair pair)
{
    bool total_fell = total->is_clear && total->after < total->before;
    double rise = pair.after.own.period - pair.before.own.period;
    double noise = total->noise + share->noise / 100 * pair.after.whole.period;
    return total_fell && rise < noise;
}

static double period_of_others(struct part part)
{
    return part.whole.period - part.own.period;
}

static double percent_of_growth(double factor)
{
    return 100 * fmax(factor - 1, 0);
}

double difference_growth(const struct difference *difference, const struct difference_row *row, size_t event)
{
    const struct change *change = &row->events[event];
    if (!change->is_clear || change->after < change->before)
        return 0;
    struct part_pair pair = pair_of(difference, row, event);
    double own_factor = pair.after.own.period / pair.before.own.period;
    if (difference->is_absolute)
        return percent_of_growth(own_factor);
    if (change->is_relative || grew_only_as_total_fell(change, &difference->totals[event], pair))
        return 0;
    double others_factor = period_of_others(pair.after) / period_of_others(pair.before);
    return percent_of_growth(own_factor / fmax(others_factor, 1));
}

double difference_total_growth(const struct difference *difference, size_t event)
{
    const struct change *total = &difference->totals[event];
    if (!total->is_clear || total->before <= 0)
        return 0;
    double factor = total->after / total->before;
    if (!difference->is_absolute && event_follows_speed(difference_event(difference, event)))
        factor /= SLOWER_MACHINE;
    return percent_of_growth(factor);
}

bool difference_row_reaches(const struct difference *difference, const struct difference_row *row,
                            double percent)
{
    FOR_EACH (pair, &difference->events) {
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            u32 member = pair->places[side];
            if (table_percent(difference->tables[side], member, row->sides[side].weights[member]) >= percent)
                return true;
        }
    }
    return false;
}
