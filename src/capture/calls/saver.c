#include "capture/calls/saver.h"

#include "capture/record/backlog.h"
#include "capture/record/recorder.h"
#include "replay/calls/stored.h"

struct call_saver {
    const struct call_setup *setup;
    struct schema schema;
    struct recorder *recorder; /* the backlog's thread has it while that runs */
    struct backlog *backlog;
    struct round round;
};

struct error *call_saver_create(const char *path, char *const *command_line,
                                const struct metric_list *metrics, struct call_saver **created)
{
    AUTO(call_saver) saver = NEW(struct call_saver);
    struct recorder_settings settings = {
        .path = path, .caches = true, .command_line = command_line, .metrics = metrics};
    TRY(recorder_create(&settings, &saver->recorder));
    *created = TAKE(saver);
    return NULL;
}

void call_saver_destroy(struct call_saver *saver)
{
    backlog_cleanup(&saver->backlog);
    recorder_cleanup(&saver->recorder);
    schema_deinit(&saver->schema);
    round_deinit(&saver->round);
    free(saver);
}

struct error *call_saver_begin(struct call_saver *saver, const struct call_setup *setup,
                               const struct schema *side_band)
{
    saver->setup = setup;
    TRY(call_schema_init(&saver->schema, setup, side_band));
    return recorder_begin(saver->recorder, &saver->schema, false);
}

static struct error *write_round(void *recorder, struct round *round, int mark)
{
    return recorder_add_round(recorder, round, false);
}

struct error *call_saver_publish(struct call_saver *saver)
{
    TRY(recorder_publish(saver->recorder));
    return backlog_create(&saver->schema, BACKLOG_LIMIT,
                          (struct backlog_worker){saver->recorder, write_round}, &saver->backlog);
}

void call_saver_take_call(struct call_saver *saver, const struct call *call)
{
    call_encode(call, saver->setup, &saver->schema, &saver->round.first);
}

void call_saver_take_record(struct call_saver *saver, const struct record *record)
{
    static const u32 kept_types[] = {PERF_RECORD_MMAP2, PERF_RECORD_COMM, PERF_RECORD_FORK, PERF_RECORD_EXIT};
    for (size_t i = 0; i < COUNT_OF(kept_types); i++)
        if (record->type == kept_types[i])
            output_bytes(&saver->round.first, record->bytes, record->size);
}

bool call_saver_flush(struct call_saver *saver)
{
    return backlog_add(saver->backlog, &saver->round, 0);
}

struct error *call_saver_finish(struct call_saver *saver, struct notes *notes)
{
    call_saver_flush(saver);
    TRY(backlog_finish(saver->backlog));
    SCOPED(output) setup = {0};
    call_setup_encode(saver->setup, &setup);
    recorder_enclose(saver->recorder, ENCLOSED_CALLS, (struct span){(const u8 *)setup.bytes, setup.size});
    TRY(recorder_finish(saver->recorder, &(struct output){0}, (struct ending){ENDING_UNKNOWN, 0}));
    struct recorder_summary written = recorder_summarise(saver->recorder, notes);
    free(written.files);
    sample_counts_explain(&written.counts, notes);
    return NULL;
}
