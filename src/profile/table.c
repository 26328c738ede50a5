#include "profile/table.h"

/* The row of a frame in the context that it was last asked for. */
struct recent_row {
    u32 context_plus_one, row;
};

void table_settings_deinit(struct table_settings *settings)
{
    sort_key_list_deinit(&settings->keys);
}

static void plan_tables(struct table_list *tables, const struct profile *profile, enum grouping grouping)
{
    const struct event_list *events = &profile->events;
    u32 plain_table = NO_ID, group_table = NO_ID, clock_table = NO_ID;
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        bool is_grouped = event_group_of(events, i)->size > 1 && grouping != GROUPING_NONE;
        u32 *table = is_grouped ? &group_table : &plain_table;
        if (is_grouped ? event->member == 0 : grouping != GROUPING_ALL)
            *table = NO_ID;
        /* Time on the CPU, off it, and their sum always stand side by side. */
        if (event->is_off_cpu && clock_table != NO_ID && grouping != GROUPING_NONE)
            table = &clock_table;
        if (event_is_placeholder(event) && events->events.count > 1)
            continue;
        if (*table == NO_ID) {
            *table = (u32)tables->count;
            vector_push(tables, (struct table){.is_group = is_grouped});
        }
        vector_push(&tables->items[*table].events, i);
        clock_table = i == profile->on_cpu_event ? *table : clock_table;
    }
}

static void *allocate(struct table *table, size_t size)
{
    return arena_zeroed(&table->storage, size);
}

static bool has_evidence(const struct table *table)
{
    return table->metrics.count || table->settings->keeps_evidence;
}

static struct row_evidence *make_evidence(struct table *table)
{
    struct row_evidence *evidence = allocate(table, sizeof *evidence);
    evidence->events = allocate(table, table->events.count * sizeof(struct sampled));
    return evidence;
}

static u32 row_of_subject(struct table *table, const struct subject *subject)
{
    const struct sort_key_list *keys = &table->settings->keys;
    u64 values[SORT_KEY_LIMIT];
    for (size_t i = 0; i < keys->count; i++)
        values[i] = keys->items[i]->value_of(table->profile, subject);
    u32 id = string_table_intern_bytes(&table->row_values, values, keys->count * sizeof *values);
    if (id < table->rows.count)
        return id;

    size_t members = table->events.count;
    struct row *row =
        vector_push(&table->rows, (struct row){.values = (const void *)table->row_values.items[id].bytes,
                                               .id = id,
                                               .frame = subject->frame});
    row->self = allocate(table, members * sizeof(struct weight));
    if (table->settings->with_children)
        row->children = allocate(table, members * sizeof(struct weight));
    if (has_evidence(table)) {
        row->evidence = make_evidence(table);
        row->metrics = allocate(table, table->metrics.count * sizeof(struct estimate));
    }
    if (row->children && table->metrics.count) {
        row->children_evidence = make_evidence(table);
        row->children_metrics = allocate(table, table->metrics.count * sizeof(struct estimate));
    }
    return id;
}

static u32 find_row(struct table *table, u32 context, u32 frame, u32 target)
{
    u32 row = id_map_find(&table->rows_by_subject, context, (u64)target << 32 | frame);
    if (row == NO_ID) {
        row =
            row_of_subject(table, &(struct subject){profile_context(table->profile, context), frame, target});
        id_map_set(&table->rows_by_subject, context, (u64)target << 32 | frame, row);
    }
    return row;
}

u32 table_row_of_frame(struct table *table, u32 context, u32 frame)
{
    if (UNLIKELY(frame >= table->recent.count))
        vector_extend(&table->recent, table->profile->places.frames.count - table->recent.count);
    struct recent_row *recent = &table->recent.items[frame];
    if (UNLIKELY(recent->context_plus_one != context + 1)) {
        bool is_cut = places_function_in(&table->profile->places, frame)->kind == FUNCTION_CUT;
        *recent = (struct recent_row){context + 1, is_cut ? NO_ID : find_row(table, context, frame, NO_ID)};
    }
    return recent->row;
}

static u32 frame_of(struct profile *profile, u32 location)
{
    return location == NO_ID ? NO_ID : places_frames_of(&profile->places, location).own;
}

static u32 member_of(const struct table *table, u32 event)
{
    for (u32 member = 0; member < table->events.count; member++)
        if (table->events.items[member] == event)
            return member;
    return NO_ID;
}

static bool admits(const struct table *table, u32 context, u32 frame)
{
    const struct table_settings *settings = table->settings;
    return !settings->admits ||
           settings->admits(settings->context, table->profile,
                            &(struct subject){profile_context(table->profile, context), frame, NO_ID});
}

u32 table_member_of(struct table *table, const struct trace *trace)
{
    return admits(table, trace->context, trace->own) ? member_of(table, trace->event) : NO_ID;
}

u32 table_member_of_entry(struct table *table, const struct entry *entry)
{
    u32 member = entry->weight.samples ? member_of(table, entry->event) : NO_ID;
    return member != NO_ID && table->settings->admits &&
                   !admits(table, entry->context, frame_of(table->profile, entry->location))
               ? NO_ID
               : member;
}

