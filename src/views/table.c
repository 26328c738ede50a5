#include "views/table.h"

#include <math.h>

/* Finding rows. */

/* The row of a frame in the context that it was last asked for. */
struct recent_row {
    u32 context_plus_one;
    u32 row;
};

static void *allocate(struct table *table, size_t count, size_t size)
{
    return arena_zeroed(&table->storage, count * size);
}

static bool has_evidence(const struct table *table)
{
    return table->metrics.count || table->settings->keeps_evidence;
}

static struct row_evidence *make_evidence(const struct table *table, struct arena *storage)
{
    struct row_evidence *evidence = arena_zeroed(storage, sizeof *evidence);
    evidence->events = arena_zeroed(storage, table->events.count * sizeof(struct sampled));
    return evidence;
}

struct row table_empty_row(const struct table *table, u32 id, u32 frame, struct arena *storage)
{
    size_t weights_size = table->events.count * sizeof(struct weight);
    size_t metrics_size = table->metrics.count * sizeof(struct estimate);
    struct row row = {.values = (const void *)table->row_values.items[id].bytes, .id = id, .frame = frame};
    row.self = arena_zeroed(storage, weights_size);
    if (table->settings->splits_modes) {
        row.in_kernel = arena_zeroed(storage, weights_size);
        row.in_user = arena_zeroed(storage, weights_size);
    }
    if (table->settings->with_children)
        row.children = arena_zeroed(storage, weights_size);
    if (has_evidence(table)) {
        row.evidence = make_evidence(table, storage);
        row.metrics = arena_zeroed(storage, metrics_size);
    }
    if (row.children && table->metrics.count) {
        row.children_evidence = make_evidence(table, storage);
        row.children_metrics = arena_zeroed(storage, metrics_size);
    }
    return row;
}

u32 table_row_with_values(const struct table *table, const u64 *values)
{
    return string_table_find_bytes(&table->row_values, values, table->settings->keys.count * sizeof *values);
}

static u32 intern_row(struct table *table, struct subject subject)
{
    size_t key_count = table->settings->keys.count;
    u64 values[DIMENSION_LIMIT];
    for (size_t i = 0; i < key_count; i++)
        values[i] = profile_value(table->profile, table_dimension(table, i), subject);
    u32 fresh = (u32)table->row_values.count;
    u32 id = string_table_intern_bytes(&table->row_values, values, key_count * sizeof *values);
    if (id == fresh)
        vector_push(&table->rows, table_empty_row(table, id, subject.frame, &table->storage));
    return id;
}

static u32 find_row(struct table *table, struct subject subject)
{
    u64 frames = (u64)subject.branch_target << 32 | subject.frame;
    u32 row = id_map_find(&table->rows_by_subject, subject.context, frames);
    if (row == NO_ID) {
        row = intern_row(table, subject);
        id_map_set(&table->rows_by_subject, subject.context, frames, row);
    }
    return row;
}

u32 table_row_of_frame(struct table *table, u32 context, u32 frame)
{
    struct recent_row *recent = &table->recent_rows[frame];
    if (UNLIKELY(recent->context_plus_one != context + 1)) {
        bool is_cut = code_function_in(table->code, frame)->kind == FUNCTION_CUT;
        u32 row = is_cut ? NO_ID : find_row(table, (struct subject){context, frame, NO_ID});
        *recent = (struct recent_row){context + 1, row};
    }
    return recent->row;
}

static u32 member_of_event(const struct table *table, u32 event)
{
    return event < table->members.count ? table->members.items[event] : NO_ID;
}

static bool admits(const struct table *table, u32 context, u32 frame)
{
    const struct table_settings *settings = table->settings;
    return settings->admits(settings->context, table->profile, (struct subject){context, frame, NO_ID});
}

u32 table_member_of_stack(const struct table *table, const struct weighted_stack *stack)
{
    if (table->settings->admits && !admits(table, stack->context, stack->own_frame))
        return NO_ID;
    return member_of_event(table, stack->event);
}

