#include "perfdata/read/survey.h"

#include "base/threads/parallel.h"

void survey_deinit(struct survey *survey)
{
    time_index_deinit(&survey->index);
}

static void note_other(struct survey *survey, const struct record *record)
{
    u32 type = record->type;
    survey->has_switches |= type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
    survey->has_jit_dump |=
        type == PERF_RECORD_MMAP2 && memmem(record->bytes, record->size, "/jit-", strlen("/jit-"));
    survey->has_deferred_chains |= type == RECORD_CALLCHAIN_DEFERRED;
    survey->mapping_count +=
        type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_KSYMBOL;
}

static inline void note_samples(struct survey *survey, const struct record *first, u64 earliest, u64 latest)
{
    if (UNLIKELY(!survey->first_sample.bytes)) {
        survey->first_sample = *first;
        survey->first_time = earliest;
    }
    survey->first_time = MIN(survey->first_time, earliest);
    survey->last_time = MAX(survey->last_time, latest);
}

u64 survey_add(struct survey *survey, const struct terrain *terrain, const struct record *record)
{
    const struct schema *schema = terrain->schema;
    struct time_index *index = &survey->index;
    record_prefetch_following(record);
    u64 time =
        schema_time_of(schema, record, record->offset == terrain->segment.start ? 0 : index->last_time);
    time_index_add(index, terrain->segment_index, record, time);
    u64 next = record->offset + record->size;
    if (UNLIKELY(record->type != PERF_RECORD_SAMPLE)) {
        note_other(survey, record);
    } else if (LIKELY(time < FIRST_FALSE_TIME)) {
        if (time && !schema->layouts_differ && schema->formats.count &&
            schema->formats.items[0].layout.head.time)
            next =
                time_index_add_following(index, &terrain->segment, schema->formats.items[0].layout.head.time);
        note_samples(survey, record, time, index->last_time);
    }
    return next;
}

static void take_in(struct survey *survey, const struct survey *later)
{
    FOR_EACH (block, &later->index)
        vector_push(&survey->index, *block);
    FOR_EACH (barrier, &later->index.barriers)
        vector_push(&survey->index.barriers, *barrier);
    survey->index.last_time = later->index.last_time;
    if (later->first_sample.bytes)
        note_samples(survey, &later->first_sample, later->first_time, later->last_time);
    survey->mapping_count += later->mapping_count;
    survey->has_switches |= later->has_switches;
    survey->has_jit_dump |= later->has_jit_dump;
    survey->has_deferred_chains |= later->has_deferred_chains;
}

static bool frame_plain(struct record *record, const struct segment *segment, u64 offset)
{
    return record_frame(record, segment->file.bytes + offset, segment->end - offset, offset) &&
           (record->type == PERF_RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND ||
            (record->type < RECORD_FIRST_OF_TOOLS && record_type_name(record->type)));
}

static bool has_records_after(const struct segment *segment, struct record record)
{
    enum { CONVINCING = 8 };
    size_t found = 0;
    while (found < CONVINCING && frame_plain(&record, segment, record.offset + record.size))
        found++;
    return found == CONVINCING;
}

/* Nothing marks where a record starts, so this is a guess, among the places that look like a sample. It takes
 * the latest, because the unused part of a copied stack holds what its ring buffer held before. */
static u64 guess_sample(const struct terrain *terrain, u64 from)
{
    const struct segment *segment = &terrain->segment;
    u64 best = from, latest = 0;
    for (u64 offset = from; offset < MIN(from + UINT16_MAX, segment->end); offset += sizeof(u64)) {
        struct record record;
        if (!frame_plain(&record, segment, offset) || record.type != PERF_RECORD_SAMPLE)
            continue;
        u64 time = schema_time_of(terrain->schema, &record, 0);
        if (time >= latest && has_records_after(segment, record)) {
            best = offset;
            latest = time;
        }
    }
    return best;
}

enum { PARTS = 4 };

struct part {
    _Alignas(64) struct survey survey;
    struct terrain terrain; /* whose segment ends with the part */
    u64 start, reached;
};

static void survey_part(void *parts, size_t index)
{
    struct part *part = (struct part *)parts + index;
    const struct segment *segment = &part->terrain.segment;
    u64 released = part->reached = part->start;
    for (struct record record; frame_plain(&record, segment, part->reached);) {
        part->reached = survey_add(&part->survey, &part->terrain, &record);
        if (UNLIKELY(part->reached - released >= RELEASE_INTERVAL)) {
            if (!index && part->terrain.watcher.tell)
                part->terrain.watcher.tell(part->terrain.watcher.context, part->reached, segment->end);
            mapped_file_release(&segment->file, released, part->reached);
            released = part->reached;
        }
    }
    mapped_file_release(&segment->file, released, part->reached);
}

u64 survey_add_rest(struct survey *survey, const struct terrain *terrain, u64 offset)
{
    u64 size = terrain->segment.end - offset;
    if (!parallel_is_worth_cutting(size))
        return offset;
    struct part parts[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        parts[i] = (struct part){.survey.index.last_time = survey->index.last_time,
                                 .terrain = *terrain,
                                 .start = i ? parts[i - 1].terrain.segment.end : offset};
        if (i + 1 < PARTS)
            parts[i].terrain.segment.end =
                guess_sample(terrain, offset + round_up(size / PARTS * (i + 1), sizeof(u64)));
    }
    parallel_for(PARTS, survey_part, parts);
    /* A guess was right if the records before it end just there. */
    for (size_t i = 0; i < PARTS; i++) {
        if (!i || (parts[i].start == offset && parts[i].survey.first_sample.offset == offset)) {
            take_in(survey, &parts[i].survey);
            offset = parts[i].reached;
        }
        survey_deinit(&parts[i].survey);
    }
    return offset;
}

void survey_finish(struct survey *survey, struct recording *recording)
{
    time_index_finish(&survey->index);
    recording->index = TAKE(survey->index);
    recording->first_time = survey->first_time;
    recording->last_time = survey->last_time;
    recording->mapping_count = survey->mapping_count;
    recording->has_switches = survey->has_switches;
    recording->has_jit_dump = survey->has_jit_dump;
    recording->has_deferred_chains = survey->has_deferred_chains;
}
