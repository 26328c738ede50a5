/* Each *part* of the stacks or of the entries is added up into rows of its own. Of the rows that have the
 * same values, that of the earliest part then takes in the others, and so ids are in the order of arrival. */
#include "views/table/sums.h"

#include "base/threads/parallel.h"
#include "base/threads/ranges.h"

enum { STACK_COST = 512, ENTRY_COST = 64 };

struct part {
    struct table *table;
    struct range stacks;
    struct range entries;

    struct row_set rows;
    struct recent_row *recent; /* with places in `rows` */
    struct arena_share storage;
    struct weight *totals;
    struct row_evidence whole;

    /* The places of its rows, by the set of the table's index that they belong in. */
    u32 *by_set;
    u32 set_starts[MOST_RANGES + 1];
    u32 first_id;
};

struct adding {
    struct table *table;
    VECTOR(struct part) parts;
    u32 *new_rows; /* how many each part has brought to each set */
    struct keyed_row *by_id;
};

static void adding_deinit(struct adding *adding)
{
    FOR_EACH (part, &adding->parts) {
        row_set_deinit(&part->rows);
        free(part->totals);
        free(part->whole.events);
        free(part->by_set);
    }
    vector_deinit(&adding->parts);
    free(adding->new_rows);
}

/* The rows of a part. */

static u32 intern_row(struct part *part, struct subject subject)
{
    const struct row_format *format = &part->table->format;
    u64 values[DIMENSION_LIMIT];
    table_values_of(part->table, subject, values);
    u64 hash = row_hash(values, format->needs.key_count);
    if (UNLIKELY(part->rows.count == part->rows.capacity))
        row_set_reserve(&part->rows, part->rows.count + 1);
    u32 *slot = row_set_probe(&part->rows, hash, values, format->needs.key_count);
    if (!*slot) {
        void *memory = arena_share_allocate(&part->storage, format->size);
        row_set_fill(&part->rows, slot,
                     (struct keyed_row){hash, stored_row_init(memory, format, values, subject.frame)});
    }
    return *slot - 1;
}

/* NO_ID for the marker of a cut. */
static inline u32 place_of_frame(struct part *part, u32 context, u32 frame)
{
    struct recent_row *recent = recent_row_slot(part->recent, context, frame);
    if (UNLIKELY(!recent_row_is(recent, context, frame))) {
        bool is_cut = frame != NO_ID && code_function_in(part->table->code, frame)->kind == FUNCTION_CUT;
        u32 place = is_cut ? NO_ID : intern_row(part, (struct subject){context, frame, NO_ID});
        *recent = (struct recent_row){context + 1, frame, place};
    }
    return recent->row;
}

static inline struct row row_at(const struct part *part, u32 place)
{
    return row_from(part->rows.items[place].row, &part->table->format);
}

/* A row's own samples. */

static u32 place_of_entry(struct part *part, const struct entry *entry, bool is_of_branches)
{
    const struct table *table = part->table;
    u32 frame = code_own_frame(table->code, entry->location);
    if (!is_of_branches)
        return place_of_frame(part, entry->context, frame);
    u32 target = code_own_frame(table->code, profile_far_end(table->profile, entry)->location);
    return intern_row(part, (struct subject){entry->context, frame, target});
}

static bool began_in_row(struct part *part, const struct entry *entry, u32 place)
{
    if (entry->far_end == NO_ID)
        return false;
    const struct far_end *start = profile_far_end(part->table->profile, entry);
    return place_of_frame(part, start->context, code_own_frame(part->table->code, start->location)) == place;
}

static void add_entries(struct part *part)
{
    const struct table *table = part->table;
    bool is_of_branches = profile_settings(table->profile)->counts_branches;
    const struct entry *entries = profile_entries(table->profile)->items;
    for (size_t i = part->entries.first; i < part->entries.end; i++) {
        const struct entry *entry = &entries[selection_at(&table->own.entries, i)];
        u32 member = table_member_of_entry(table, entry);
        if (member == NO_ID)
            continue;
        u32 place = place_of_entry(part, entry, is_of_branches);
        struct row row = row_at(part, place);
        weight_add(&row.self[member], entry->weight);
        weight_add(&part->totals[member], entry->weight);
        if (row.in_kernel && row.in_user)
            row_add_to_mode(&row, member, cpu_mode_of(code_location(table->code, entry->location).mode),
                            entry->weight);
        if (!row.evidence)
            continue;
        bool began_there = !is_of_branches && began_in_row(part, entry, place);
        table_add_evidence(table, row.evidence, entry, member, began_there);
        table_add_evidence(table, &part->whole, entry, member, false);
    }
}