u32 table_member_of_entry(const struct table *table, const struct entry *entry)
{
    if (!entry->weight.samples)
        return NO_ID;
    if (table->settings->admits &&
        !admits(table, entry->context, code_own_frame(table->code, entry->location)))
        return NO_ID;
    return member_of_event(table, entry->event);
}

/* Links the entries of each symbol in a list, from the last to the first. */
static void index_entries(struct table *table)
{
    const struct entry_list *entries = profile_entries(table->profile);
    for (u32 id = 0; id < entries->count; id++) {
        const struct entry *entry = &entries->items[id];
        const struct symbol *symbol =
            entry->weight.samples ? code_symbol_at(table->code, entry->location) : NULL;
        vector_push(&table->earlier_entries, id_map_find(&table->last_entry, 0, (uintptr_t)symbol));
        id_map_set(&table->last_entry, 0, (uintptr_t)symbol, id);
    }
}

void table_entries_in(struct table *table, const struct symbol *symbol, struct id_list *entries)
{
    if (!table->earlier_entries.count)
        index_entries(table);
    u32 last = id_map_find(&table->last_entry, 0, (uintptr_t)symbol);
    for (u32 id = last; id != NO_ID; id = table->earlier_entries.items[id])
        vector_push(entries, id);
}

/* A row's own samples. */

void table_add_evidence(const struct table *table, struct row_evidence *evidence, const struct entry *entry,
                        u32 member, bool began_there)
{
    if (entry->spans_gap)
        return;
    sampled_add(&evidence->events[member], entry_sampled(entry));
    if (!event_samples_for_group(table_event(table, member)))
        return;
    evidence->intervals += entry->weight.samples;
    if (began_there)
        evidence->began_here += entry->weight.samples;
}

void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates)
{
    struct evidence measured = profile_evidence(table->profile, &table->events);
    for (size_t i = 0; i < table->metrics.count; i++)
        estimates[i] = binding_estimate(&table->metrics.items[i], &measured, evidence, &table->whole);
}

static u32 row_of_entry(struct table *table, const struct entry *entry, bool is_of_branches)
{
    struct subject subject = {entry->context, code_own_frame(table->code, entry->location), NO_ID};
    if (is_of_branches)
        subject.branch_target = code_own_frame(table->code, profile_far_end(table->profile, entry)->location);
    if (is_of_branches || subject.frame == NO_ID)
        return find_row(table, subject);
    return table_row_of_frame(table, subject.context, subject.frame);
}

static bool began_in_row(struct table *table, const struct entry *entry, u32 row)
{
    if (entry->far_end == NO_ID)
        return false;
    const struct far_end *start = profile_far_end(table->profile, entry);
    struct subject subject = {start->context, code_own_frame(table->code, start->location), NO_ID};
    return find_row(table, subject) == row;
}

static void add_to_mode(struct row *row, u32 member, u32 cpu_mode, struct weight weight)
{
    if (cpu_mode == PERF_RECORD_MISC_KERNEL)
        weight_add(&row->in_kernel[member], weight);
    else if (cpu_mode == PERF_RECORD_MISC_USER)
        weight_add(&row->in_user[member], weight);
}

static void add_entries(struct table *table)
{
    bool is_of_branches = profile_settings(table->profile)->counts_branches;
    const struct entry_list *entries = profile_entries(table->profile);
    for (size_t i = 0; i < selection_count(&table->own.entries, entries->count); i++) {
        const struct entry *entry = &entries->items[selection_at(&table->own.entries, i)];
        u32 member = table_member_of_entry(table, entry);
        if (member == NO_ID)
            continue;
        u32 row = row_of_entry(table, entry, is_of_branches);
        weight_add(&table->rows.items[row].self[member], entry->weight);
        weight_add(&table->totals[member], entry->weight);
        if (table->settings->splits_modes) {
            u32 cpu_mode = cpu_mode_of(code_location(table->code, entry->location).mode);
            add_to_mode(&table->rows.items[row], member, cpu_mode, entry->weight);
        }
        if (!has_evidence(table))
            continue;
        bool began_there = !is_of_branches && began_in_row(table, entry, row);
        table_add_evidence(table, table->rows.items[row].evidence, entry, member, began_there);
        table_add_evidence(table, &table->whole, entry, member, false);
    }
}

