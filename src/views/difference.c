#include "views/difference.h"

#include "symbols/demangle.h"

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

static struct difference_row *row_with_names(struct difference *difference, const u32 *names, size_t count)
{
    u32 id = string_table_intern_bytes(&difference->keys, names, count * sizeof *names);
    if (id < difference->rows.count)
        return &difference->rows.items[id];
    struct difference_row *row = vector_push(
        &difference->rows,
        (struct difference_row){.names = (const void *)difference->keys.items[id].bytes, .id = id});
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct table *table = difference->tables[side];
        row->sides[side] =
            (struct difference_side){ALLOCATE(difference, struct weight, table->events.count),
                                     {.events = ALLOCATE(difference, struct sampled, table->events.count)},
                                     ALLOCATE(difference, struct estimate, table->metrics.count)};
    }
    row->events = ALLOCATE(difference, struct change, difference->events.count);
    row->metrics = ALLOCATE(difference, struct change, difference->metrics.count);
    return row;
}

static void add_rows(struct difference *difference, enum side side, const struct binary_aliases *aliases)
{
    const struct table *table = difference->tables[side];
    size_t key_count = table->settings->keys.count;
    FOR_EACH (row, &table->rows) {
        bool is_compared = false;
        FOR_EACH (pair, &difference->events)
            is_compared |= row->self[pair->places[side]].samples > 0;
        if (!is_compared)
            continue;
        u32 names[DIMENSION_LIMIT];
        for (size_t i = 0; i < key_count; i++) {
            AUTO_FREE char *name = comparable_name(table, aliases, row, i);
            names[i] = string_table_intern(&difference->texts, name);
        }
        struct difference_side *sum = &row_with_names(difference, names, key_count)->sides[side];
        for (size_t i = 0; i < table->events.count; i++) {
            weight_add(&sum->weights[i], row->self[i]);
            sampled_add(&sum->evidence.events[i], row->evidence->events[i]);
        }
        sum->evidence.intervals += row->evidence->intervals;
        sum->evidence.began_here += row->evidence->began_here;
    }
}

/* Evidence leaves out the samples that span a gap or were filtered out; they are taken to be equal among
 * themselves. */
static struct sampled with_squares(struct weight weight, struct sampled known)
{
    double others = (double)(weight.samples - known.samples), period = (double)weight.period - known.period;
    return (struct sampled){weight.samples, (double)weight.period,
                            known.squares + (others > 0 ? period * period / others : 0)};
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

/* Without a row, the part is the whole. */
static struct part part_of(const struct difference *difference, const struct difference_row *row,
                           enum side side, size_t event)
{
    const struct table *table = difference->tables[side];
    u32 member = difference->events.items[event].places[side];
    struct sampled whole = with_squares(table->totals[member], table->whole.events[member]);
    struct sampled own =
        row ? with_squares(row->sides[side].weights[member], row->sides[side].evidence.events[member])
            : whole;
    return part_without_rotation((struct part){own, whole}, count_of_member(table, member));
}

static struct part_pair pair_of(const struct difference *difference, const struct difference_row *row,
                                size_t event)
{
    return (struct part_pair){part_of(difference, row, SIDE_OLD, event),
                              part_of(difference, row, SIDE_NEW, event)};
}

/* Returns what it has taken for noise. */
static struct tolerance judge_event(struct difference *difference, size_t event)
{
    AUTO_VECTOR(struct part_pair) pairs = {0};
    FOR_EACH (row, &difference->rows)
        vector_push(&pairs, pair_of(difference, row, event));
    struct tolerance tolerance = tolerance_for(difference_event(difference, event), pairs.items, pairs.count,
                                               difference->events.count + difference->metrics.count);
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
    struct part old = part_of(difference, row, SIDE_OLD, difference->sort_member),
                new = part_of(difference, row, SIDE_NEW, difference->sort_member);
    double step = change->after - change->before,
           own_step = 100 * (new.own.period - old.own.period) / fmax(old.whole.period, 1);
    return fabs(step) * (difference->is_absolute || own_step * step >= step * step / 2 ? 1 : 0.5);
}

/* The events of a metric were rotated together, which a ratio does not show, but a sum does. */
static void estimate_metrics(const struct table *table, struct difference_side *side)
{
    AUTO_FREE struct sampled *scaled = NEW_ARRAY(struct sampled, table->events.count);
    for (size_t i = 0; i < table->events.count; i++) {
        struct sampled seen = side->evidence.events[i];
        double scale = rotation_scale(count_of_member(table, i));
        scaled[i] = (struct sampled){seen.samples, seen.period * scale, seen.squares * scale * scale};
    }
    struct row_evidence evidence = side->evidence;
    evidence.events = scaled;
    table_estimate(table, &evidence, side->metrics);
}

static void judge_metrics(const struct difference *difference, struct difference_row *row,
                          struct tolerance tolerance)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        estimate_metrics(difference->tables[side], &row->sides[side]);
    for (size_t i = 0; i < difference->metrics.count; i++) {
        const u32 *places = difference->metrics.items[i].places;
        const struct estimate *old = &row->sides[SIDE_OLD].metrics[places[SIDE_OLD]],
                              *new = &row->sides[SIDE_NEW].metrics[places[SIDE_NEW]];
        row->metrics[i] = old->withheld || new->withheld
                              ? (struct change){old->withheld ? NAN : old->value,
                                                new->withheld ? NAN : new->value, NAN, false}
                              : change_of_estimate(old, new, tolerance);
    }
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct difference_row *a = left, *b = right;
    u32 member = ((const struct difference *)context)->sort_member;
    int order = COMPARE(b->events[member].is_clear, a->events[member].is_clear);
    order = order ? order : COMPARE(b->rank, a->rank);
    return order ? order : COMPARE(a->id, b->id);
}