/* The samples of all that a row calls. A row is opened when the first stack passes through a frame of it, and
 * closed after the last, when its sum goes to the row and to its caller. While it is open, further frames of
 * it are passed over, so that recursion counts once. */

struct open_row {
    u32 place;
    u32 depth; /* of its frame */
    struct stack_sums sums;
};

struct open_rows {
    VECTOR_OF(struct open_row); /* the outermost first, after one that stands for the root */
    VECTOR(bool) is_open;       /* by place */
    u32 member;
};

static void open_rows_deinit(struct open_rows *open)
{
    vector_deinit(&open->is_open);
    vector_deinit(open);
}

static inline void open_row(struct open_rows *open, u32 place, u32 depth)
{
    if (place == NO_ID)
        return;
    if (UNLIKELY(place >= open->is_open.count))
        vector_extend(&open->is_open, place + 1);
    if (open->is_open.items[place])
        return;
    open->is_open.items[place] = true;
    vector_push(open, (struct open_row){place, .depth = depth});
}

static inline void add_sums(struct stack_sums *sums, struct stack_sums more)
{
    weight_add(&sums->weight, more.weight);
    sampled_add(&sums->sampled, more.sampled);
    sums->began_here += more.began_here;
}

/* Those of the frames from that depth on. */
static void close_rows(struct part *part, struct open_rows *open, u32 depth)
{
    while (open->count > 1 && vector_last(open)->depth >= depth) {
        const struct open_row *closed = vector_last(open);
        open->count--;
        add_sums(&vector_last(open)->sums, closed->sums);
        open->is_open.items[closed->place] = false;
        struct row row = row_at(part, closed->place);
        ASSUME(row.children);
        weight_add(&row.children[open->member], closed->sums.weight);
        if (row.children_evidence)
            table_add_sums(part->table, row.children_evidence, open->member, &closed->sums);
    }
}

static void add_children(struct part *part)
{
    SCOPED(open_rows) open = {0};
    SCOPED(id_list) scratch = {0};
    vector_push(&open, (struct open_row){.place = NO_ID});
    struct stack_cursor cursor = table_stacks_in(part->table, part->stacks.first, part->stacks.end);
    while (stack_cursor_next(&cursor)) {
        const struct weighted_stack *stack = cursor.stack;
        close_rows(part, &open, cursor.kept);
        open.member = cursor.member;
        const u32 *frames =
            weighted_stacks_frames_from(part->table->stacks, cursor.id, cursor.kept, &scratch);
        for (u32 i = 0; i < stack->depth - cursor.kept; i++)
            if (i == 0 || frames[i] != frames[i - 1])
                open_row(&open, place_of_frame(part, stack->context, frames[i]), cursor.kept + i);

        /* With inlined calls or lines, the samples' own row need not be that of any frame of their stack. */
        open_row(&open, place_of_frame(part, stack->context, stack->own_frame), stack->depth);
        add_sums(&vector_last(&open)->sums, stack->sums);
        close_rows(part, &open, stack->depth);
    }
    close_rows(part, &open, 0);
}

/* Joining the parts. */

static void list_by_set(struct part *part)
{
    const struct row_index *index = &part->table->index;
    u32 next[MOST_RANGES] = {0};
    FOR_EACH (row, &part->rows)
        part->set_starts[row_index_set_of(index, row->key) + 1]++;
    for (size_t set = 0; set < index->set_count; set++) {
        next[set] = part->set_starts[set];
        part->set_starts[set + 1] += part->set_starts[set];
    }
    part->by_set = NEW_ARRAY(u32, part->rows.count);
    for (u32 place = 0; place < part->rows.count; place++)
        part->by_set[next[row_index_set_of(index, part->rows.items[place].key)]++] = place;
}

