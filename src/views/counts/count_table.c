#include "views/counts/count_table.h"

#include "events/metrics/topdown/tree.h"
#include "events/names.h"

static void row_init(struct count_row *row, size_t events)
{
    *row = (struct count_row){.tid = -1,
                              .cpu = -1,
                              .counts = NEW_ARRAY(struct count, events),
                              .scaled = NEW_ARRAY(u64, events),
                              .overheads = NEW_ARRAY(u64, events),
                              .sums = NEW_ARRAY(struct scaled_sum, events),
                              .unscaled_before = NEW_ARRAY(u64, events),
                              .spreads = NEW_ARRAY(struct moments, events),
                              .has_counter = NEW_ARRAY(bool, events)};
}

static void row_deinit(struct count_row *row)
{
    FOR_EACH (total, &row->totals)
        free(total->name);
    vector_deinit(&row->totals);
    binding_list_deinit(&row->metrics);
    id_list_deinit(&row->cpus);
    free(row->has_counter);
    free(row->spreads);
    free(row->unscaled_before);
    free(row->sums);
    free(row->overheads);
    free(row->scaled);
    free(row->counts);
    free(row->label);
}

static struct cpu_place place_of(const struct stat_setup *setup, i32 cpu)
{
    struct cpu_place place =
        (u32)cpu < setup->topology.count ? setup->topology.items[cpu] : (struct cpu_place){0};
    if (setup->aggregation != AGGREGATE_BY_CORE)
        place.core = 0;
    if (setup->aggregation == AGGREGATE_BY_SOCKET || setup->aggregation == AGGREGATE_BY_NODE)
        place.die = 0;
    if (setup->aggregation == AGGREGATE_BY_NODE)
        place.socket = 0;
    return place;
}

static void label_row(struct count_row *row, const struct stat_setup *setup,
                      const struct counter_value *counter)
{
    struct cpu_place place = place_of(setup, counter->cpu);
    row->place = place;
    if (setup->aggregation == AGGREGATE_BY_REGION) {
        row->region = counter->region;
        row->label = text_copy(string_table_text(setup->region_names, row->region));
    } else if (setup->aggregation == AGGREGATE_BY_THREAD) {
        char *const *name = map_find(&setup->thread_names, 0, (u32)counter->tid);
        row->tid = counter->tid;
        row->label = text_format("%s-%d", name && *name ? *name : "", row->tid);
    } else if (setup->aggregation == AGGREGATE_BY_CPU) {
        row->cpu = counter->cpu;
        row->label = text_format("CPU%d", row->cpu);
    } else if (setup->aggregation == AGGREGATE_BY_SOCKET) {
        row->label = text_format("S%u", place.socket);
    } else if (setup->aggregation == AGGREGATE_BY_DIE) {
        row->label = text_format("S%u-D%u", place.socket, place.die);
    } else if (setup->aggregation == AGGREGATE_BY_NODE) {
        row->label = text_format("N%u", place.domain);
    } else if (setup->aggregation == AGGREGATE_BY_CLUSTER) {
        row->label = text_format("S%u-D%u-CLS%u", place.socket, place.die, place.domain);
    } else if (setup->aggregation == AGGREGATE_BY_CACHE) {
        row->label = text_format("S%u-D%u-L%u-ID%d", place.socket, place.die, setup->topology.cache_level,
                                 (i32)place.domain);
    } else {
        row->label = text_format("S%u-D%u-C%u", place.socket, place.die, place.core);
    }
}

static struct count_row *row_of(struct count_table *table, const struct counter_value *counter)
{
    enum aggregation aggregation = table->setup->aggregation;
    struct count_row *row;
    if (aggregation == AGGREGATE_BY_REGION) {
        row = map_entry(&table->rows, 0, counter->region);
    } else if (aggregation == AGGREGATE_BY_THREAD) {
        row = map_entry(&table->rows, 0, (u32)counter->tid);
    } else if (aggregation == AGGREGATE_BY_CPU) {
        row = map_entry(&table->rows, 0, (u32)counter->cpu);
    } else {
        struct cpu_place place = place_of(table->setup, counter->cpu);
        u32 part = aggregation == AGGREGATE_BY_CORE ? place.core : place.domain;
        row = map_entry(&table->rows, place.socket, (u64)place.die << 32 | part);
    }
    if (!row->counts) {
        row_init(row, table->setup->events->events.count);
        label_row(row, table->setup, counter);
        if (aggregation != AGGREGATE_BY_THREAD)
            table->widest_label = MAX(table->widest_label, strlen(row->label));
    }
    bool has_several_cpus = aggregation_is_by_cpus(aggregation) && aggregation != AGGREGATE_BY_CPU;
    if (has_several_cpus && !id_list_contains(&row->cpus, (u32)counter->cpu))
        vector_push(&row->cpus, (u32)counter->cpu);
    return row;
}