static void fill(struct difference *difference, const struct binary_aliases *aliases)
{
    const struct binding_list *old = &difference->tables[SIDE_OLD]->metrics,
                              *new = &difference->tables[SIDE_NEW]->metrics;
    for (u32 i = 0, next = 0; i < new->count; i++) {
        u32 match = next;
        while (match < old->count && old->items[match].metric != new->items[i].metric)
            match++;
        if (match < old->count) {
            vector_push(&difference->metrics, (struct pair){{match, i}});
            next = match + 1;
        }
    }
    add_rows(difference, SIDE_NEW, NULL);
    add_rows(difference, SIDE_OLD, aliases);
    difference->totals = ALLOCATE(difference, struct change, difference->events.count);
    struct tolerance widest = {0};
    for (size_t i = 0; i < difference->events.count; i++) {
        struct tolerance own = judge_event(difference, i);
        widest = (struct tolerance){fmax(widest.quantile, own.quantile), fmax(widest.drift, own.drift), 0};
    }
    u32 member = difference->tables[SIDE_NEW]->settings->ordering.member;
    difference->sort_member = member < difference->events.count ? member : 0;
    FOR_EACH (row, &difference->rows) {
        judge_metrics(difference, row, widest);
        row->rank = rank_of(difference, row);
    }
    vector_sort_with(&difference->rows, compare_rows, difference);
}

/* Each event is paired once, in order. */
static void pair_events(struct difference *difference, struct id_map *paired)
{
    const struct table *old = difference->tables[SIDE_OLD], *new = difference->tables[SIDE_NEW];
    for (u32 j = 0; j < new->events.count; j++) {
        for (u32 i = 0; i < old->events.count && id_map_find(paired, SIDE_NEW, new->events.items[j]) == NO_ID;
             i++) {
            if (!events_count_alike(table_event(old, i), table_event(new, j)) ||
                id_map_find(paired, SIDE_OLD, old->events.items[i]) != NO_ID)
                continue;
            id_map_set(paired, SIDE_OLD, old->events.items[i], 0);
            id_map_set(paired, SIDE_NEW, new->events.items[j], 0);
            vector_push(&difference->events, (struct pair){{i, j}});
        }
    }
}