static void add_up_part(void *context, size_t index)
{
    const struct adding *adding = context;
    struct part part = adding->parts.items[index]; /* away from what other threads write to */
    part.table = adding->table;
    part.storage = (struct arena_share){.arena = &adding->table->storage};
    part.recent = NEW_ARRAY(struct recent_row, RECENT_ROW_COUNT);
    part.totals = NEW_ARRAY(struct weight, part.table->events.count);
    part.whole.events = NEW_ARRAY(struct sampled, part.table->events.count);
    if (part.stacks.end)
        add_children(&part);
    add_entries(&part);
    free(TAKE(part.recent));
    free(TAKE(part.rows.slots));
    list_by_set(&part);
    adding->parts.items[index] = part;
}

/* A row that another has taken in is left with NO_ID as its id. */
static u32 add_part_to_set(const struct part *part, size_t number, struct row_set *set)
{
    enum { FETCHED_AHEAD = 8 };
    const struct row_format *format = &part->table->format;
    size_t earlier = set->count;
    u32 end = part->set_starts[number + 1];
    for (u32 i = part->set_starts[number]; i < end; i++) {
        if (i + FETCHED_AHEAD < end)
            __builtin_prefetch(&part->rows.items[part->by_set[i + FETCHED_AHEAD]]);
        struct keyed_row row = part->rows.items[part->by_set[i]];
        u32 *slot = row_set_probe(set, row.key, row.row->values, format->needs.key_count);
        if (*slot) {
            stored_row_add(set->items[*slot - 1].row, row.row, format);
            row.row->id = NO_ID;
        } else {
            row_set_fill(set, slot, row);
        }
    }
    return (u32)(set->count - earlier);
}

static void fill_set(void *context, size_t number)
{
    const struct adding *adding = context;
    size_t most_rows = 0;
    FOR_EACH (part, &adding->parts)
        most_rows += part->set_starts[number + 1] - part->set_starts[number];
    struct row_set set = {0};
    row_set_reserve(&set, most_rows);
    for (size_t i = 0; i < adding->parts.count; i++)
        adding->new_rows[number * adding->parts.count + i] =
            add_part_to_set(&adding->parts.items[i], number, &set);
    adding->table->index.sets[number] = set;
}

static void number_rows(void *context, size_t index)
{
    const struct adding *adding = context;
    const struct part *part = &adding->parts.items[index];
    u32 id = part->first_id;
    FOR_EACH (item, &part->rows) {
        if (item->row->id == NO_ID)
            continue;
        item->row->id = id;
        adding->by_id[id] = (struct keyed_row){id, item->row};
        id++;
    }
}

static void add_totals(struct adding *adding)
{
    struct table *table = adding->table;
    for (size_t i = 0; i < adding->parts.count; i++) {
        struct part *part = &adding->parts.items[i];
        for (size_t member = 0; member < table->events.count; member++)
            weight_add(&table->totals[member], part->totals[member]);
        row_evidence_add(&table->whole, &part->whole, table->events.count);
        part->first_id = (u32)table->row_id_limit;
        for (size_t set = 0; set < table->index.set_count; set++)
            table->row_id_limit += adding->new_rows[set * adding->parts.count + i];
    }
}

/* The last range of the stacks shares a part with the first of the entries, so a small table has one part. */
static void plan_parts(struct adding *adding)
{
    const struct table *table = adding->table;
    struct ranges stacks =
        ranges_for(table->settings->with_children ? table_stack_count(table) : 0, STACK_COST);
    size_t entry_count = selection_count(&table->own.entries, profile_entries(table->profile)->count);
    struct ranges entries = ranges_for(entry_count, ENTRY_COST);
    struct part *parts = vector_extend(&adding->parts, stacks.count + entries.count - 1);
    for (size_t i = 0; i < stacks.count; i++)
        parts[i].stacks = range_at(stacks, i);
    for (size_t i = 0; i < entries.count; i++)
        parts[stacks.count - 1 + i].entries = range_at(entries, i);
}

struct keyed_row *table_add_up(struct table *table)
{
    SCOPED(adding) adding = {.table = table};
    plan_parts(&adding);
    size_t set_count = MIN(adding.parts.count, MOST_RANGES);
    table->index = (struct row_index){NEW_ARRAY(struct row_set, set_count), set_count};
    parallel_for(adding.parts.count, add_up_part, &adding);

    adding.new_rows = NEW_ARRAY(u32, set_count * adding.parts.count);
    parallel_for(set_count, fill_set, &adding);
    add_totals(&adding);
    adding.by_id = memory_for_array(table->row_id_limit, sizeof *adding.by_id);
    parallel_for(adding.parts.count, number_rows, &adding);
    return adding.by_id;
}
