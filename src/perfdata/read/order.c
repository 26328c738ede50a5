#include "perfdata/read/order.h"

#include "base/containers/sort.h"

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

void time_index_finish(struct time_index *index)
{
    vector_sort(index, compare_blocks);
    sort_numbers(index->barriers.items, index->barriers.count);
}

u64 time_index_middle(const struct time_index *index)
{
    u64 total = 0;
    FOR_EACH (block, index)
        total += block->end - block->start;
    u64 passed = 0;
    FOR_EACH (block, index) {
        if (2 * passed >= total)
            return block->earliest;
        passed += block->end - block->start;
    }
    return 0;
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
    const struct segment_list *segments;
    const struct schema *schema;
    const struct block *next_block;
    const struct block *end_of_blocks;
    VECTOR(struct run) runs; /* a heap, earliest first */
    struct touched *touched;
    u64 bytes_since_release;

    const u64 *next_barrier;
    const u64 *end_of_barriers;
    bool is_loose;
    bool is_cut_off; /* by a file that has changed */
    struct time_window window;
    bool goes_past_window;
};

struct record_stream *record_stream_create(const struct time_index *index,
                                           const struct segment_list *segments, const struct schema *schema)
{
    struct record_stream *stream = NEW(struct record_stream);
    stream->segments = segments;
    stream->schema = schema;
    stream->next_block = index->items;
    stream->end_of_blocks = index->count ? index->items + index->count : index->items;
    stream->touched = NEW_ARRAY(struct touched, segments->count);
    return stream;
}

void record_stream_loosen(struct record_stream *stream, const struct time_index *index)
{
    /* At the limit, some barriers may be missing. */
    stream->is_loose = index->barriers.count && index->barriers.count < BARRIER_LIMIT;
    if (!stream->is_loose)
        return;
    stream->next_barrier = index->barriers.items;
    stream->end_of_barriers = index->barriers.items + index->barriers.count;
}

void record_stream_narrow(struct record_stream *stream, struct time_window window, bool goes_on)
{
    stream->window = window;
    stream->goes_past_window = goes_on;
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
            add_run(stream, run);
            run = rest;
        }
        rest.next += record.size;
    }
    add_run(stream, run);
}

static void open_block(struct record_stream *stream, const struct block *block)
{
    bool is_outside = block->latest < stream->window.start || is_past(stream->window, block->earliest);
    if (is_outside && !block->has_side_band)
        return;
    if (mapped_file_has_changed(&stream->segments->items[block->segment].file))
        stream->is_cut_off = true;
    struct run whole = {.time = block->first_time,
                        .next = block->start,
                        .end = block->end,
                        .latest = block->latest,
                        .segment = block->segment};
    if (block->is_rising)
        add_run(stream, whole);
    else
        add_runs_within(stream, whole);
}

static inline void note_touched(struct record_stream *stream, u32 segment, u64 start, u64 end)
{
    if (UNLIKELY(stream->bytes_since_release >= RELEASE_INTERVAL))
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
    while (stream->next_barrier != stream->end_of_barriers && *stream->next_barrier < time)
        stream->next_barrier++;
    return stream->next_barrier == stream->end_of_barriers ? UINT64_MAX : *stream->next_barrier;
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
    /* Samples may also overtake each other, up to the next side-band record. */
    u64 barrier = barrier_from(stream, heap[0].time);
    return MAX(until, barrier);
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
    bool is_late = is_past(window, run->time);
    if (UNLIKELY(is_late && !stream->goes_past_window))
        return false;
    bool is_early = run->time < window.start;
    if (is_early)
        until = MIN(until, window.start);
    else if (window.end && !is_late)
        until = MIN(until, window.end);
    *span = (struct record_span){.file = stream->segments->items[run->segment].file.bytes,
                                 .next = run->next,
                                 .end = run->end,
                                 .time = run->time,
                                 .until = until,
                                 .schema = run->latest < until ? NULL : stream->schema,
                                 .is_outside = is_early || is_late};
    return true;
}
