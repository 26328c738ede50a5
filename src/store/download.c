#include "store/download.h"

#include "store/stored_frames.h"

void download_deinit(struct download *download)
{
    vector_deinit(&download->rows);
    map_deinit(&download->frames);
    FOR_EACH (stack, &download->stacks)
        id_list_deinit(stack);
    map_deinit(&download->stacks);
    string_table_deinit(&download->texts);
    string_table_deinit(&download->label_keys);
    FOR_EACH (labels, &download->label_sets)
        labels_deinit(labels);
    vector_deinit(&download->label_sets);
}

/* What the rows are told apart by. Each column less is less work for the server. */
struct needs {
    bool comm;
    bool stack; /* or else just its innermost frame */
    bool stack_end;
    bool began;
    VECTOR(const char *) labels;
};

struct fetcher {
    struct download *download;
    const struct stored_selection *selection;
    struct binary_set *binaries;
    struct needs needs;
    u64 *sample_counts; /* by batch */
    bool has_wrong_row;
};

static void fetcher_deinit(struct fetcher *fetcher)
{
    vector_deinit(&fetcher->needs.labels);
    free(fetcher->sample_counts);
}

static bool has_leader_sampling(const struct stored_selection *selection)
{
    FOR_EACH (setup, &selection->setups)
        FOR_EACH (event, &setup->events.list.events)
            if (event_samples_for_group(event))
                return true;
    return false;
}

static struct needs needs_of(const struct stored_selection *selection,
                             const struct profile_settings *settings)
{
    const struct filter_request *filter = settings->filter;
    const struct dimension *comm = dimension_of(DIMENSION_COMM);
    bool has_patterns = settings->parent || (filter && !stack_patterns_are_empty(&filter->stacks));
    struct needs needs = {
        .comm = dimension_list_find(&settings->dimensions, comm) != NO_ID ||
                (filter && filter_request_for(filter, comm)),
        .stack = settings->stacks == STACKS_KEPT || has_patterns || settings->max_stack,
        .stack_end = settings->stacks != STACKS_IGNORED,
        .began = settings->follows_intervals && has_leader_sampling(selection),
    };
    for (size_t i = 0; i < settings->dimensions.count; i++)
        if (settings->dimensions.items[i]->label)
            vector_push(&needs.labels, settings->dimensions.items[i]->label);
    return needs;
}

/* Samples. */

static char *keys_of_rows(const struct fetcher *fetcher)
{
    const struct needs *needs = &fetcher->needs;
    SCOPED(output) keys = {0};
    output_format(&keys, "%s, event, spans_gap", selection_batch_column(fetcher->selection));
    output_text(&keys, needs->stack ? ", stack" : ", frame");
    output_text(&keys, needs->stack_end ? ", stack_end" : "");
    output_text(&keys, needs->began ? ", began" : "");
    output_text(&keys, needs->comm ? ", comm" : "");
    for (size_t i = 0; i < needs->labels.count; i++)
        output_format(&keys, ", label_%zu", i);
    return output_take(&keys);
}

static char *source_of_rows(const struct fetcher *fetcher, const char *keys)
{
    const struct stored_selection *selection = fetcher->selection;
    SCOPED(output) sql = {0};
    output_text(&sql, "FROM {db}.samples");
    if (fetcher->needs.labels.count) {
        output_text(&sql, " AS s GLOBAL ALL INNER JOIN (SELECT push");
        for (size_t i = 0; i < fetcher->needs.labels.count; i++) {
            output_text(&sql, ", any(");
            sql_write_label(&sql, fetcher->needs.labels.items[i]);
            output_format(&sql, ") AS label_%zu", i);
        }
        output_format(&sql, " FROM {db}.profiles WHERE %s GROUP BY push) AS p USING push",
                      selection->of_profiles);
    }
    output_format(&sql, " WHERE %s AND ", selection->of_days);
    if (selection->has_labels)
        output_format(&sql, "series GLOBAL IN (SELECT DISTINCT series FROM {db}.profiles WHERE %s) AND ",
                      selection->of_profiles);
    selection_write_pushes(selection, &sql);
    output_format(&sql, " GROUP BY %s ORDER BY %s", keys, keys);
    return output_take(&sql);
}

static u32 frame_numbered(struct download *download, u64 id)
{
    return map_intern(&download->frames, 0, id, (struct stored_frame){0});
}

static u32 take_labels(struct fetcher *fetcher, struct cursor *row)
{
    struct download *download = fetcher->download;
    struct cursor again = *row;
    for (size_t i = 0; i < fetcher->needs.labels.count; i++)
        take_string(row);
    u32 id = string_table_intern_bytes(&download->label_keys, again.next, (size_t)(row->next - again.next));
    if (id < download->label_sets.count)
        return id;
    struct labels *labels = vector_extend(&download->label_sets, 1);
    FOR_EACH (key, &fetcher->needs.labels) {
        AUTO_FREE char *value = take_text(&again);
        labels_add(labels, *key, value);
    }
    return id;
}

static void keep_row(struct fetcher *fetcher, struct summed_row row)
{
    const struct stored_selection *selection = fetcher->selection;
    const struct stored_events *setup = &selection->setups.items[selection->batches.items[row.batch].setup];
    if (row.event >= setup->events.list.events.count) {
        fetcher->has_wrong_row = true;
        return;
    }
    fetcher->sample_counts[row.batch] += row.weight.samples;
    vector_push(&fetcher->download->rows, row);
}

