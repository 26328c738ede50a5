#include "perfdata/read/order.h"

#include "base/containers/sort.h"
#include "base/threads/parallel.h"

u64 shared_release_interval(void)
{
    enum { SHORTEST = 256 << 10 };
    u64 share = 2 * (u64)RELEASE_INTERVAL / parallel_width();
    return MAX(share, SHORTEST);
}

struct error *segments_check(const struct segment_list *segments, struct error *error)
{
    FOR_EACH (segment, segments) {
        if (mapped_file_has_changed(&segment->file)) {
            error_cleanup(&error);
            return error_hint(error_new(ERROR_FILE_CHANGED, "it changed while it was being read"),
                              "Run the command again once nothing overwrites the recording.");
        }
    }
    return error;
}

struct error *segment_visit(const struct segment *segment, struct record_sink sink)
{
    u64 offset = segment->start;
    u64 released = offset;
    struct record record;
    while (offset < segment->end && segment_frame(segment, offset, &record)) {
        TRY(sink.take(sink.context, &record));
        segment_release_passed(segment, &released, offset);
        offset += record.size;
    }
    return NULL;
}

void time_index_deinit(struct time_index *index)
{
    vector_deinit(&index->barriers);
    vector_deinit(&index->cuts);
    vector_deinit(index);
}

void time_index_begin_block(struct time_index *index, u32 segment, u64 offset, u64 time)
{
    struct block *last = index->count ? vector_last(index) : NULL;
    if (last && last->segment == segment && last->end - last->start < SMALLEST_BLOCK) {
        last->is_rising = false;
        last->earliest = MIN(last->earliest, time);
        return;
    }
    vector_push(
        index,
        (struct block){
            .start = offset, .earliest = time, .first_time = time, .segment = segment, .is_rising = true});
}

u64 time_index_add_following(struct time_index *index, const struct segment *segment, size_t place)
{
    struct block *block = vector_last(index);
    u64 limit = block->start + LARGEST_BLOCK;
    u64 offset = block->end;
    u64 latest = index->last_time;
    struct record record;
    while (offset < limit && segment_frame(segment, offset, &record)) {
        if (record.type != PERF_RECORD_SAMPLE || place + sizeof(u64) > record.size)
            break;
        u64 time = load_u64(record.bytes + place);
        if (time < latest || time >= FIRST_FALSE_TIME)
            break;
        record_prefetch_following(&record);
        latest = time;
        offset += record.size;
    }
    index->last_time = latest;
    block->latest = MAX(block->latest, latest);
    block->end = offset;
    return offset;
}

void time_index_append(struct time_index *index, const struct time_index *later)
{
    FOR_EACH (block, later)
        vector_push(index, *block);
    FOR_EACH (time, &later->barriers)
        vector_push(&index->barriers, *time);
    index->last_time = later->last_time;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left;
    const struct block *b = right;
    return COMPARE(a->earliest, b->earliest);
}

static void choose_cuts(struct time_index *index)
{
    enum { MOST_CUTS = 2048, CUTS_WHERE_WORTH_IT = 4 };
    u64 total = 0;
    FOR_EACH (block, index)
        total += block->end - block->start;
    if (!parallel_is_worth_cutting(total))
        return;
    u64 last_cut = index->count ? index->items[0].earliest : 0;
    u64 bytes = 0;
    FOR_EACH (block, index) {
        bool is_due = bytes >= total / MOST_CUTS && parallel_is_worth_cutting(bytes * CUTS_WHERE_WORTH_IT);
        if (is_due && block->earliest > last_cut) {
            last_cut = block->earliest;
            vector_push(&index->cuts, last_cut);
            bytes = 0;
        }
        bytes += block->end - block->start;
    }
}

void time_index_finish(struct time_index *index)
{
    vector_sort(index, compare_blocks);
    sort_numbers(index->barriers.items, index->barriers.count);
    choose_cuts(index);
}

/* Records of rising time that are being merged. */
struct run {
    u64 time; /* of the record at `next` */
    u64 next;
    u64 end;
    u64 latest; /* no record in it is later */
    u32 segment;
};

/* The part of a segment whose pages may be resident. */
struct touched {
    u64 start;
    u64 end;
};

