#include "capture/record_session.h"

#include "base/clock.h"
#include "capture/backlog.h"
#include "capture/synthesis.h"
#include "symbols/cache.h"

#include <sys/resource.h>

/* A record reaches the file two rounds after it was made, at the latest. */
#define ROUND_TIME (200 * NS_PER_MS)

/* The first rounds are short, so that the binaries of a short run are reached while it lives. */
#define FIRST_ROUND_TIME (2 * NS_PER_MS)

enum mark { MARK_NONE, MARK_KEEP, MARK_SWITCH, MARK_TOTALS };

struct session {
    const struct record_request *request;
    struct notes *notes;
    struct gate gate;
    struct run *run;
    struct sampler sampler;
    struct recorder *recorder; /* the backlog's thread has it while that runs */
    struct backlog *backlog;
    struct output round;
};

static void session_deinit(struct session *session)
{
    backlog_cleanup(&session->backlog);
    recorder_cleanup(&session->recorder);
    sampler_deinit(&session->sampler);
    run_cleanup(&session->run);
    gate_deinit(&session->gate);
    output_deinit(&session->round);
}

static struct error *write_round(void *context, struct output *round, int mark)
{
    struct session *session = context;
    return mark == MARK_TOTALS ? recorder_finish(session->recorder, round)
                               : recorder_add_round(session->recorder, round, mark == MARK_SWITCH);
}

static struct error *prepare(struct session *session)
{
    const struct record_request *request = session->request;
    struct redirection redirection = {
        .output =
            request->owns_standard_output || text_equal(request->recorder.path, "-") ? STDERR_FILENO : 0};
    TRY(cache_limit(&(u64){0}));
    TRY(gate_init(&session->gate, &request->gate));
    TRY(run_create(request->target, redirection, &session->run));
    TRY(recorder_create(&request->recorder, &session->recorder));
    TRY(sampler_open(&session->sampler, request->events, &request->sampling, &session->run->target,
                     request->gate.delay || request->gate.control, session->notes));
    return recorder_begin(session->recorder, &session->sampler.schema);
}

static struct error *start(struct session *session)
{
    if (session->request->on_start)
        session->request->on_start(session->notes);
    TRY(gate_start_run(&session->gate, &session->sampler.descriptors, session->run));
    TRY(writer_publish(session->recorder->writer));
    /* After the start, so that no mapping falls between the listing and the first record. */
    synthesize_start(&session->round, &session->sampler.schema, &session->run->target);
    return backlog_create(&session->sampler.schema, BACKLOG_LIMIT,
                          (struct backlog_worker){session, write_round}, &session->backlog);
}

static struct error *drain_until_the_end(struct session *session)
{
    struct run *run = session->run;
    /* This thread alone goes ahead of the workload, where that is allowed: it has little to do, but cannot
     * wait. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), -20);
    for (u64 round_time = FIRST_ROUND_TIME; run->end == RUN_GOES_ON;
         round_time = MIN(round_time * 3 / 2, ROUND_TIME)) {
        sampler_drain(&session->sampler, &session->round);
        bool switches = TAKE(run->was_prodded) && session->request->recorder.switching.on_signal;
        if (!backlog_add(session->backlog, &session->round, switches ? MARK_SWITCH : MARK_NONE) ||
            session->recorder->is_full)
            run_cut_short(run);
        TRY(sampler_wait(&session->sampler, &session->gate, run, monotonic_ns() + round_time, -1,
                         session->notes));
    }
    TRY(descriptors_switch(&session->sampler.descriptors, SWITCH_OFF));
    sampler_drain(&session->sampler, &session->round);
    backlog_add(session->backlog, &session->round, MARK_KEEP);
    TRY(sampler_append_totals(&session->sampler, &session->round));
    backlog_add(session->backlog, &session->round, MARK_TOTALS);
    return backlog_finish(session->backlog);
}

struct error *record_session_run(const struct record_request *request, struct record_result *result,
                                 struct notes *notes)
{
    *result = (struct record_result){0};
    SCOPED(session) session = {.request = request, .notes = notes};
    TRY(prepare(&session));
    struct error *error = start(&session);
    result->exit_status = session.run->exit_status;
    TRY(error);
    TRY(drain_until_the_end(&session));
    run_finish(session.run, notes);
    const struct recorder *recorder = session.recorder;
    const char *first =
        text_equal(request->recorder.path, "-") ? "to standard output" : recorder->paths.items[0];
    *result = (struct record_result){
        session.run->exit_status, recorder->replay.tally, recorder->health, recorder->earlier_bytes,
        recorder->paths.count > 1 ? text_format("%zu files from %s on", recorder->paths.count, first)
                                  : text_copy(first)};
    result->tally.samples = recorder->samples;
    if (recorder->is_full)
        notes_add(notes, "The recording stopped when it reached --max-size.");
    FOR_EACH (note, &recorder->keeper.notes.texts)
        notes_add(notes, "%s", *note);
    replay_explain_rotation(&recorder->replay, notes);
    return NULL;
}