static void take_row(void *context, struct cursor *cursor)
{
    struct fetcher *fetcher = context;
    struct download *download = fetcher->download;
    const struct needs *needs = &fetcher->needs;
    struct summed_row row = {.frame = NO_ID, .stack = NO_ID, .began = NO_ID};
    row.batch = id_map_find(&fetcher->selection->batches.index, 0, cursor_u64(cursor));
    row.event = cursor_u16(cursor);
    row.spans_gap = cursor_u8(cursor);
    u64 place = cursor_u64(cursor);
    u8 end = needs->stack_end ? cursor_u8(cursor) : STACK_WHOLE;
    row.stack_end = end < STACK_END_COUNT ? end : STACK_UNJUDGED;
    u64 began = needs->began ? cursor_u64(cursor) : 0;
    struct span comm = needs->comm ? take_string(cursor) : (struct span){0};
    row.comm = string_table_intern_bytes(&download->texts, comm.bytes ?: (const u8 *)"", comm.size);
    row.labels = take_labels(fetcher, cursor);
    row.weight.samples = cursor_u64(cursor);
    row.weight.period = cursor_u64(cursor);
    row.squares = cursor_double(cursor);
    /* Its profile has come since the selection was made. */
    if (row.batch == NO_ID)
        return;
    if (needs->stack)
        row.stack = map_intern(&download->stacks, 0, place, (struct id_list){0});
    else
        row.frame = frame_numbered(download, place);
    if (began)
        row.began = frame_numbered(download, began);
    keep_row(fetcher, row);
}

static struct error *refuse_missing(const char *table)
{
    return error_hint(
        error_new(ERROR_DAMAGED, "the table %s lacks rows that the chosen profiles need", table),
        "That happens while old days are dropped, or if they were dropped on only some shards. Try again, or "
        "with a later since= in the address.");
}

static struct error *fetch_rows(struct fetcher *fetcher)
{
    const struct stored_selection *selection = fetcher->selection;
    AUTO_FREE char *keys = keys_of_rows(fetcher);
    AUTO_FREE char *columns = text_format("%s, sum(sample_count), sum(period), sum(squares)", keys);
    AUTO_FREE char *rest = source_of_rows(fetcher, keys);
    TRY(server_select(selection->server,
                      (struct query){columns, rest, .context = fetcher, .take_row = take_row}));
    if (fetcher->has_wrong_row)
        return refuse_missing("events");
    for (size_t i = 0; i < selection->batches.count; i++)
        if (fetcher->sample_counts[i] < selection->batches.items[i].sample_count)
            return refuse_missing("samples");
    return NULL;
}

/* Stacks and frames. */

/* `key` is the column of the table that `ids` are values of. The query's `rest` leaves one row for each. */
static struct error *fetch_by_id(struct fetcher *fetcher, const char *key, const struct id_map *ids,
                                 struct query query)
{
    if (!ids->count)
        return NULL;
    SCOPED(output) wanted = {0};
    FOR_EACH_SLOT (slot, ids)
        put_u64(&wanted, slot->key);
    AUTO_FREE char *rest = text_format("FROM {db}.%ss WHERE %s AND %s IN wanted %s", key,
                                       fetcher->selection->of_days, key, query.rest);
    query.rest = rest;
    query.wanted = (struct span){(const u8 *)wanted.bytes, wanted.size};
    query.context = fetcher;
    return server_select(fetcher->selection->server, query);
}

static void take_stack(void *context, struct cursor *row)
{
    struct download *download = ((struct fetcher *)context)->download;
    struct id_list *stack = map_find(&download->stacks, 0, cursor_u64(row));
    struct words frames = take_numbers(row);
    if (!stack || stack->count)
        return;
    for (size_t i = 0; i < frames.count; i++)
        vector_push(stack, frame_numbered(download, words_at(frames, i)));
}

static void take_frame(void *context, struct cursor *row)
{
    const struct fetcher *fetcher = context;
    u64 id;
    struct location location = stored_frame_take_row(fetcher->binaries, row, &id);
    struct stored_frame *frame = map_find(&fetcher->download->frames, 0, id);
    if (frame)
        *frame = (struct stored_frame){location, true};
}

static struct error *fetch_code(struct fetcher *fetcher)
{
    struct download *download = fetcher->download;
    /* Not GROUP BY, since any() of an array is slow. */
    TRY(fetch_by_id(fetcher, "stack", &download->stacks.index,
                    (struct query){"stack, frames", "LIMIT 1 BY stack", .take_row = take_stack}));
    FOR_EACH (stack, &download->stacks)
        if (!stack->count)
            return refuse_missing("stacks");
    TRY(fetch_by_id(
        fetcher, "frame", &download->frames.index,
        (struct query){STORED_FRAME_COLUMNS, "GROUP BY frame ORDER BY frame", .take_row = take_frame}));
    FOR_EACH (frame, &download->frames)
        if (!frame->has_come)
            return refuse_missing("frames");
    FOR_EACH (row, &download->rows)
        if (row->stack != NO_ID)
            row->frame = download->stacks.items[row->stack].items[0];
    return NULL;
}

struct error *download_init(struct download *download, const struct stored_selection *selection,
                            const struct profile_settings *settings, struct binary_set *binaries)
{
    *download = (struct download){0};
    SCOPED(fetcher) fetcher = {download, selection, binaries, needs_of(selection, settings),
                               .sample_counts = NEW_ARRAY(u64, selection->batches.count)};
    struct error *error = fetch_rows(&fetcher) ?: fetch_code(&fetcher);
    return error_wrap(error, "cannot read %s", server_address(selection->server)->name);
}