struct record_stream {
    const struct time_index *index;
    const struct segment_list *segments;
    const struct schema *schema;
    const struct block *next_block;
    const struct block *end_of_blocks;
    VECTOR(struct run) runs; /* a heap, earliest first */
    struct touched *touched;
    u64 bytes_since_release;
    u64 release_interval;

    size_t next_barrier;
    size_t next_cut;
    bool is_loose;
    bool is_skimmed;
    bool is_cut_off; /* by a file that has changed */
    struct time_window window;
};

struct record_stream *record_stream_create(const struct time_index *index,
                                           const struct segment_list *segments, const struct schema *schema)
{
    struct record_stream *stream = NEW(struct record_stream);
    stream->index = index;
    stream->release_interval = shared_release_interval();
    stream->segments = segments;
    stream->schema = schema;
    stream->next_block = index->items;
    stream->end_of_blocks = index->count ? index->items + index->count : index->items;
    stream->touched = NEW_ARRAY(struct touched, segments->count);
    return stream;
}

void record_stream_loosen(struct record_stream *stream)
{
    /* At the limit, some barriers may be missing. */
    size_t barriers = stream->index->barriers.count;
    stream->is_loose = barriers && barriers < BARRIER_LIMIT;
}

void record_stream_skim(struct record_stream *stream)
{
    stream->is_skimmed = true;
    record_stream_loosen(stream);
}

void record_stream_narrow(struct record_stream *stream, struct time_window window)
{
    stream->window = window;
}

static void release_pages(struct record_stream *stream)
{
    for (size_t i = 0; i < stream->segments->count; i++) {
        struct touched touched = TAKE(stream->touched[i]);
        mapped_file_release(&stream->segments->items[i].file, touched.start, touched.end);
    }
    stream->bytes_since_release = 0;
}

void record_stream_destroy(struct record_stream *stream)
{
    release_pages(stream);
    vector_deinit(&stream->runs);
    free(stream->touched);
    free(stream);
}

static inline bool comes_before(const struct run *a, const struct run *b)
{
    if (LIKELY(a->time != b->time))
        return a->time < b->time;
    return a->segment != b->segment ? a->segment < b->segment : a->next < b->next;
}

static void add_run(struct record_stream *stream, struct run run)
{
    size_t place = stream->runs.count;
    vector_push(&stream->runs, run);
    struct run *heap = stream->runs.items;
    while (place > 0) {
        size_t parent = (place - 1) / 2;
        if (!comes_before(&run, &heap[parent]))
            break;
        heap[place] = heap[parent];
        place = parent;
    }
    heap[place] = run;
}

