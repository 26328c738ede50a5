#include "commands/measure/record/record_session.h"

#include "base/clock.h"
#include "base/io/destination.h"
#include "capture/jit/litter.h"
#include "capture/open/synthesis.h"
#include "capture/open/waiters.h"
#include "capture/record/backlog.h"
#include "commands/measure/record/drain_threads.h"
#include "commands/measure/record/switch_trigger.h"
#include "commands/measure/sampled_events.h"
#include "commands/process/jvm_attach.h"
#include "commands/process/priority.h"
#include "perfdata/features/ending.h"
#include "symbols/find/cache.h"

/* A record reaches the file two rounds after it was made, at the latest. */
#define ROUND_TIME (200 * NS_PER_MS)

/* The first rounds are short, so that the binaries of a short run are reached while it lives. */
#define FIRST_ROUND_TIME (2 * NS_PER_MS)

/* Where processes are to be asked about themselves while they are there. */
#define SHORT_ROUND_TIME (10 * NS_PER_MS)

enum mark { MARK_NONE, MARK_KEEP, MARK_SWITCH, MARK_PART, MARK_TOTALS };

struct session {
    const struct record_request *request;
    struct notes *notes;
    struct control control;
    struct region_channel regions;
    struct run *run;
    struct sampler *sampler;
    struct drainers *drainers; /* NULL if this thread drains the rings */
    struct switch_trigger trigger;
    struct recorder *recorder; /* the backlog's thread has it while that runs */
    struct backlog *backlog;
    struct round round;
    bool writes_to_pipe;
    bool has_hurried_writer; /* for the backlog's thread alone */
    struct ending ending;    /* set before the totals are handed to the backlog's thread */
    u64 next_loss_check;
    u64 next_time_mark;
    u64 next_look;
    u64 end_of_part;
    u32 parts;
    struct waiters waiters;
    struct control known_control; /* as it was when it was last looked at */
};

static void session_deinit(struct session *session)
{
    backlog_cleanup(&session->backlog);
    recorder_cleanup(&session->recorder);
    switch_trigger_deinit(&session->trigger);
    drainers_cleanup(&session->drainers);
    sampler_cleanup(&session->sampler);
    run_cleanup(&session->run);
    region_channel_deinit(&session->regions);
    control_deinit(&session->control);
    waiters_deinit(&session->waiters);
    round_deinit(&session->round);
}

static struct error *write_round(void *context, struct round *round, int mark)
{
    struct session *session = context;
    /* It reads an interpreter's frames, which do not wait either. */
    if (session->request->sampling.for_runtimes && !session->has_hurried_writer)
        priority_raise();
    session->has_hurried_writer = true;
    if (mark == MARK_PART)
        return recorder_end_part(session->recorder, &round->first);
    if (mark == MARK_TOTALS)
        return recorder_finish(session->recorder, &round->first, session->ending);
    return recorder_add_round(session->recorder, round, mark == MARK_SWITCH);
}

/* A kernel without System V's shared memory can still record all else. A flight recording and one in parts
 * have no regions, whose log would grow without end. */
static void open_channel(struct session *session)
{
    clockid_t clock = session->request->sampling.clock;
    enum channel_request request = clock == CLOCK_OF_PERF ? CHANNEL_ASKS_NOTHING : CHANNEL_ASKS_TIMES;
    bool is_endless = session->request->recorder.overwrites || session->request->part_time;
    if (session->request->target->command && !is_endless)
        succeeded(region_channel_init(&session->regions, request, clock));
}