/* The samples of all that a row calls. A frame is opened when the first stack passes through it, and closed
 * after the last, when its sum goes to its row and to its caller. */

struct open_frame {
    u32 row; /* NO_ID if an outer frame has the same, so that recursion counts once */
    struct weight weight;
    struct sampled sampled;
    u64 began_here;
};

struct open_frames {
    VECTOR_OF(struct open_frame); /* the outermost first, after one that stands for the root */
    VECTOR(bool) is_open;         /* by row */
    u32 member;
};

static void open_frames_deinit(struct open_frames *open)
{
    vector_deinit(&open->is_open);
    vector_deinit(open);
}

static inline struct open_frame *open_frame(struct open_frames *open, u32 row)
{
    if (row != NO_ID) {
        vector_cover(&open->is_open, row);
        if (open->is_open.items[row])
            row = NO_ID;
        else
            open->is_open.items[row] = true;
    }
    return vector_push(open, (struct open_frame){.row = row});
}

static void add_to_evidence(const struct table *table, struct row_evidence *evidence, u32 member,
                            const struct open_frame *sums)
{
    if (!evidence)
        return;
    sampled_add(&evidence->events[member], sums->sampled);
    if (event_samples_for_group(table_event(table, member))) {
        evidence->intervals += sums->sampled.samples;
        evidence->began_here += sums->began_here;
    }
}

static void add_to_children(const struct table *table, struct row *row, u32 member,
                            const struct open_frame *sums)
{
    weight_add(&row->children[member], sums->weight);
    add_to_evidence(table, row->children_evidence, member, sums);
}

void table_add_stack(const struct table *table, struct row *row, u32 member,
                     const struct weighted_stack *stack, bool is_own)
{
    struct open_frame sums = {row->id, stack->weight, stack->sampled, stack->began_here};
    add_to_children(table, row, member, &sums);
    if (!is_own)
        return;
    weight_add(&row->self[member], stack->weight);
    if (table->settings->splits_modes)
        add_to_mode(row, member, code_function_in(table->code, stack->own_frame)->cpu_mode, stack->weight);
    add_to_evidence(table, row->evidence, member, &sums);
}

static void close_frames(struct table *table, struct open_frames *open, size_t kept)
{
    while (open->count > 1 + kept) {
        const struct open_frame *frame = vector_last(open);
        open->count--;
        struct open_frame *caller = vector_last(open);
        weight_add(&caller->weight, frame->weight);
        sampled_add(&caller->sampled, frame->sampled);
        caller->began_here += frame->began_here;
        if (frame->row != NO_ID) {
            open->is_open.items[frame->row] = false;
            add_to_children(table, &table->rows.items[frame->row], open->member, frame);
        }
    }
}

static void add_children(struct table *table)
{
    const struct weighted_stacks *stacks = table->stacks;
    SCOPED(stack_path) path = {0};
    SCOPED(open_frames) open = {0};
    open_frame(&open, NO_ID);
    for (size_t i = 0; i < selection_count(&table->own.stacks, stacks->count); i++) {
        u32 id = selection_at(&table->own.stacks, i);
        const struct weighted_stack *stack = &stacks->items[id];
        u32 member = table_member_of_stack(table, stack);
        if (member == NO_ID)
            continue;
        size_t kept = stack_path_move(&path, stacks, id);
        close_frames(table, &open, kept);
        open.member = member;
        for (size_t depth = kept; depth < path.count; depth++) {
            u32 frame = stacks->tree.items[path.items[depth]].item;
            open_frame(&open, table_row_of_frame(table, stack->context, frame));
        }

        /* With inlined calls or lines, the samples' own row need not be that of any frame of their stack. */
        struct open_frame *own =
            open_frame(&open, table_row_of_frame(table, stack->context, stack->own_frame));
        own->weight = stack->weight;
        own->sampled = stack->sampled;
        own->began_here = stack->began_here;
        close_frames(table, &open, path.count);
    }
    close_frames(table, &open, 0);
}