static inline void replace_first_run(struct record_stream *stream, struct run run)
{
    struct run *heap = stream->runs.items;
    size_t place = 0;
    for (size_t child = 1; child < stream->runs.count; child = 2 * place + 1) {
        if (child + 1 < stream->runs.count && comes_before(&heap[child + 1], &heap[child]))
            child++;
        if (!comes_before(&heap[child], &run))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = run;
}

/* The first pass found whole records here. This fails only if the file has been changed since. */
static inline bool frame_next(const struct record_stream *stream, const struct run *run,
                              struct record *record)
{
    const u8 *bytes = stream->segments->items[run->segment].file.bytes;
    return record_frame(record, bytes + run->next, run->end - run->next, run->next);
}

static bool is_past(struct time_window window, u64 time)
{
    return window.end && time >= window.end;
}

/* Adds what is left of a run once the records before the window are passed. */
static void add_run_from_window(struct record_stream *stream, struct run run)
{
    struct record record;
    while (run.time < stream->window.start) {
        if (!frame_next(stream, &run, &record))
            return;
        run.next += record.size;
        if (!frame_next(stream, &run, &record))
            return;
        run.time = schema_time_of(stream->schema, &record, run.time);
    }
    add_run(stream, run);
}

/* For a block whose time falls here and there: each stretch between those places is a run. */
static void add_runs_within(struct record_stream *stream, struct run whole)
{
    struct run run = whole;
    struct run rest = whole;
    struct record record;
    while (frame_next(stream, &rest, &record)) {
        u64 time_before = rest.time;
        rest.time = schema_time_of(stream->schema, &record, time_before);
        if (rest.time < time_before) {
            run.end = rest.next;
            add_run_from_window(stream, run);
            run = rest;
        }
        rest.next += record.size;
    }
    add_run_from_window(stream, run);
}

static void open_block(struct record_stream *stream, const struct block *block)
{
    if (block->latest < stream->window.start || (stream->is_skimmed && !block->has_side_band))
        return;
    if (mapped_file_has_changed(&stream->segments->items[block->segment].file))
        stream->is_cut_off = true;
    struct run whole = {.time = block->first_time,
                        .next = block->start,
                        .end = block->end,
                        .latest = block->latest,
                        .segment = block->segment};
    if (block->is_rising)
        add_run_from_window(stream, whole);
    else
        add_runs_within(stream, whole);
}

static inline void note_touched(struct record_stream *stream, u32 segment, u64 start, u64 end)
{
    if (UNLIKELY(stream->bytes_since_release >= stream->release_interval))
        release_pages(stream);
    struct touched *touched = &stream->touched[segment];
    touched->start = touched->end ? MIN(touched->start, start) : start;
    touched->end = MAX(touched->end, end);
    stream->bytes_since_release += end - start;
}

static inline bool next_block_is_due(const struct record_stream *stream)
{
    if (stream->next_block == stream->end_of_blocks)
        return false;
    return !stream->runs.count || stream->next_block->earliest <= stream->runs.items[0].time;
}

/* The time of the first barrier that is not before `time`. */
static inline u64 barrier_from(struct record_stream *stream, u64 time)
{
    const struct time_index *index = stream->index;
    while (stream->next_barrier < index->barriers.count && index->barriers.items[stream->next_barrier] < time)
        stream->next_barrier++;
    return stream->next_barrier < index->barriers.count ? index->barriers.items[stream->next_barrier]
                                                        : UINT64_MAX;
}

static inline u64 cut_after(struct record_stream *stream, u64 time)
{
    const struct time_index *index = stream->index;
    while (stream->next_cut < index->cuts.count && index->cuts.items[stream->next_cut] <= time)
        stream->next_cut++;
    return stream->next_cut < index->cuts.count ? index->cuts.items[stream->next_cut] : UINT64_MAX;
}

/* Makes sure that the first run is the earliest of all. It may go on, regardless of the others, while its
 * records are earlier than the result. */
static inline u64 choose_run(struct record_stream *stream)
{
    enum { ROOT_AND_CHILDREN = 3 };
    while (UNLIKELY(next_block_is_due(stream)))
        open_block(stream, stream->next_block++);
    if (!stream->runs.count)
        return 0;
    const struct run *heap = stream->runs.items;
    u64 until = stream->next_block != stream->end_of_blocks ? stream->next_block->earliest : UINT64_MAX;
    for (size_t i = 1; i < MIN(stream->runs.count, ROOT_AND_CHILDREN); i++)
        until = MIN(until, heap[i].time);
    if (!stream->is_loose)
        return until;
    /* Samples may also overtake each other, up to the next side-band record, but never across a cut. */
    u64 barrier = barrier_from(stream, heap[0].time);
    u64 cut = cut_after(stream, heap[0].time);
    until = MAX(until, barrier);
    return MIN(until, cut);
}

/* Moves the first run on to where its span was left. */
static inline void take_back(struct record_stream *stream, const struct record_span *span)
{
    struct run run = stream->runs.items[0];
    note_touched(stream, run.segment, run.next, span->next);
    run.next = span->next;
    run.time = span->time;
    /* A run that has ended gives its place to the last of the heap. */
    if (run.next == run.end)
        run = stream->runs.items[--stream->runs.count];
    replace_first_run(stream, run);
}

bool record_stream_take(struct record_stream *stream, struct record_span *span)
{
    if (span->file)
        take_back(stream, span);
    *span = (struct record_span){0};
    u64 until = choose_run(stream);
    if (UNLIKELY(stream->is_cut_off))
        return false;
    struct time_window window = stream->window;
    const struct run *run = stream->runs.items;
    if (UNLIKELY(!stream->runs.count))
        return false;
    if (UNLIKELY(is_past(window, run->time)))
        return false;
    if (window.end)
        until = MIN(until, window.end);
    *span = (struct record_span){.file = stream->segments->items[run->segment].file.bytes,
                                 .next = run->next,
                                 .end = run->end,
                                 .time = run->time,
                                 .until = until,
                                 .schema = run->latest < until ? NULL : stream->schema};
    return true;
}
