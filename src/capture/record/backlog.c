#include "capture/record/backlog.h"

#include "base/threads/parallel.h"
#include "perfdata/write/encode.h"

/* Fresh memory costs a page fault for every page, so buffers go round. */
enum { SPARES_KEPT = 4 };

struct waiting_round {
    struct round bytes;
    int mark;
};

struct backlog {
    const struct schema *schema;
    size_t limit;
    struct backlog_worker worker;
    pthread_t thread;
    bool is_running;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    VECTOR(struct waiting_round) waiting;
    VECTOR(struct round) spares;
    size_t waiting_size;
    bool is_closed;
    struct error *error;
};

static void *work(void *context)
{
    struct backlog *backlog = context;
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->error && (backlog->waiting.count || !backlog->is_closed)) {
        if (!backlog->waiting.count) {
            pthread_cond_wait(&backlog->changed, &backlog->lock);
            continue;
        }
        struct waiting_round round = backlog->waiting.items[0];
        vector_splice(&backlog->waiting, 0, 1, 0);
        backlog->waiting_size -= round_size(&round.bytes);
        pthread_mutex_unlock(&backlog->lock);

        struct error *error = backlog->worker.take(backlog->worker.context, &round.bytes, round.mark);

        pthread_mutex_lock(&backlog->lock);
        backlog->error = error;
        round_empty(&round.bytes);
        if (backlog->spares.count < SPARES_KEPT)
            vector_push(&backlog->spares, round.bytes);
        else
            round_deinit(&round.bytes);
    }
    pthread_mutex_unlock(&backlog->lock);
    return NULL;
}

struct error *backlog_create(const struct schema *schema, size_t limit, struct backlog_worker worker,
                             struct backlog **backlog)
{
    AUTO(backlog) created = NEW(struct backlog);
    *created = (struct backlog){.schema = schema, .limit = limit, .worker = worker};
    pthread_mutex_init(&created->lock, NULL);
    pthread_cond_init(&created->changed, NULL);
    int errnum = thread_start(&created->thread, work, created);
    if (errnum)
        return error_from_errno(errnum, "cannot start a thread to write the recording");
    created->is_running = true;
    *backlog = TAKE(created);
    return NULL;
}

struct dropped {
    u64 count;
    struct sample last;
};

struct thinning {
    const struct schema *schema;
    struct output kept;
    struct dropped *dropped; /* for each event */
};

static struct error *keep_or_drop(void *context, const struct record *record)
{
    struct thinning *thinning = context;
    u32 event = record->type == PERF_RECORD_SAMPLE ? schema_event_of(thinning->schema, record) : NO_ID;
    if (event == NO_ID) {
        output_bytes(&thinning->kept, record->bytes, record->size);
        return NULL;
    }
    thinning->dropped[event].count++;
    return sample_decode(&thinning->schema->formats.items[event].layout, record,
                         &thinning->dropped[event].last);
}

/* Leaves a LOST_SAMPLES in place of each event's samples. */
static struct output thin_out(const struct schema *schema, const struct round *round)
{
    AUTO_FREE struct dropped *dropped = NEW_ARRAY(struct dropped, schema_event_count(schema));
    struct thinning thinning = {.schema = schema, .dropped = dropped};
    succeeded(round_visit(round, (struct record_sink){&thinning, keep_or_drop}));
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        if (!dropped[i].count)
            continue;
        size_t start = record_begin(&thinning.kept, PERF_RECORD_LOST_SAMPLES, 0);
        put_u64(&thinning.kept, dropped[i].count);
        record_end_with_id(&thinning.kept, start, &schema->formats.items[i].layout, &dropped[i].last);
    }
    return thinning.kept;
}

bool backlog_add(struct backlog *backlog, struct round *round, int mark)
{
    pthread_mutex_lock(&backlog->lock);
    struct waiting_round added = {.mark = mark};
    if (!mark && backlog->waiting_size > backlog->limit) {
        added.bytes.first = thin_out(backlog->schema, round);
        round_empty(round);
    } else if (round_size(round)) {
        added.bytes = *round;
        *round = backlog->spares.count ? backlog->spares.items[--backlog->spares.count] : (struct round){0};
    }
    vector_push(&backlog->waiting, added);
    backlog->waiting_size += round_size(&added.bytes);
    bool is_well = !backlog->error;
    pthread_cond_signal(&backlog->changed);
    pthread_mutex_unlock(&backlog->lock);
    return is_well;
}

struct error *backlog_finish(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->is_closed = true;
    pthread_cond_signal(&backlog->changed);
    pthread_mutex_unlock(&backlog->lock);
    if (TAKE(backlog->is_running))
        pthread_join(backlog->thread, NULL);
    return TAKE(backlog->error);
}

void backlog_destroy(struct backlog *backlog)
{
    succeeded(backlog_finish(backlog));
    FOR_EACH (round, &backlog->waiting)
        round_deinit(&round->bytes);
    FOR_EACH (spare, &backlog->spares)
        round_deinit(spare);
    vector_deinit(&backlog->waiting);
    vector_deinit(&backlog->spares);
    pthread_cond_destroy(&backlog->changed);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}