/* The instances of one event share its name, and its first is the last so far that adds to no other. */
static void find_sum_places(struct count_table *table)
{
    const struct event_list *events = table->setup->events;
    SCOPED(string_table) names = {0};
    SCOPED(id_map) firsts = {0};
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        u32 name = string_table_intern(&names, event->name);
        if (!event->adds_to_earlier)
            id_map_set(&firsts, 0, name, i);
        vector_push(&table->sum_places, id_map_intern(&firsts, 0, name, i));
    }
}

static void add_counter(const struct count_table *table, struct count_row *row,
                        const struct counter_value *counter)
{
    u32 event =
        table->setup->keeps_instances_apart ? counter->event : table->sum_places.items[counter->event];
    struct count count = counter->count;
    if (table->setup->events->events.items[event].is_snapshot && count.running)
        count.enabled = count.running; /* a level does not grow with time */
    count_add(&row->counts[event], count);
    scaled_sum_add(&row->sums[event], count);
    row->overheads[event] += counter->overhead;
    row->has_counter[event] = true;
}

static void end_run(const struct count_table *table, struct count_row *row)
{
    for (size_t i = 0; i < table->setup->events->events.count; i++) {
        u64 scaled = scaled_sum_value(TAKE(row->sums[i]));
        u64 unscaled = row->counts[i].value - row->unscaled_before[i];
        row->scaled[i] += MIN(scaled, UINT64_MAX - row->scaled[i]);
        row->unscaled_before[i] = row->counts[i].value;
        moments_add(&row->spreads[i], (double)(table->setup->is_unscaled ? unscaled : scaled));
    }
}

static void add_times_of_region(struct count_row *row, const struct reading *reading)
{
    if (row->region >= reading->regions.count)
        return;
    const struct region_reading *more = &reading->regions.items[row->region];
    row->times.calls += more->calls;
    row->times.duration += more->duration;
    row->times.overhead += more->overhead;
    row->times.cpu_time += more->cpu_time;
}

/* Regions lie within one another, so the whole has counters of its own and is not their sum. */
static bool has_own_row(const struct count_table *table, const struct counter_value *counter)
{
    if (table->setup->aggregation == AGGREGATE_BY_REGION)
        return counter->region != WHOLE_RUN;
    return table->setup->aggregation != AGGREGATE_ALL;
}

static void add_run(struct count_table *table, const struct reading *reading)
{
    FOR_EACH (counter, reading) {
        if (counter->region == WHOLE_RUN)
            add_counter(table, &table->whole, counter);
        if (has_own_row(table, counter))
            add_counter(table, row_of(table, counter), counter);
    }
    end_run(table, &table->whole);
    add_times_of_region(&table->whole, reading);
    FOR_EACH (row, &table->rows) {
        end_run(table, row);
        add_times_of_region(row, reading);
    }
    table->duration += reading->duration;
    moments_add(&table->durations, (double)reading->duration);
}

static u32 intern_in_cgroup(struct string_table *names, const char *name, const struct event *event)
{
    AUTO_FREE char *key = text_format("%s %s", name, event->cgroup ? event->cgroup : "");
    return string_table_intern(names, key);
}

/* An event may stand in several groups of one kind of core. Only the first of them counts. */
static void add_totals(const struct count_table *table, struct count_row *row)
{
    SCOPED(string_table) names = {0};
    SCOPED(string_table) seen = {0};
    const struct event_list *events = table->setup->events;
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        if (!event->core_kind || !row->has_counter[i])
            continue;
        if (intern_in_cgroup(&seen, event->name, event) + 1 < seen.count)
            continue;
        AUTO_FREE char *base = event_base_name(event);
        const char *modifiers = event_name_modifiers(event->name);
        AUTO_FREE char *name = text_format("%s%s%s", base, *modifiers ? ":" : "", modifiers);
        u32 place = intern_in_cgroup(&names, name, event);
        if (place == row->totals.count)
            vector_push(&row->totals, (struct kind_total){.name = TAKE(name), .event = i});
        struct kind_total *total = &row->totals.items[place];
        total->kinds++;
        total->scaled += count_table_sum(table, row, i);
        count_add(&total->count, row->counts[i]);
        total->overhead += row->overheads[i];
        total->has_run |= row->counts[i].running > 0;
        total->was_rotated |= count_was_rotated(row->counts[i]);
    }
}