void table_entries_in(struct table *table, const struct symbol *symbol, struct id_list *entries)
{
    struct profile *profile = table->profile;
    for (u32 id = 0, count = table->earlier_entries.count ? 0 : (u32)table->entries->count; id < count;
         id++) {
        const struct entry *entry = &table->entries->items[id];
        u32 function = entry->weight.samples ? places_function_of(&profile->places, entry->location) : NO_ID;
        uintptr_t key = function == NO_ID ? 0 : (uintptr_t)profile->places.functions.items[function].symbol;
        vector_push(&table->earlier_entries, id_map_find(&table->last_entry, 0, key));
        id_map_set(&table->last_entry, 0, key, id);
    }
    for (u32 id = id_map_find(&table->last_entry, 0, (uintptr_t)symbol); id != NO_ID;
         id = table->earlier_entries.items[id])
        vector_push(entries, id);
}

void table_add_evidence(const struct table *table, struct row_evidence *evidence, const struct entry *entry,
                        u32 member, bool began_there)
{
    if (entry->spans_gap)
        return;
    sampled_add(&evidence->events[member], entry_sampled(entry));
    if (event_samples_for_group(table_event(table, member))) {
        evidence->intervals += entry->weight.samples;
        evidence->began_here += began_there ? entry->weight.samples : 0;
    }
}

void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates)
{
    struct evidence measured = profile_evidence(table->profile, &table->events);
    for (size_t i = 0; i < table->metrics.count; i++)
        estimates[i] = binding_estimate(&table->metrics.items[i], &measured, evidence, &table->whole);
}

static void add_entries(struct table *table)
{
    struct profile *profile = table->profile;
    bool is_of_branches = profile->settings.details & DETAIL_BRANCH;
    table->whole.events = allocate(table, table->events.count * sizeof(struct sampled));
    FOR_EACH (entry, table->entries) {
        u32 member = table_member_of_entry(table, entry);
        if (member == NO_ID)
            continue;
        const struct other_end *other = entry->other == NO_ID ? NULL : &profile->others.items[entry->other];
        u32 frame = frame_of(profile, entry->location),
            other_frame = other ? frame_of(profile, other->location) : NO_ID;
        u32 row = is_of_branches || frame == NO_ID ? find_row(table, entry->context, frame, other_frame)
                                                   : table_row_of_frame(table, entry->context, frame);
        weight_add(&table->rows.items[row].self[member], entry->weight);
        weight_add(&table->totals[member], entry->weight);
        if (!has_evidence(table))
            continue;
        bool began_there = other && find_row(table, other->context, other_frame, NO_ID) == row;
        table_add_evidence(table, table->rows.items[row].evidence, entry, member, began_there);
        table_add_evidence(table, &table->whole, entry, member, false);
    }
    /* Counters follow threads, so only a row that is a place can be smeared. */
    if (!(sort_key_list_details(&table->settings->keys) & (DETAIL_PLACE | DETAIL_LINE | DETAIL_TIME)))
        table->whole.intervals = 0;
    FOR_EACH (row, &table->rows) {
        table_estimate(table, row->evidence, row->metrics);
        if (row->children_evidence)
            table_estimate(table, row->children_evidence, row->children_metrics);
    }
}

/* Rows that were made only to be compared with hold nothing. */
static void drop_empty_rows(struct table *table)
{
    size_t kept = 0;
    FOR_EACH (row, &table->rows)
        if (weights_have_samples(row->children ? row->children : row->self, table->events.count))
            table->rows.items[kept++] = *row;
    table->rows.count = kept;
}

static void fill_table(struct table *table)
{
    const struct table_settings *settings = table->settings;
    table->totals = allocate(table, table->events.count * sizeof(struct weight));
    for (size_t i = 0; i < table->events.count && !settings->is_relative; i++)
        table->totals[i] = table->profile->set_aside[table->events.items[i]];
    struct evidence evidence = profile_evidence(table->profile, &table->events);
    if (settings->metrics)
        binding_list_init(&table->metrics, settings->metrics, &evidence);
    /* First, so that every row is there when the metrics are worked out. */
    if (settings->with_children)
        table_add_children(table);
    add_entries(table);
    drop_empty_rows(table);
    table_sort(table, settings->ordering);
}

void table_list_init(struct table_list *tables, struct profile *profile, const struct traces *traces,
                     const struct table_settings *settings)
{
    *tables = (struct table_list){0};
    plan_tables(tables, profile, settings->grouping);
    FOR_EACH (table, tables) {
        table->profile = profile;
        table->settings = settings;
        table->traces = traces;
        table->entries = settings->entries ? settings->entries : &profile->entries;
        fill_table(table);
    }
}

void table_list_deinit(struct table_list *tables)
{
    FOR_EACH (table, tables) {
        id_list_deinit(&table->events);
        binding_list_deinit(&table->metrics);
        vector_deinit(&table->rows);
        string_table_deinit(&table->row_values);
        id_map_deinit(&table->rows_by_subject);
        vector_deinit(&table->recent);
        id_map_deinit(&table->last_entry);
        id_list_deinit(&table->earlier_entries);
        arena_deinit(&table->storage);
    }
    vector_deinit(tables);
}
