#include "capture/record_session.h"

#include "base/clock.h"
#include "capture/backlog.h"
#include "capture/synthesis.h"

/* A record reaches the file two rounds after it was made, at the latest. */
#define ROUND_TIME (200 * NS_PER_MS)

enum mark { MARK_NONE, MARK_KEEP, MARK_TOTALS };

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
                               : recorder_add_round(session->recorder, round);
}

static struct error *prepare(struct session *session)
{
    const struct record_request *request = session->request;
    struct redirection redirection = {.output = text_equal(request->recorder.path, "-") ? STDERR_FILENO : 0};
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
    while (run->end == RUN_GOES_ON) {
        sampler_drain(&session->sampler, &session->round);
        if (!backlog_add(session->backlog, &session->round, MARK_NONE))
            run_cut_short(run);
        TRY(sampler_wait(&session->sampler, &session->gate, run, monotonic_ns() + ROUND_TIME,
                         session->notes));
        run->was_prodded = false;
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
    *result = (struct record_result){session.run->exit_status, session.recorder->replay.tally,
                                     session.recorder->writer->size};
    return NULL;
}