static char *list_unpaired(const struct table_list *tables, const struct id_map *paired, enum side side)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (table, tables)
        for (size_t i = 0; i < table->events.count; i++)
            if (id_map_find(paired, side, table->events.items[i]) == NO_ID)
                text_list_add(&names, table_event(table, i)->name);
    return text_list_join(&names, ", ");
}

static void explain_scaling(const struct difference *difference, struct notes *notes)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            double scale = rotation_scale(difference_count(difference, side, i));
            if (scale > 1)
                notes_add(notes, NOTE_COUNTS_SCALED,
                          "The %s counts of %s are multiplied by %.2f to stand for the whole run, and their "
                          "noise is wider.",
                          side == SIDE_OLD ? "old" : "new", difference_event(difference, i)->name, scale);
        }
    }
}

struct error *difference_list_init(struct difference_list *list, struct table_list *tables,
                                   const struct binary_aliases *aliases, bool is_absolute,
                                   struct notes *notes)
{
    *list = (struct difference_list){0};
    SCOPED(id_map) paired = {0};
    FOR_EACH (new, &tables[SIDE_NEW]) {
        FOR_EACH (old, &tables[SIDE_OLD]) {
            struct difference difference = {{old, new}, .is_absolute = is_absolute};
            pair_events(&difference, &paired);
            if (difference.events.count)
                fill(vector_push(list, difference), aliases);
        }
    }
    list->only_old = list_unpaired(&tables[SIDE_OLD], &paired, SIDE_OLD);
    AUTO_FREE char *only_new = list_unpaired(&tables[SIDE_NEW], &paired, SIDE_NEW);
    if (!list->count)
        return error_hint(error_new(ERROR_NOTHING_IN_COMMON,
                                    "the recordings have no event in common: the old has %s, and the new %s",
                                    list->only_old, only_new),
                          "Record both with the same events. Where only one has :u, its user could not "
                          "measure the kernel: record the other with --all-user.");
    FOR_EACH (difference, list)
        explain_scaling(difference, notes);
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

const char *difference_row_presence(const struct difference *difference, const struct difference_row *row)
{
    if (!weights_have_samples(row->sides[SIDE_OLD].weights, difference->tables[SIDE_OLD]->events.count))
        return "new";
    return weights_have_samples(row->sides[SIDE_NEW].weights, difference->tables[SIDE_NEW]->events.count)
               ? NULL
               : "vanished";
}

double difference_growth(const struct difference *difference, const struct difference_row *row, size_t event)
{
    const struct change *change = &row->events[event];
    const struct change *total = &difference->totals[event];
    if (!change->is_clear || change->after < change->before)
        return 0;
    struct part old = part_of(difference, row, SIDE_OLD, event),
                new = part_of(difference, row, SIDE_NEW, event);
    /* Where the total has clearly fallen, a share grows by itself. The row must then have risen by more than
     * the total's noise. */
    if (!difference->is_absolute && total->is_clear && total->after < total->before &&
        new.own.period - old.own.period < total->noise + change->noise / 100 * new.whole.period)
        return 0;
    double own = new.own.period / old.own.period,
           others = (new.whole.period - new.own.period) / (old.whole.period - old.own.period);
    return 100 * fmax(own / (difference->is_absolute ? 1 : fmax(others, 1)) - 1, 0);
}

double difference_total_growth(const struct difference *difference, size_t event)
{
    const struct change *total = &difference->totals[event];
    double slowing = !difference->is_absolute && event_follows_speed(difference_event(difference, event))
                         ? SLOWER_MACHINE
                         : 1;
    return total->is_clear && total->before > 0 ? 100 * fmax(total->after / total->before / slowing - 1, 0)
                                                : 0;
}

bool difference_row_reaches(const struct difference *difference, const struct difference_row *row,
                            double percent)
{
    for (size_t i = 0; i < difference->events.count; i++)
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
            if (table_percent(difference->tables[side], difference->events.items[i].places[side],
                              difference_weight(difference, row, side, i)) >= percent)
                return true;
    return false;
}