/* A formula means the sum of an event's instances, even where they are shown apart. */
static void bind_metrics(const struct count_table *table, struct count_row *row,
                         const struct metric_list *metrics)
{
    const struct stat_setup *setup = table->setup;
    size_t count = setup->events->events.count;
    AUTO_FREE struct count *counts = NEW_ARRAY(struct count, count);
    AUTO_FREE u64 *scaled = NEW_ARRAY(u64, count);
    SCOPED(id_list) among = {0};
    for (u32 i = 0; i < table->sum_places.count; i++) {
        u32 place = table->sum_places.items[i];
        count_add(&counts[place], row->counts[i]);
        scaled[place] += row->scaled[i];
        if (place == i && count_row_shows(table, row, i))
            vector_push(&among, i);
    }
    bool has_whole_sockets = !row->label || setup->aggregation == AGGREGATE_BY_SOCKET;
    struct evidence evidence = {.events = setup->events,
                                .outcomes = setup->outcomes,
                                .counts = counts,
                                .scaled = scaled,
                                .among = &among,
                                .runs = table->runs,
                                .duration = MAX(table->duration, 1),
                                .covers_machine = setup->covers_machine && has_whole_sockets};
    if (setup->region_names) {
        evidence.overheads = row->overheads;
        evidence.duration = row->times.duration;
        evidence.duration_overhead = row->times.overhead;
    }
    binding_list_init(&row->metrics, metrics, &evidence);
    binding_list_evaluate(&row->metrics, &evidence);
}

static void finish_row(const struct count_table *table, struct count_row *row,
                       const struct metric_list *metrics)
{
    bind_metrics(table, row, metrics);
    if (row->cpu == -1)
        add_totals(table, row);
}

static int compare_rows(const void *left, const void *right)
{
    const struct count_row *a = left;
    const struct count_row *b = right;
    const i64 x[] = {a->region,    a->tid,        a->cpu,         a->place.socket,
                     a->place.die, a->place.core, a->place.domain};
    const i64 y[] = {b->region,    b->tid,        b->cpu,         b->place.socket,
                     b->place.die, b->place.core, b->place.domain};
    size_t i = 0;
    while (i + 1 < COUNT_OF(x) && x[i] == y[i])
        i++;
    return COMPARE(x[i], y[i]);
}

static bool has_run(const struct count_table *table, const struct count_row *row)
{
    for (size_t i = 0; i < table->setup->events->events.count; i++)
        if (row->counts[i].running)
            return true;
    return false;
}

/* Most of a machine's threads sleep throughout. */
static void drop_idle_rows(struct count_table *table)
{
    size_t kept = 0;
    FOR_EACH (row, &table->rows) {
        if (has_run(table, row))
            table->rows.items[kept++] = *row;
        else
            row_deinit(row);
    }
    table->rows.count = kept;
}

void count_table_init(struct count_table *table, const struct stat_setup *setup,
                      const struct metric_list *metrics, const struct reading *readings, size_t count)
{
    *table = (struct count_table){
        .setup = setup, .runs = (u32)count, .readings = readings, .last = &readings[count - 1]};
    row_init(&table->whole, setup->events->events.count);
    find_sum_places(table);
    for (size_t run = 0; run < count; run++)
        add_run(table, &readings[run]);
    id_map_clear(&table->rows.index);
    if (setup->has_every_thread)
        drop_idle_rows(table);
    vector_sort(&table->rows, compare_rows);
    finish_row(table, &table->whole, metrics);
    FOR_EACH (row, &table->rows)
        finish_row(table, row, metrics);
}

void count_table_deinit(struct count_table *table)
{
    row_deinit(&table->whole);
    FOR_EACH (row, &table->rows)
        row_deinit(row);
    map_deinit(&table->rows);
    id_list_deinit(&table->sum_places);
}

