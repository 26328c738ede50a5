#include "perfdata/rounds.h"

#include "base/containers/sort.h"
#include "base/threads/parallel.h"

size_t round_size(const struct round *round)
{
    size_t size = round->first.size;
    FOR_EACH (piece, &round->others)
        size += piece->size;
    return size;
}

void round_empty(struct round *round)
{
    round->first.size = 0;
    FOR_EACH (piece, &round->others)
        piece->size = 0;
}

void round_deinit(struct round *round)
{
    output_deinit(&round->first);
    FOR_EACH (piece, &round->others)
        output_deinit(piece);
    vector_deinit(&round->others);
}

struct error *records_visit(const struct output *bytes, struct record_sink sink)
{
    const u8 *start = (const u8 *)bytes->bytes;
    size_t offset = 0;
    struct record record;
    while (offset < bytes->size && record_frame(&record, start + offset, bytes->size - offset, offset)) {
        TRY(sink.take(sink.context, &record));
        offset += record.size;
    }
    return NULL;
}

struct error *round_visit(const struct round *round, struct record_sink sink)
{
    for (size_t i = 0; i < round_piece_count(round); i++)
        TRY(records_visit(round_piece(round, i), sink));
    return NULL;
}

struct error *record_batch_visit(struct record_batch batch, struct record_sink sink)
{
    for (size_t i = 0; i < batch.count; i++) {
        struct record record = record_batch_at(batch, i);
        TRY(sink.take(sink.context, &record));
    }
    return NULL;
}

/* Sorting */

struct piece_index {
    const struct schema *schema;
    VECTOR(struct timed_record) records;
    VECTOR(struct span) side_band;
};

static struct error *index_record(void *context, const struct record *record)
{
    struct piece_index *index = context;
    u64 time = schema_time_of(index->schema, record, 0);
    vector_push(&index->records, (struct timed_record){time, record->bytes});
    if (record->type != PERF_RECORD_SAMPLE)
        vector_push(&index->side_band, (struct span){record->bytes, record->size});
    return NULL;
}

struct indexing {
    struct round_sorter *sorter;
    const struct round *round;
};

/* Each record says where the next one lies, so this waits for memory at every step. */
static void index_piece(void *context, size_t piece)
{
    const struct indexing *indexing = context;
    /* A copy, as its neighbours in memory are other threads'. */
    struct piece_index index = indexing->sorter->indexes.items[piece];
    index.schema = indexing->sorter->schema;
    index.records.count = 0;
    index.side_band.count = 0;
    succeeded(records_visit(round_piece(indexing->round, piece), (struct record_sink){&index, index_record}));
    indexing->sorter->indexes.items[piece] = index;
}

static void index_pieces(struct round_sorter *sorter, const struct round *round)
{
    struct indexing indexing = {sorter, round};
    size_t count = round_piece_count(round);
    vector_cover(&sorter->indexes, count - 1);
    if (parallel_is_worth_cutting(round_size(round))) {
        parallel_for(count, index_piece, &indexing);
        return;
    }
    for (size_t i = 0; i < count; i++)
        index_piece(&indexing, i);
}

struct record_batch round_sorter_begin_round(struct round_sorter *sorter, const struct round *round,
                                             struct output *side_band)
{
    index_pieces(sorter, round);
    for (size_t i = 0; i < round_piece_count(round); i++) {
        const struct piece_index *index = &sorter->indexes.items[i];
        FOR_EACH (record, &index->records)
            vector_push(&sorter->waiting, *record);
        for (size_t j = 0; side_band && j < index->side_band.count; j++)
            output_bytes(side_band, index->side_band.items[j].bytes, index->side_band.items[j].size);
    }
    vector_sort_by(&sorter->waiting, time);

    sorter->safe_count = vector_count_up_to(&sorter->waiting, time, sorter->newest);
    if (sorter->waiting.count)
        sorter->newest = MAX(sorter->newest, vector_last(&sorter->waiting)->time);
    return (struct record_batch){sorter->waiting.items, sorter->safe_count};
}

void round_sorter_end_round(struct round_sorter *sorter, struct round *round)
{
    vector_splice(&sorter->waiting, 0, sorter->safe_count, 0);
    struct round used_up = sorter->previous;
    sorter->previous = *round;
    *round = used_up;
    round_empty(round);
}

struct error *round_sorter_add(struct round_sorter *sorter, struct output *round, struct record_sink sink)
{
    struct round whole = {.first = *round};
    struct error *error = record_batch_visit(round_sorter_begin_round(sorter, &whole, NULL), sink);
    round_sorter_end_round(sorter, &whole);
    *round = TAKE(whole.first);
    round_deinit(&whole);
    return error;
}

void round_sorter_deinit(struct round_sorter *sorter)
{
    FOR_EACH (index, &sorter->indexes) {
        vector_deinit(&index->records);
        vector_deinit(&index->side_band);
    }
    vector_deinit(&sorter->indexes);
    vector_deinit(&sorter->waiting);
    round_deinit(&sorter->previous);
}