/* The order of the rows. */

static int compare_keys(const struct table *table, const struct row *a, const struct row *b, size_t count)
{
    const struct value_names *names = profile_value_names(table->profile);
    for (size_t i = 0; i < count; i++) {
        int order = dimension_compare(table_dimension(table, i), names, a->values[i], b->values[i]);
        if (order)
            return order;
    }
    return 0;
}

/* By name, since each kind of core may have its own. */
static bool is_ordering_metric(const struct table *table, const struct metric *metric)
{
    return text_equal(metric->name, table->ordering.metric->name);
}

static double metric_rank(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->metrics.count; i++)
        if (is_ordering_metric(table, table->metrics.items[i].metric) && !row_metrics(row)[i].withheld)
            return row_metrics(row)[i].value;
    return -INFINITY;
}

static int compare_as_asked(const struct table *table, const struct row *a, const struct row *b)
{
    u32 member = table->ordering.member;
    switch (table->ordering.kind) {
    case ORDER_BY_KEYS:
        return compare_keys(table, a, b, table->settings->keys.count);
    case ORDER_BY_METRIC:
        return COMPARE(metric_rank(table, b), metric_rank(table, a));
    case ORDER_BY_KERNEL:
        return COMPARE(b->in_kernel[member].period, a->in_kernel[member].period);
    case ORDER_BY_USER:
        return COMPARE(b->in_user[member].period, a->in_user[member].period);
    case ORDER_BY_SAMPLES:
        return COMPARE(b->self[member].samples, a->self[member].samples);
    default:
        return 0;
    }
}

static int compare_periods(const struct table *table, const struct row *a, const struct row *b)
{
    u32 member = table->ordering.member;
    if (a->children && table->ordering.kind != ORDER_BY_OWN_PERIOD) {
        if (a->children[member].period != b->children[member].period)
            return COMPARE(b->children[member].period, a->children[member].period);
        /* Among equals, a caller stands above what it calls. */
        if (table->ordering.kind == ORDER_BY_PERIOD)
            return COMPARE(a->self[member].period, b->self[member].period);
    }
    return COMPARE(b->self[member].period, a->self[member].period);
}

struct row_order {
    const struct table *table;
};

/* Ties go to the other members in order, and then to the rows' arrival, so that the order is always the same.
 */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct table *table = ((const struct row_order *)context)->table;
    const struct row *a = left;
    const struct row *b = right;
    bool first_key_orders = table->settings->keys.count && table_dimension(table, 0)->orders_rows;
    int order = first_key_orders ? compare_keys(table, a, b, 1) : 0;
    if (!order)
        order = compare_as_asked(table, a, b);
    if (!order)
        order = compare_periods(table, a, b);
    for (size_t i = 0; !order && i < table->events.count; i++)
        order = COMPARE(row_weights(b)[i].period, row_weights(a)[i].period);
    return order ? order : COMPARE(a->id, b->id);
}

/* In a table of just the time on the CPU, off it, and both. */
static u32 find_total_time(const struct table *table)
{
    enum { ON_CPU, OFF_CPU, TOTAL, MEMBERS };
    bool is_of_time = table->events.count == MEMBERS && event_is_clock(&table_event(table, ON_CPU)->attr) &&
                      table_event(table, OFF_CPU)->is_off_cpu && table_event(table, TOTAL)->is_off_cpu;
    return is_of_time ? TOTAL : NO_ID;
}