struct error *aggregation_check(enum aggregation aggregation, const struct reading *counters)
{
    bool any_thread = !counters->count;
    bool any_cpu = !counters->count;
    FOR_EACH (counter, counters) {
        any_thread |= counter->tid != -1;
        any_cpu |= counter->cpu != -1;
    }
    if (aggregation == AGGREGATE_BY_THREAD && !any_thread)
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "these are counts of whole CPUs, which cannot be split by thread"),
            "Name the processes with -p.");
    if (aggregation_is_by_cpus(aggregation) && !any_cpu)
        return error_hint(error_new(ERROR_MISSING_FIELD, "these counts were not kept apart by CPU"),
                          "Record them with -A or -a.");
    return NULL;
}

u64 count_table_sum(const struct count_table *table, const struct count_row *row, size_t event)
{
    return table->setup->is_unscaled ? row->counts[event].value : row->scaled[event];
}

double count_table_value(const struct count_table *table, const struct count_row *row, size_t event)
{
    return (double)count_table_sum(table, row, event) / table->runs;
}

/* As in perf. */
char *count_table_name(const struct count_table *table, size_t event)
{
    const struct event *shown = &table->setup->events->events.items[event];
    if (!shown->instance || !table->setup->keeps_instances_apart)
        return text_copy(shown->name);
    const char *terms = strchr(shown->name, '/');
    return terms ? text_format("%s%s", shown->instance, terms)
                 : text_format("%s [%s]", shown->name, shown->instance);
}

bool count_row_shows(const struct count_table *table, const struct count_row *row, size_t event)
{
    if (table->sum_places.items[event] != event && !table->setup->keeps_instances_apart)
        return false;
    return !row->label || row->has_counter[event] || !event_was_opened(table->setup->outcomes, event);
}

static void note_odds(const struct topdown_tree *tree, const struct binding_list *bindings, u32 whole,
                      struct notes *notes)
{
    if (!topdown_parts_are_at_odds(tree, bindings, whole))
        return;
    const char *name = whole == NO_ID ? "level 1" : bindings->items[tree->items[whole].binding].metric->name;
    notes_add(
        notes, NOTE_MAY_MISLEAD,
        "The top-down shares of %s do not add up, as their groups saw different work, so none of them is "
        "called the bottleneck. --no-multiplex counts each for a whole run.",
        name);
}

static void explain_topdown(const struct count_table *table, struct notes *notes)
{
    const struct binding_list *bindings = &table->whole.metrics;
    SCOPED(topdown_forest) forest;
    topdown_forest_init(&forest, bindings, table->setup->events);
    FOR_EACH (tree, &forest) {
        note_odds(tree, bindings, NO_ID, notes);
        for (u32 whole = 0; whole < tree->count; whole++)
            note_odds(tree, bindings, whole, notes);
    }
}

void count_table_explain(const struct count_table *table, bool all, struct notes *notes)
{
    const struct event_list *events = table->setup->events;
    for (size_t i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        struct count count = table->whole.counts[i];
        /* The library measures no whole beside its regions. */
        if (table->setup->region_names && !count.enabled)
            FOR_EACH (row, &table->rows)
                count_add(&count, row->counts[i]);
        struct event_outcome outcome = outcome_of(table->setup->outcomes, i);
        if (count.enabled && !count.running)
            notes_add(notes, NOTE_NEVER_COUNTED,
                      "%s never got a counter. A pinned event or the NMI watchdog may hold it, or the run "
                      "was too short for its turn.",
                      event->name);
        else if (all && outcome.status != EVENT_OPENED)
            notes_add(notes, outcome.status == EVENT_FORBIDDEN ? NOTE_NOT_PERMITTED : NOTE_UNSUPPORTED_EVENT,
                      "%s is %s: %s.", event->name, outcome_words(outcome), outcome.reason);
        else if (all && count_was_rotated(count))
            notes_add(
                notes, NOTE_MULTIPLEXED,
                "Events with a percentage were multiplexed, and counted for only that share of the run, so "
                "their totals are %s. --no-multiplex makes them exact.",
                table->setup->is_unscaled ? "too low" : "estimates");
        if (all && event_is_clock(&event->attr) && event->attr.exclude_user != event->attr.exclude_kernel)
            notes_add(notes, NOTE_CLOCK_IGNORES_MODIFIERS,
                      "The count of a clock includes both user and system time, whatever its modifiers.");
    }
    explain_topdown(table, notes);
}
