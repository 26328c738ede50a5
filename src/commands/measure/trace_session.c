#include "commands/measure/trace_session.h"

#include "base/clock.h"
#include "capture/choose/syscall_events.h"
#include "capture/open/synthesis.h"
#include "commands/process/priority.h"

/* A call is shown two rounds after its return, at the latest. */
#define ROUND_TIME (50 * NS_PER_MS)

struct error *trace_session_open(struct trace_session *session, const struct trace_request *request,
                                 struct notes *notes)
{
    TRY(run_create(request->target, request->redirection, &session->run));
    struct target *target = &session->run->target;
    SCOPED(request_list) events = {0};
    TRY(syscall_events_request(&events, request->set, request->signatures, target, notes));
    struct sampling_request sampling = SAMPLING_DEFAULTS;
    sampling.ring_pages = request->ring_pages;
    sampling.expects_flood = true;
    TRY(sampler_create(&events, &sampling, target, notes, &session->sampler));

    const struct schema *schema = sampler_schema(session->sampler);
    session->sorter.schema = schema;
    session->binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    session->replay = replay_create(schema, session->binaries,
                                    (struct replay_settings){.follows_tasks = target->kind != TARGET_CPUS});
    session->matcher =
        syscall_matcher_create(schema, request->set, request->signatures, (u32)getpid(), request->listener);
    replay_add_consumer(session->replay, syscall_matcher_consumer(session->matcher));
    return NULL;
}

/* The threads' names are listed first, as a ring buffer would overflow meanwhile. */
struct error *trace_session_start(struct trace_session *session)
{
    synthesize_start(&session->round, sampler_schema(session->sampler), &session->run->target);
    TRY(records_visit(&session->round, replay_sink(session->replay)));
    session->round.size = 0;
    u64 start_time = monotonic_ns();
    TRY(descriptors_switch(sampler_descriptors(session->sampler), SWITCH_ON_AT_START));
    return run_start(session->run, start_time);
}

static struct error *take_round(struct trace_session *session)
{
    sampler_drain(session->sampler, &session->round);
    return round_sorter_add(&session->sorter, &session->round, replay_sink(session->replay));
}

static struct error *take_all_rounds(struct trace_session *session, struct output *output)
{
    struct run *run = session->run;
    while (run->end == RUN_GOES_ON) {
        TRY(run_wait(run, sampler_watched(session->sampler), monotonic_ns() + ROUND_TIME));
        run->got_sigusr2 = false;
        if (run->end != RUN_GOES_ON)
            break;
        TRY(take_round(session));
        output_flush(output);
        if (output->errnum)
            run_cut_short(run);
    }
    TRY(descriptors_switch(sampler_descriptors(session->sampler), SWITCH_OFF));
    TRY(sampler_append_losses(session->sampler, &session->round));
    TRY(take_round(session));
    /* An empty round lets go of all that waits. */
    return round_sorter_add(&session->sorter, &session->round, replay_sink(session->replay));
}

static void explain(const struct trace_session *session, struct notes *notes)
{
    const struct stream_summary *summary = replay_summary(session->replay);
    u64 lost = trace_session_lost(session);
    if (lost)
        notes_add(
            notes, NOTE_SAMPLES_LOST,
            "The kernel lost %s records (%.2f%%), so calls are missing and the counts are too low. A call "
            "makes two. Trace fewer with -e, use -s, or give a larger buffer with -m.",
            group_digits(lost).text, 100.0 * (double)lost / ((double)lost + (double)summary->counts.samples));
    sample_counts_explain(&(struct sample_counts){.throttles = summary->counts.throttles}, notes);
    dropped_programs_explain(&summary->dropped, notes);
}

struct error *trace_session_follow(struct trace_session *session, struct output *output, struct notes *notes)
{
    int usual_priority = priority_raise();
    struct error *error = take_all_rounds(session, output);
    priority_restore(usual_priority);
    TRY(error);
    syscall_matcher_finish(session->matcher, notes);
    explain(session, notes);
    return NULL;
}

u64 trace_session_lost(const struct trace_session *session)
{
    return sample_counts_lost(&replay_summary(session->replay)->counts);
}

void trace_session_deinit(struct trace_session *session)
{
    syscall_matcher_cleanup(&session->matcher);
    replay_cleanup(&session->replay);
    binary_set_cleanup(&session->binaries);
    round_sorter_deinit(&session->sorter);
    output_deinit(&session->round);
    sampler_cleanup(&session->sampler);
    run_cleanup(&session->run);
}