void table_sort_rows(const struct table *table, struct row *rows, size_t count)
{
    struct row_order order = {table};
    if (count > 1)
        qsort_r(rows, count, sizeof *rows, compare_rows, &order);
}

void table_sort(struct table *table, struct ordering ordering)
{
    table->ordering = ordering;
    if (ordering.member >= table->events.count)
        table->ordering.member = table->total_time == NO_ID ? 0 : table->total_time;
    table_sort_rows(table, table->rows.items, table->rows.count);
}

/* Making a table. */

static bool can_be_smeared(const struct table *table)
{
    FOR_EACH_KEY (key, &table->settings->keys)
        if (!key->dimension->bounds_counter)
            return true;
    return false;
}

void table_estimate_row(const struct table *table, struct row *row)
{
    if (!table->metrics.count)
        return;
    table_estimate(table, row->evidence, row->metrics);
    if (row->children_evidence)
        table_estimate(table, row->children_evidence, row->children_metrics);
}

/* Rows that were made only to be compared with hold nothing. */
static void drop_empty_rows(struct table *table)
{
    size_t kept = 0;
    FOR_EACH (row, &table->rows)
        if (weights_have_samples(row_weights(row), table->events.count))
            table->rows.items[kept++] = *row;
    table->rows.count = kept;
}

static bool has_wanted_name(const struct table *table, const struct row *row)
{
    const char *part = table->settings->name_part;
    return !part || strstr(code_function_in(table->code, row->frame)->name, part);
}

static bool has_enough_samples(const struct table *table, const struct row *row)
{
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += row_weights(row)[i].samples;
    return samples >= table->settings->least_samples;
}

static void take_from_totals(struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->events.count; i++) {
        table->totals[i].samples -= row->self[i].samples;
        table->totals[i].period -= row->self[i].period;
    }
}

/* A name is a filter, and so changes relative percentages. A number of samples only shortens the table. */
static void drop_unwanted_rows(struct table *table)
{
    size_t kept = 0;
    FOR_EACH (row, &table->rows) {
        bool passes = has_wanted_name(table, row);
        if (!passes && table->settings->is_relative)
            take_from_totals(table, row);
        if (passes && has_enough_samples(table, row))
            table->rows.items[kept++] = *row;
    }
    table->rows.count = kept;
}

static void set_member(struct table *table, u32 event, u32 member)
{
    while (table->members.count <= event)
        vector_push(&table->members, NO_ID);
    table->members.items[event] = member;
}

static void index_members(struct table *table)
{
    for (u32 member = 0; member < table->events.count; member++) {
        set_member(table, table->events.items[member], member);
        FOR_EACH (part, &table_event(table, member)->parts)
            set_member(table, *part, member);
    }
}

static bool has_any_value(const struct table *table, const struct topdown_tree *tree)
{
    FOR_EACH (node, tree)
        if (!table->metrics.items[node->binding].withheld)
            return true;
    return false;
}

static void find_topdown_tree(struct table *table)
{
    SCOPED(topdown_forest) forest;
    topdown_forest_init(&forest, &table->metrics, profile_events(table->profile));
    FOR_EACH (tree, &forest)
        if (!table->topdown.count && has_any_value(table, tree))
            table->topdown = TAKE(*tree);
    table->shows_one_member =
        table->topdown.count && table->settings->metrics->topdown.standing == TOPDOWN_ALONE;
}

