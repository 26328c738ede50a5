#include "perfdata/read/indexer.h"

#include "base/threads/parallel.h"
#include "perfdata/read/shared_watcher.h"

void indexer_deinit(struct indexer *indexer)
{
    time_index_deinit(&indexer->index);
}

static void note_switches(struct indexer *indexer, u64 first, u64 last)
{
    if (first && (!indexer->first_switch_time || first < indexer->first_switch_time))
        indexer->first_switch_time = first;
    indexer->last_switch_time = MAX(indexer->last_switch_time, last);
}

static void note_side_band(struct indexer *indexer, const struct record *record, u64 time)
{
    /* A READ record says how long the open waits have lasted. */
    if ((record_is_switch(record) || record->type == PERF_RECORD_READ) && time < FIRST_FALSE_TIME)
        note_switches(indexer, time, time);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        indexer->has_switches = true;
        indexer->has_cpu_wide_switches |= record->type == PERF_RECORD_SWITCH_CPU_WIDE;
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        indexer->has_deferred_chains = true;
        break;
    case PERF_RECORD_MMAP2:
        if (memmem(record->bytes, record->size, "/jit-", strlen("/jit-")))
            indexer->has_jit_dump = true;
        indexer->mapping_count++;
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_KSYMBOL:
        indexer->mapping_count++;
        break;
    default:
        break;
    }
}

static inline void note_samples(struct indexer *indexer, const struct record *first, u64 earliest, u64 latest)
{
    if (UNLIKELY(!indexer->first_sample.bytes)) {
        indexer->first_sample = *first;
        indexer->first_time = earliest;
    }
    indexer->first_time = MIN(indexer->first_time, earliest);
    indexer->last_time = MAX(indexer->last_time, latest);
}

/* Where every sample has its time; or 0 if they have none, or it depends on the event. */
static inline size_t common_time_place(const struct schema *schema)
{
    if (schema->layouts_differ || !schema->formats.count)
        return 0;
    return schema->formats.items[0].layout.head.time;
}

u64 indexer_add(struct indexer *indexer, const struct indexer_input *input, const struct record *record)
{
    struct time_index *index = &indexer->index;
    record_prefetch_following(record);
    u64 time_before = record->offset == input->segment.start ? 0 : index->last_time;
    u64 time = schema_time_of(input->schema, record, time_before);
    time_index_add(index, input->segment_index, record, time);

    u64 next = record->offset + record->size;
    if (UNLIKELY(record->type != PERF_RECORD_SAMPLE)) {
        note_side_band(indexer, record, time);
    } else if (LIKELY(time < FIRST_FALSE_TIME)) {
        size_t time_place = common_time_place(input->schema);
        if (time && time_place)
            next = time_index_add_following(index, &input->segment, time_place);
        note_samples(indexer, record, time, index->last_time);
    }
    return next;
}

static void append(struct indexer *indexer, const struct indexer *later)
{
    time_index_append(&indexer->index, &later->index);
    if (later->first_sample.bytes)
        note_samples(indexer, &later->first_sample, later->first_time, later->last_time);
    note_switches(indexer, later->first_switch_time, later->last_switch_time);
    indexer->mapping_count += later->mapping_count;
    indexer->has_switches |= later->has_switches;
    indexer->has_cpu_wide_switches |= later->has_cpu_wide_switches;
    indexer->has_jit_dump |= later->has_jit_dump;
    indexer->has_deferred_chains |= later->has_deferred_chains;
}

/* A plain record is one that says nothing about the recording, so that a part need not understand it. */
static bool frame_plain(struct record *record, const struct segment *segment, u64 offset)
{
    if (!segment_frame(segment, offset, record))
        return false;
    if (record->type == PERF_RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND)
        return true;
    return record->type < RECORD_FIRST_OF_TOOLS && record_type_name(record->type);
}

static bool has_records_after(const struct segment *segment, struct record record)
{
    enum { CONVINCING_COUNT = 8 };
    for (size_t i = 0; i < CONVINCING_COUNT; i++)
        if (!frame_plain(&record, segment, record.offset + record.size))
            return false;
    return true;
}

/* Nothing marks where a record starts, so this is a guess, among the places that look like a sample. It takes
 * the latest, because the unused part of a copied stack holds what its ring buffer held before. */
static u64 guess_sample(const struct indexer_input *input, u64 from)
{
    const struct segment *segment = &input->segment;
    u64 end = MIN(from + UINT16_MAX, segment->end);
    u64 best = from;
    u64 latest = 0;
    for (u64 offset = from; offset < end; offset += sizeof(u64)) {
        struct record record;
        if (!frame_plain(&record, segment, offset) || record.type != PERF_RECORD_SAMPLE)
            continue;
        u64 time = schema_time_of(input->schema, &record, 0);
        if (time >= latest && has_records_after(segment, record)) {
            best = offset;
            latest = time;
        }
    }
    return best;
}

