#include "render/script/dealer.h"

#include <pthread.h>

/* So many records make text that still fits a core's cache. Large ones take long, so a turn has fewer. */
enum { RECORDS_IN_TURN = 256, BYTES_IN_TURN = 512 << 10 };

struct dealer {
    const struct recording *recording;
    size_t runners;
    bool shares_samples;

    pthread_mutex_t lock;
    struct record_stream *stream;
    struct record_span span;
    u64 next_turn;
    u64 bytes_dealt;
    bool has_ended;
    struct dealt_records *missed; /* by each runner since its last turn */

    /* The threads that have had a sample since the last side-band record. */
    struct id_map pid_of_tid;
    u64 last_task; /* the pid and tid of the last of those samples, if there was one */
};

void hand_deinit(struct hand *hand)
{
    vector_deinit(&hand->missed);
    vector_deinit(&hand->own);
    vector_deinit(&hand->read);
}

struct dealer *dealer_create(const struct recording *recording, size_t runners, bool shares_samples)
{
    struct dealer *dealer = NEW(struct dealer);
    dealer->recording = recording;
    dealer->runners = runners;
    dealer->shares_samples = shares_samples;
    pthread_mutex_init(&dealer->lock, NULL);
    dealer->stream = recording_stream(recording);
    dealer->missed = NEW_ARRAY(struct dealt_records, runners);
    return dealer;
}

void dealer_destroy(struct dealer *dealer)
{
    for (size_t i = 0; i < dealer->runners; i++)
        vector_deinit(&dealer->missed[i]);
    free(dealer->missed);
    id_map_deinit(&dealer->pid_of_tid);
    record_stream_destroy(dealer->stream);
    pthread_mutex_destroy(&dealer->lock);
    free(dealer);
}

/* Pages. The stream releases those that it has passed, but a runner may read them after that. */

static size_t segment_of(const struct segment_list *segments, const struct record *record, size_t likely)
{
    size_t segment = likely;
    while (segments->items[segment].file.bytes + record->offset != record->bytes)
        segment = (segment + 1) % segments->count;
    return segment;
}

static void note_read(struct hand *hand, const struct segment_list *segments,
                      const struct dealt_records *records)
{
    size_t segment = 0;
    FOR_EACH (record, records) {
        segment = segment_of(segments, record, segment);
        vector_cover(&hand->read, segment);
        struct read_range *range = &hand->read.items[segment];
        range->start = range->end ? MIN(range->start, record->offset) : record->offset;
        range->end = MAX(range->end, record->offset + record->size);
    }
}

static void release_read_pages(struct hand *hand, const struct segment_list *segments)
{
    note_read(hand, segments, &hand->missed);
    note_read(hand, segments, &hand->own);
    if (hand->bytes_dealt - hand->bytes_at_release < RELEASE_INTERVAL)
        return;
    for (size_t i = 0; i < hand->read.count; i++)
        mapped_file_release(&segments->items[i].file, hand->read.items[i].start, hand->read.items[i].end);
    hand->read.count = 0;
    hand->bytes_at_release = hand->bytes_dealt;
}

/* Records. */

/* A replay makes up a thread that no record has told of, when it meets its first sample. */
static bool may_bring_new_thread(struct dealer *dealer, const struct record *sample)
{
    const struct schema *schema = &dealer->recording->schema;
    u32 event = schema_event_of(schema, sample);
    if (event == NO_ID)
        return false;
    u64 task = record_field(sample, schema->formats.items[event].layout.head.tid, 0);
    if (task == dealer->last_task && dealer->pid_of_tid.count)
        return false;
    dealer->last_task = task;
    u32 pid = (u32)task;
    u32 tid = (u32)(task >> 32);
    if (pid != NO_ID && id_map_find(&dealer->pid_of_tid, 0, tid) == pid)
        return false;
    /* Its leader may be made up with it. */
    id_map_remove(&dealer->pid_of_tid, 0, pid);
    id_map_remove(&dealer->pid_of_tid, 0, tid);
    if (pid != NO_ID)
        id_map_set(&dealer->pid_of_tid, 0, tid, pid);
    return true;
}

static bool is_for_every_runner(struct dealer *dealer, const struct record *record)
{
    if (dealer->shares_samples)
        return true;
    if (LIKELY(record->type == PERF_RECORD_SAMPLE))
        return may_bring_new_thread(dealer, record);
    if (record->type < RECORD_FIRST_OF_TOOLS)
        id_map_deinit(&dealer->pid_of_tid);
    return true;
}

static void give_to_others(struct dealer *dealer, size_t owner, const struct record *record)
{
    for (size_t runner = 0; runner < dealer->runners; runner++)
        if (runner != owner)
            vector_push(&dealer->missed[runner], *record);
}

static void deal_own_records(struct dealer *dealer, struct hand *hand)
{
    u64 bytes = 0;
    hand->own.count = 0;
    while (hand->own.count < RECORDS_IN_TURN && bytes < BYTES_IN_TURN) {
        struct record record;
        if (!record_stream_next(dealer->stream, &dealer->span, &record)) {
            dealer->has_ended = true;
            break;
        }
        vector_push(&hand->own, record);
        bytes += record.size;
        if (dealer->runners > 1 && is_for_every_runner(dealer, &record))
            give_to_others(dealer, hand->runner, &record);
    }
    dealer->bytes_dealt += bytes;
}

static void deal_missed_records(struct dealer *dealer, struct hand *hand)
{
    struct dealt_records emptied = hand->missed;
    emptied.count = 0;
    hand->missed = dealer->missed[hand->runner];
    dealer->missed[hand->runner] = emptied;
}

bool dealer_deal(struct dealer *dealer, struct hand *hand)
{
    release_read_pages(hand, &dealer->recording->segments);
    pthread_mutex_lock(&dealer->lock);
    bool has_turn = !dealer->has_ended;
    if (has_turn) {
        deal_missed_records(dealer, hand);
        deal_own_records(dealer, hand);
        hand->turn = dealer->next_turn++;
        hand->is_last = dealer->has_ended;
        hand->bytes_dealt = dealer->bytes_dealt;
    }
    pthread_mutex_unlock(&dealer->lock);
    return has_turn;
}
