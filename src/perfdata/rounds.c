#include "perfdata/rounds.h"

#include "base/containers/sort.h"

struct timed_record {
    u64 time;
    const u8 *bytes;
};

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

static struct error *hold(void *context, const struct record *record)
{
    struct round_sorter *sorter = context;
    u64 time = schema_time_of(sorter->schema, record, 0);
    vector_push(&sorter->waiting, (struct timed_record){time, record->bytes});
    sorter->newest = MAX(sorter->newest, time);
    return NULL;
}

struct error *round_sorter_add(struct round_sorter *sorter, struct output *round, struct record_sink sink)
{
    u64 safe = sorter->newest;
    TRY(records_visit(round, (struct record_sink){sorter, hold}));
    vector_sort_by(&sorter->waiting, time);

    size_t ready = vector_count_up_to(&sorter->waiting, time, safe);
    struct error *error = NULL;
    for (size_t i = 0; i < ready && !error; i++) {
        struct record record;
        record_frame(&record, sorter->waiting.items[i].bytes, UINT16_MAX, 0);
        error = sink.take(sink.context, &record);
    }
    vector_splice(&sorter->waiting, 0, ready, 0);

    struct output emptied = sorter->previous;
    sorter->previous = *round;
    *round = emptied;
    round->size = 0;
    return error;
}

void round_sorter_deinit(struct round_sorter *sorter)
{
    vector_deinit(&sorter->waiting);
    output_deinit(&sorter->previous);
}