static struct error *prepare(struct session *session)
{
    const struct record_request *request = session->request;
    bool needs_standard_output =
        request->owns_standard_output || destination_is_standard_output(request->recorder.path);
    struct redirection redirection = request->redirection;
    if (needs_standard_output)
        redirection.output = STDERR_FILENO;
    TRY(cache_limit(&(u64){0}));
    TRY(control_init(&session->control, &request->control));
    /* Before the run blocks signals, so that the wait for a FIFO's reader can be interrupted. */
    struct recorder_settings settings = request->recorder;
    settings.reads_interpreters = request->sampling.for_runtimes;
    settings.removes_litter = request->sampling.for_runtimes && litter_is_ours(request->target);
    settings.regions = &session->regions;
    TRY(recorder_create(&settings, &session->recorder));
    session->writes_to_pipe = recorder_writes_to_pipe(session->recorder);
    open_channel(session);
    TRY(run_create_with_channel(request->target, redirection, &session->regions, &session->run));

    struct target *target = &session->run->target;
    target_explain_children(target, session->notes);
    struct sampling_request sampling = request->sampling;
    sampling.starts_off = control_is_wanted(&request->control);
    TRY(sampler_create(request->events, &sampling, target, session->notes, &session->sampler));
    TRY(switch_trigger_open(&session->trigger, &request->switch_events, target, session->notes));
    TRY(recorder_begin(session->recorder, sampler_schema(session->sampler), target->kind != TARGET_CPUS));
    recorder_limit_window(session->recorder, sampler_wanted_ring_bytes(session->sampler));
    return drain_threads_start(session->sampler, &request->threads, target, sampling.realtime_priority,
                               &session->drainers);
}

static struct error *start(struct session *session)
{
    TRY(realtime_begin(session->request->sampling.realtime_priority));
    if (session->request->sampling.is_verbose)
        show_sampling_rates(&sampler_schema(session->sampler)->list);
    if (session->request->on_start)
        session->request->on_start(session->notes);
    TRY(control_start_run(&session->control, sampler_descriptors(session->sampler), session->run));
    TRY(recorder_publish(session->recorder));
    /* After the start, so that no mapping falls between the listing and the first record. */
    synthesize_start_for(&session->round.first, sampler_schema(session->sampler), &session->run->target,
                         &session->request->sampling);
    size_t limit = MAX(BACKLOG_LIMIT, BACKLOG_LIMIT_FOR_EACH_CPU * session->run->target.cpus.count);
    return backlog_create(sampler_schema(session->sampler), limit,
                          (struct backlog_worker){session, write_round}, &session->backlog);
}

/* With thousands of descriptors it takes a while, and so is done less often. */
static struct error *check_losses(struct session *session, bool is_due)
{
    u64 start = monotonic_ns();
    if (!is_due && start < session->next_loss_check)
        return NULL;
    TRY(sampler_append_losses(session->sampler, &session->round.first));
    enum { PAUSE_FOR_EACH_UNIT_OF_WORK = 200 };
    u64 least_pause = switch_is_wanted(session->request->recorder.switching) ? 0 : ROUND_TIME;
    u64 work = monotonic_ns() - start;
    session->next_loss_check = start + MAX(least_pause, PAUSE_FOR_EACH_UNIT_OF_WORK * work);
    return NULL;
}

/* Time off the CPU lies between two switches, of which one may fall outside what is measured. So totals mark
 * where measuring stops, and where it starts the threads that already wait get a switch. */
static struct error *mark_edges(struct session *session)
{
    struct control before = session->known_control;
    struct control now = session->control;
    session->known_control = now;
    const struct run *run = session->run;
    if (!session->request->sampling.off_cpu)
        return NULL;
    if (now.earlier_time_on != before.earlier_time_on)
        TRY(sampler_append_totals(session->sampler, &session->round.first));
    bool is_at_exec = run->target.kind == TARGET_WORKLOAD && now.turned_on_at == run->start_time;
    if (!now.is_on || now.turned_on_at == before.turned_on_at || is_at_exec)
        return NULL;
    u64 time = sampler_now(session->sampler);
    if (!time || run->target.kind == TARGET_CPUS) {
        notes_add(session->notes, NOTE_EARLY_WAITS_MISSED,
                  "With -a, -C or -G, a wait that began before the measuring is left out.");
        return NULL;
    }
    SCOPED(thread_list) threads = {0};
    run_list_threads(run, &threads);
    synthesize_waits(&session->round.first, sampler_schema(session->sampler), &threads, time);
    waiters_sample(&session->waiters, session->sampler, &threads, &session->round.first);
    return NULL;
}