static void fill_table(struct table *table)
{
    const struct table_settings *settings = table->settings;
    index_members(table);
    table->recent_rows = NEW_ARRAY(struct recent_row, code_frame_count(table->code));
    table->whole.events = allocate(table, table->events.count, sizeof(struct sampled));
    table->totals = allocate(table, table->events.count, sizeof(struct weight));
    if (!settings->is_relative)
        for (size_t i = 0; i < table->events.count; i++)
            table->totals[i] = profile_set_aside(table->profile, table->events.items[i]);
    struct evidence evidence = profile_evidence(table->profile, &table->events);
    if (settings->metrics)
        binding_list_init(&table->metrics, settings->metrics, &evidence);
    find_topdown_tree(table);

    if (settings->with_children)
        add_children(table);
    add_entries(table);
    if (!can_be_smeared(table))
        table->whole.intervals = 0;
    FOR_EACH (row, &table->rows)
        table_estimate_row(table, row);
    drop_empty_rows(table);
    if (settings->name_part || settings->least_samples)
        drop_unwanted_rows(table);
    table->total_time = settings->adds_up_time ? find_total_time(table) : NO_ID;
    table_sort(table, settings->ordering);
}

void table_init_like(struct table *table, const struct table *model, const struct table_settings *settings)
{
    *table = (struct table){.profile = model->profile,
                            .code = model->code,
                            .settings = settings,
                            .stacks = model->stacks,
                            .is_group = model->is_group};
    vector_assign(&table->events, &model->events);
    event_items_copy(&table->own, &model->own);
    fill_table(table);
}

void table_deinit(struct table *table)
{
    id_list_deinit(&table->events);
    id_list_deinit(&table->members);
    event_items_deinit(&table->own);
    binding_list_deinit(&table->metrics);
    vector_deinit(&table->topdown);
    vector_deinit(&table->rows);
    string_table_deinit(&table->row_values);
    id_map_deinit(&table->rows_by_subject);
    free(table->recent_rows);
    id_map_deinit(&table->last_entry);
    id_list_deinit(&table->earlier_entries);
    arena_deinit(&table->storage);
}

/* Unless all are empty. */
static void drop_empty_tables(struct table_list *tables)
{
    bool has_samples = false;
    FOR_EACH (table, tables)
        if (table_sample_count(table))
            has_samples = true;
    size_t kept = 0;
    FOR_EACH (table, tables) {
        if (has_samples && !table_sample_count(table))
            table_deinit(table);
        else
            tables->items[kept++] = *table;
    }
    tables->count = kept;
}

/* Unless all are empty. */
static void drop_empty_members(struct table *table)
{
    SCOPED(id_list) sampled = {0};
    for (size_t i = 0; i < table->events.count; i++)
        if (table->totals[i].samples)
            vector_push(&sampled, table->events.items[i]);
    if (!sampled.count || sampled.count == table->events.count)
        return;
    SCOPED(table) whole = *table;
    vector_assign(&whole.events, &sampled);
    table_init_like(table, &whole, whole.settings);
}

void table_list_init(struct table_list *tables, const struct profile *profile,
                     const struct weighted_stacks *stacks, const struct table_settings *settings)
{
    *tables = (struct table_list){0};
    SCOPED(table_plan) plan;
    table_plan_init(&plan, profile, settings->metrics, settings->grouping, settings->kinds);
    FOR_EACH (planned, &plan)
        vector_push(tables, (struct table){.events = TAKE(planned->events), .is_group = planned->is_group});
    /* For a few tables it is quicker to pass over what is not theirs. */
    enum { FEW_TABLES = 8 };
    SCOPED(event_index) index = {0};
    if (tables->count > FEW_TABLES)
        event_index_init(&index, profile, stacks);
    FOR_EACH (table, tables) {
        table->own = event_index_select(&index, profile, &table->events);
        table->profile = profile;
        table->code = profile_code(profile);
        table->settings = settings;
        table->stacks = stacks;
        fill_table(table);
        if (settings->skips_empty)
            drop_empty_members(table);
    }
    /* Such as that of the leader which Intel's loads need. */
    if (profile_settings(profile)->weighs_by_latency || settings->skips_empty)
        drop_empty_tables(tables);
}

void table_list_deinit(struct table_list *tables)
{
    FOR_EACH (table, tables)
        table_deinit(table);
    vector_deinit(tables);
}
