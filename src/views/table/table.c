#include "views/table/table.h"

void table_deinit(struct table *table)
{
    id_list_deinit(&table->events);
    id_list_deinit(&table->members);
    event_items_deinit(&table->own);
    binding_list_deinit(&table->metrics);
    vector_deinit(&table->topdown);
    vector_deinit(&table->rows);
    row_index_deinit(&table->index);
    free(table->whole.events);
    free(table->totals);
    id_map_deinit(&table->last_entry);
    id_list_deinit(&table->earlier_entries);
    shared_arena_deinit(&table->storage);
}

void table_list_deinit(struct table_list *tables)
{
    FOR_EACH (table, tables)
        table_deinit(table);
    vector_deinit(tables);
}

/* Finding rows. */

void table_values_of(const struct table *table, struct subject subject, u64 *values)
{
    for (size_t i = 0; i < table->settings->keys.count; i++)
        values[i] = profile_value(table->profile, table_dimension(table, i), subject);
}

u32 table_row_with_values(const struct table *table, const u64 *values)
{
    const struct stored_row *row = row_index_find(&table->index, values, table->settings->keys.count);
    return row ? row->id : NO_ID;
}

static u32 look_up_frame(const struct table *table, u32 context, u32 frame)
{
    if (code_function_in(table->code, frame)->kind == FUNCTION_CUT)
        return NO_ID;
    u64 values[DIMENSION_LIMIT];
    table_values_of(table, (struct subject){context, frame, NO_ID}, values);
    return table_row_with_values(table, values);
}

u32 table_row_of_frame(const struct table *table, struct recent_row *recent, u32 context, u32 frame)
{
    struct recent_row *slot = recent_row_slot(recent, context, frame);
    if (UNLIKELY(!recent_row_is(slot, context, frame)))
        *slot = (struct recent_row){context + 1, frame, look_up_frame(table, context, frame)};
    return slot->row;
}

/* The stacks and the entries that are the table's. */

static u32 member_of_event(const struct table *table, u32 event)
{
    return event < table->members.count ? table->members.items[event] : NO_ID;
}

static bool admits(const struct table *table, u32 context, u32 frame)
{
    const struct table_settings *settings = table->settings;
    return settings->admits(settings->context, table->profile, (struct subject){context, frame, NO_ID});
}

static u32 member_of_stack(const struct table *table, const struct weighted_stack *stack)
{
    if (table->settings->admits && !admits(table, stack->context, stack->own_frame))
        return NO_ID;
    return member_of_event(table, stack->event);
}

/* The frames of the stacks lie all over memory, and so do their functions. */
static ALWAYS_INLINE void fetch_ahead(const struct table *table, size_t id)
{
    enum { FAR = 8, NEAR = 3, MOST_FUNCTIONS = 6 };
    const struct weighted_stacks *stacks = table->stacks;
    if (id + FAR >= stacks->count)
        return;
    __builtin_prefetch(weighted_stacks_new_frames(stacks, id + FAR));
    const u32 *frames = weighted_stacks_new_frames(stacks, id + NEAR);
    u32 count = stacks->items[id + NEAR].depth - stacks->shared[id + NEAR];
    for (u32 i = 0; i < MIN(count, MOST_FUNCTIONS); i++)
        __builtin_prefetch(code_function_in(table->code, frames[i]));
}

bool stack_cursor_next(struct stack_cursor *cursor)
{
    const struct weighted_stacks *stacks = cursor->table->stacks;
    cursor->kept = cursor->stack ? cursor->stack->depth : 0;
    while (cursor->next < cursor->end) {
        cursor->id = selection_at(&cursor->table->own.stacks, cursor->next++);
        cursor->stack = &stacks->items[cursor->id];
        cursor->kept = MIN(cursor->kept, stacks->shared[cursor->id]);
        cursor->member = member_of_stack(cursor->table, cursor->stack);
        if (cursor->member != NO_ID) {
            fetch_ahead(cursor->table, cursor->id);
            return true;
        }
    }
    return false;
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

/* Links the entries of each function in a list, from the last to the first. */
static void index_entries(struct table *table)
{
    const struct entry_list *entries = profile_entries(table->profile);
    for (u32 id = 0; id < entries->count; id++) {
        const struct entry *entry = &entries->items[id];
        u32 function = entry->weight.samples ? code_function_at(table->code, entry->location) : NO_ID;
        vector_push(&table->earlier_entries, id_map_find(&table->last_entry, 0, function));
        if (function != NO_ID)
            id_map_set(&table->last_entry, 0, function, id);
    }
}

void table_entries_in(struct table *table, u32 function, struct id_list *entries)
{
    if (!table->earlier_entries.count)
        index_entries(table);
    u32 last = id_map_find(&table->last_entry, 0, function);
    for (u32 id = last; id != NO_ID; id = table->earlier_entries.items[id])
        vector_push(entries, id);
}

/* Evidence and metrics. */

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

void table_add_sums(const struct table *table, struct row_evidence *evidence, u32 member,
                    const struct stack_sums *sums)
{
    sampled_add(&evidence->events[member], sums->sampled);
    if (event_samples_for_group(table_event(table, member))) {
        evidence->intervals += sums->sampled.samples;
        evidence->began_here += sums->began_here;
    }
}

void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates)
{
    struct evidence measured = profile_evidence(table->profile, &table->events);
    for (size_t i = 0; i < table->metrics.count; i++)
        estimates[i] = binding_estimate(&table->metrics.items[i], &measured, evidence, &table->whole);
}

void table_estimate_row(const struct table *table, struct row *row)
{
    if (!table->metrics.count)
        return;
    table_estimate(table, row->evidence, row->metrics);
    if (row->children_evidence)
        table_estimate(table, row->children_evidence, row->children_metrics);
}

/* The rows of other views. */

struct row table_empty_row(const struct table *table, const struct row *model, struct arena *storage)
{
    void *memory = arena_allocate(storage, table->format.size);
    struct stored_row *stored = stored_row_init(memory, &table->format, model->values, model->frame);
    stored->id = model->id;
    return row_from(stored, &table->format);
}

void table_add_stack(const struct table *table, struct row *row, u32 member,
                     const struct weighted_stack *stack, bool is_own)
{
    const struct stack_sums *sums = &stack->sums;
    weight_add(&row->children[member], sums->weight);
    if (row->children_evidence)
        table_add_sums(table, row->children_evidence, member, sums);
    if (!is_own)
        return;
    weight_add(&row->self[member], sums->weight);
    if (table->settings->splits_modes)
        row_add_to_mode(row, member, code_function_in(table->code, stack->own_frame)->cpu_mode, sums->weight);
    if (row->evidence)
        table_add_sums(table, row->evidence, member, sums);
}
