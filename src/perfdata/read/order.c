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
    struct record record;
    for (u64 offset = segment->start, released = offset;
         offset < segment->end &&
         record_frame(&record, segment->file.bytes + offset, segment->end - offset, offset);
         offset += record.size) {
        TRY(sink.take(sink.context, &record));
        if (offset - released >= RELEASE_INTERVAL) {
            mapped_file_release(&segment->file, released, offset);
            released = offset;
        }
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
    u64 offset = block->end, limit = block->start + LARGEST_BLOCK, latest = index->last_time;
    for (struct record record;
         offset < limit && record_frame(&record, segment->file.bytes + offset, segment->end - offset, offset);
         offset += record.size) {
        u64 time = record.type == PERF_RECORD_SAMPLE && place + sizeof time <= record.size
                       ? load_u64(record.bytes + place)
                       : FIRST_FALSE_TIME;
        if (time < latest || time >= FIRST_FALSE_TIME)
            break;
        record_prefetch_following(&record);
        latest = time;
    }
    block->latest = MAX(block->latest, index->last_time = latest);
    return block->end = offset;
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
    const struct block *a = left, *b = right;
    return COMPARE(a->earliest, b->earliest);
}

void time_index_finish(struct time_index *index)
{
    vector_sort(index, compare_blocks);
    sort_numbers(index->barriers.items, index->barriers.count);
}

u64 time_index_middle(const struct time_index *index)
{
    u64 left = 0, passed = 0;
    FOR_EACH (block, index)
        left += block->end - block->start;
    FOR_EACH (block, index) {
        if (passed >= left)
            return block->earliest;
        passed += block->end - block->start;
        left -= block->end - block->start;
    }
    return 0;
}

/* Records of rising time that are being merged. */
struct run {
    u64 time; /* of the record at `next` */
    u64 next, end;
    u64 latest; /* no record in it is later */
    u32 segment;
};

/* The part of a segment whose pages may be resident. */
struct touched {
    u64 start, end;
};

struct record_stream {
    const struct segment_list *segments;
    const struct schema *schema;
    const struct block *next_block, *end_of_blocks;
    VECTOR(struct run) runs; /* a heap, earliest first */
    struct touched *touched;
    u64 bytes_since_release;

    const u64 *next_barrier, *end_of_barriers;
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
    stream->is_loose = index->barriers.count && index->barriers.count < BARRIER_LIMIT;
    stream->next_barrier = index->barriers.items;
    stream->end_of_barriers =
        stream->is_loose ? index->barriers.items + index->barriers.count : stream->next_barrier;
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
    for (; place && comes_before(&run, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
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

static void open_block(struct record_stream *stream, const struct block *block)
{
    bool is_outside = block->latest < stream->window.start || is_past(stream->window, block->earliest);
    if (is_outside && !block->has_others)
        return;
    stream->is_cut_off |= mapped_file_has_changed(&stream->segments->items[block->segment].file);
    struct run run = {block->first_time, block->start, block->end, block->latest, block->segment}, rest = run;
    for (struct record record; !block->is_rising && frame_next(stream, &rest, &record);
         rest.next += record.size) {
        u64 time = schema_time_of(stream->schema, &record, rest.time);
        bool falls = time < rest.time;
        rest.time = time;
        if (falls) {
            run.end = rest.next;
            add_run(stream, run);
            run = rest;
        }
    }
    add_run(stream, run);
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

/* Makes sure that the first run is the earliest of all. It may go on, regardless of the others, while its
 * records are earlier than the result. */
static inline u64 choose_run(struct record_stream *stream)
{
    while (UNLIKELY(stream->next_block != stream->end_of_blocks &&
                    (!stream->runs.count || stream->next_block->earliest <= stream->runs.items[0].time)))
        open_block(stream, stream->next_block++);
    if (!stream->runs.count)
        return 0;
    const struct run *heap = stream->runs.items;
    u64 until = stream->next_block != stream->end_of_blocks ? stream->next_block->earliest : UINT64_MAX;
    for (size_t i = 1; i < MIN(stream->runs.count, 3); i++)
        until = MIN(until, heap[i].time);
    /* Samples may also overtake each other, up to the next record that is none. */
    if (stream->is_loose) {
        while (stream->next_barrier != stream->end_of_barriers && *stream->next_barrier < heap[0].time)
            stream->next_barrier++;
        until =
            stream->next_barrier == stream->end_of_barriers ? UINT64_MAX : MAX(until, *stream->next_barrier);
    }
    return until;
}

/* Moves the first run on to where its span was left. */
static inline void take_back(struct record_stream *stream, const struct record_span *span)
{
    struct run run = stream->runs.items[0];
    note_touched(stream, run.segment, run.next, span->next);
    run.next = span->next;
    run.time = span->time;
    replace_first_run(stream, run.next != run.end ? run : stream->runs.items[--stream->runs.count]);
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