/* A thread that waits leaves no records, so the file would not say how long it has by now, if it ended here.
 */
static void watch_waits(struct session *session)
{
    u64 now = monotonic_ns();
    if (!session->request->sampling.off_cpu || !session->control.is_on)
        return;
    if (now >= session->next_time_mark) {
        sampler_append_time(session->sampler, &session->round.first);
        session->next_time_mark = now + ROUND_TIME / 2;
    }
    if (session->request->sampling.looks_at_waiters && now >= session->next_look) {
        enum { PAUSE_FOR_EACH_UNIT_OF_WORK = 20 };
        SCOPED(thread_list) threads = {0};
        run_list_threads(session->run, &threads);
        waiters_sample(&session->waiters, session->sampler, &threads, &session->round.first);
        session->next_look = now + PAUSE_FOR_EACH_UNIT_OF_WORK * (monotonic_ns() - now);
    }
}

/* Nothing is saved by waiting for ever on a pipe's reader, so another signal ends us. */
static struct error *finish_writing(struct session *session)
{
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    if (session->writes_to_pipe) {
        sigaddset(&stops, SIGINT);
        sigaddset(&stops, SIGTERM);
    }
    pthread_sigmask(SIG_UNBLOCK, &stops, &before);
    struct error *error = backlog_finish(session->backlog);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static struct ending ending_of(const struct run *run)
{
    const struct workload *workload = &run->workload;
    if (!workload->pid)
        return (struct ending){ENDING_UNKNOWN, 0};
    if (run->end != RUN_WORKLOAD_ENDED)
        return (struct ending){ENDING_STOPPED, 0};
    return workload->signal ? (struct ending){ENDING_SIGNAL, workload->signal}
                            : (struct ending){ENDING_EXIT, workload->exit_status};
}

static bool take_request_to_switch(struct session *session)
{
    const struct recorder_settings *settings = &session->request->recorder;
    bool is_signalled =
        TAKE(session->run->got_sigusr2) && (settings->switching.on_signal || settings->overwrites);
    return switch_trigger_take(&session->trigger) || is_signalled;
}

static void drain(struct session *session)
{
    if (session->drainers)
        drainers_collect(session->drainers, &session->round);
    else
        sampler_drain(session->sampler, &session->round.first);
}

static struct error *wait_for_round(struct session *session, u64 deadline)
{
    SCOPED(poll_list) of_drainers = {0};
    if (session->drainers)
        poll_list_add(&of_drainers, drainers_wake_fd(session->drainers));
    struct poll_list *watched = session->drainers ? &of_drainers : sampler_watched(session->sampler);
    switch_trigger_watch(&session->trigger, watched);
    return control_wait(&session->control, session->run, watched, deadline, session->notes);
}

/* Ends the run if the writer has failed or is full. */
static struct error *hand_over_round(struct session *session, bool switches)
{
    TRY(mark_edges(session));
    TRY(check_losses(session, switches));
    watch_waits(session);
    drain(session);
    TRY(recorder_read_command_lines(session->recorder, &session->round));
    bool is_writer_well = backlog_add(session->backlog, &session->round, switches ? MARK_SWITCH : MARK_NONE);
    if (!is_writer_well || recorder_is_full(session->recorder))
        run_cut_short(session->run);
    return NULL;
}

/* The second round lets go of the first, so that the file has the samples that its totals cover. */
static struct error *end_part(struct session *session)
{
    const struct record_request *request = session->request;
    u64 now = monotonic_ns();
    session->end_of_part += request->part_time;
    if (session->end_of_part <= now)
        session->end_of_part = now + request->part_time;
    session->parts++;
    if (session->parts == request->most_parts) {
        run_cut_short(session->run);
        return NULL;
    }
    TRY(check_losses(session, true));
    TRY(hand_over_round(session, false));
    SCOPED(output) totals = {0};
    TRY(sampler_append_part_totals(session->sampler, &totals));
    TRY(hand_over_round(session, false));
    output_bytes(&session->round.first, totals.bytes, totals.size);
    backlog_add(session->backlog, &session->round, MARK_PART);
    return NULL;
}

/* The map names what has not been read from the JVM's memory. */
static void ask_jvms_for_maps(struct session *session)
{
    const struct target *target = &session->run->target;
    if (!session->request->sampling.for_runtimes || target->kind != TARGET_TASKS)
        return;
    SCOPED(id_list) pids = {0};
    FOR_EACH (thread, &target->threads)
        vector_push(&pids, (u32)thread->pid);
    id_list_sort_unique(&pids);
    FOR_EACH (pid, &pids) {
        AUTO(error) error = jvm_write_perf_map(*pid);
        if (error)
            notes_add(session->notes, NOTE_JIT_NOT_KEPT,
                      "The JVM %u wrote no map, so only what was read from its memory has names: %s.", *pid,
                      error->message);
    }
}

static struct error *hand_over_last_rounds(struct session *session)
{
    drain(session);
    drainers_cleanup(&session->drainers);
    session->drainers = NULL;
    TRY(mark_edges(session));
    TRY(check_losses(session, true));
    backlog_add(session->backlog, &session->round, MARK_KEEP);
    ask_jvms_for_maps(session);
    TRY(sampler_append_part_totals(session->sampler, &session->round.first));
    session->ending = ending_of(session->run);
    backlog_add(session->backlog, &session->round, MARK_TOTALS);
    return NULL;
}

static struct error *drain_until_the_end(struct session *session)
{
    struct run *run = session->run;
    const struct sampling_request *sampling = &session->request->sampling;
    u64 round_time = FIRST_ROUND_TIME;
    u64 longest_round = session->request->recorder.keeps_command_lines ? SHORT_ROUND_TIME : ROUND_TIME;
    session->end_of_part =
        session->request->part_time ? run->start_time + session->request->part_time : NO_DEADLINE;
    while (run->end == RUN_GOES_ON) {
        bool switches = take_request_to_switch(session);
        /* A record is let go by the round that follows it. An interpreter's frames do not wait, and a file is
         * to have all that came before its switch. */
        if (switches || sampling->for_runtimes || sampling->is_unbuffered)
            TRY(hand_over_round(session, false));
        TRY(hand_over_round(session, switches));
        u64 end_of_round = monotonic_ns() + round_time;
        TRY(wait_for_round(session, MIN(end_of_round, session->end_of_part)));
        if (run->end == RUN_GOES_ON && monotonic_ns() >= session->end_of_part)
            TRY(end_part(session));
        round_time = MIN(round_time * 3 / 2, longest_round);
    }
    TRY(descriptors_switch(sampler_descriptors(session->sampler), SWITCH_OFF));
    TRY(hand_over_last_rounds(session));
    return finish_writing(session);
}

/* What this thread does afterwards, and any thread that it then starts, has the user's priority again. */
static struct error *drain_with_priority(struct session *session)
{
    int usual_priority = priority_raise();
    struct error *error = drain_until_the_end(session);
    priority_restore(usual_priority);
    realtime_end(session->request->sampling.realtime_priority);
    return error;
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
    TRY(drain_with_priority(&session));
    run_finish(session.run, notes);
    result->exit_status = session.run->exit_status;
    result->has_had_most_parts = request->most_parts && session.parts == request->most_parts;
    result->written = recorder_summarise(session.recorder, notes);
    return NULL;
}