/* Notes the plain records from an offset up to an end, and returns the offset of the next. */
static u64 index_range(struct indexer *indexer, struct indexer_input input, u64 offset, u64 end,
                       struct shared_watcher *progress)
{
    input.segment.end = end;
    u64 interval = shared_release_interval();
    u64 released = offset;
    struct record record;
    while (frame_plain(&record, &input.segment, offset)) {
        offset = indexer_add(indexer, &input, &record);
        if (UNLIKELY(offset - released >= interval)) {
            mapped_file_release(&input.segment.file, released, offset);
            shared_watcher_add(progress, offset - released);
            released = offset;
        }
    }
    mapped_file_release(&input.segment.file, released, offset);
    shared_watcher_add(progress, offset - released);
    return offset;
}

struct part {
    struct indexer indexer;
    u64 start;
    u64 end;
    u64 reached;
};

struct parts {
    const struct indexer_input *input;
    u64 start;
    u64 time_before;
    struct part *items;
    size_t count;
    struct shared_watcher progress;
};

/* The two parts at a border each make the same guess, and so need not wait for each other. */
static u64 start_of_part(const struct parts *parts, size_t index)
{
    u64 end = parts->input->segment.end;
    if (index == 0 || index == parts->count)
        return index ? end : parts->start;
    u64 part_size = (end - parts->start) / parts->count;
    return guess_sample(parts->input, parts->start + round_up(part_size * index, sizeof(u64)));
}

/* The kernel may map a whole large folio for one fault, and so the ends of the neighbouring parts. */
static void release_with_margins(const struct segment *segment, const struct part *part)
{
    enum { LARGEST_FOLIO = 2 << 20 };
    mapped_file_release(&segment->file, part->start - part->start % LARGEST_FOLIO,
                        round_up(part->end + UINT16_MAX, LARGEST_FOLIO));
}

static void index_part(void *context, size_t index)
{
    struct parts *parts = context;
    struct part part = {.indexer.index.last_time = parts->time_before,
                        .start = start_of_part(parts, index),
                        .end = start_of_part(parts, index + 1)};
    part.end = MAX(part.end, part.start);
    part.reached = index_range(&part.indexer, *parts->input, part.start, part.end, &parts->progress);
    release_with_margins(&parts->input->segment, &part);
    parts->items[index] = part;
}

/* Blocks end where parts do, so their number must depend on the file alone. */
static size_t count_parts(u64 size)
{
    enum { USUAL_SIZE = 4 << 20, FEWEST = 4, MOST = 1024 };
    u64 count = MAX(size / USUAL_SIZE, FEWEST);
    return MIN(count, MOST);
}

u64 indexer_add_rest(struct indexer *indexer, const struct indexer_input *input, u64 offset)
{
    u64 size = input->segment.end - offset;
    if (!parallel_is_worth_cutting(size))
        return offset;
    struct parts parts = {input, offset, indexer->index.last_time, .count = count_parts(size)};
    AUTO_FREE struct part *items = NEW_ARRAY(struct part, parts.count);
    parts.items = items;
    shared_watcher_init(&parts.progress, input->watcher, offset, input->segment.end);
    /* Each thread keeps some megabytes of the file in memory, so it should have many times that to read. */
    enum { BYTES_LIKE_ITEM = 512 };
    parallel_for_items(size / BYTES_LIKE_ITEM, parts.count, index_part, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        struct part *part = &items[i];
        /* A guess was right if the records before it end just there. */
        bool was_guessed_right = part->start == offset && part->indexer.first_sample.offset == offset;
        if (i == 0 || was_guessed_right) {
            append(indexer, &part->indexer);
            offset = part->reached;
        } else if (offset < part->end) {
            offset = index_range(indexer, *input, offset, part->end, &parts.progress);
        }
        indexer_deinit(&part->indexer);
    }
    return offset;
}

void indexer_finish(struct indexer *indexer, struct recording *recording)
{
    time_index_finish(&indexer->index);
    recording->index = TAKE(indexer->index);
    recording->first_time = indexer->first_time;
    recording->last_time = indexer->last_time;
    recording->first_switch_time = indexer->first_switch_time;
    recording->last_switch_time = indexer->last_switch_time;
    recording->mapping_count = indexer->mapping_count;
    recording->has_switches = indexer->has_switches;
    recording->has_cpu_wide_switches = indexer->has_cpu_wide_switches;
    recording->has_jit_dump = indexer->has_jit_dump;
    recording->has_deferred_chains = indexer->has_deferred_chains;
}
