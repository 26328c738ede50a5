#include "commands/measure/call_session.h"

#include "base/clock.h"
#include "capture/calls/arming.h"
#include "capture/calls/calibration.h"
#include "capture/calls/quantities.h"
#include "capture/calls/saver.h"
#include "capture/open/synthesis.h"
#include "commands/process/priority.h"
#include "commands/process/tracer.h"
#include "host/permissions.h"
#include "perfdata/rounds.h"
#include "replay/replay.h"
#include "symbols/find/loader.h"

/* A library that is loaded unseen gets its probes two rounds later. */
#define ROUND_TIME (10 * NS_PER_MS)

struct call_session {
    struct call_request request;
    struct call_setup *setup;
    struct notes *notes;
    struct run *run;
    struct tracer tracer;
    u64 slowed_stops; /* of threads that had probes already */

    struct probe_registry registry;
    struct call_quantities quantities;
    struct matcher_settings matching;
    struct sampler
        *host; /* it has the rings, the side-band records and the events that leave a record each */
    struct call_probes *probes;
    struct arming *arming;

    struct output round;
    struct round_sorter sorter;
    struct binary_set *binaries;
    struct replay *replay;
    struct call_matcher *matcher;
    struct call_saver *saver; /* or NULL */
};

void call_session_destroy(struct call_session *session)
{
    tracer_deinit(&session->tracer);
    call_saver_cleanup(&session->saver);
    call_matcher_cleanup(&session->matcher);
    replay_cleanup(&session->replay);
    binary_set_cleanup(&session->binaries);
    round_sorter_deinit(&session->sorter);
    output_deinit(&session->round);
    call_probes_cleanup(&session->probes);
    arming_cleanup(&session->arming);
    sampler_cleanup(&session->host);
    call_quantities_deinit(&session->quantities);
    probe_registry_deinit(&session->registry);
    run_cleanup(&session->run);
    free(session);
}

const struct tasks *call_session_tasks(const struct call_session *session)
{
    return replay_tasks(session->replay);
}

/* From records to calls */

static void pass_on_call(void *context, const struct call *call)
{
    struct call_session *session = context;
    session->request.listener.take(session->request.listener.context, call);
    if (session->saver)
        call_saver_take_call(session->saver, call);
}

/* The kernel steps a probed instruction in a page of its own, whose first use is a fault. What the
 * instruction itself faults on lies elsewhere. */
static bool is_caused_by_uprobe(const struct stream_sample *sample)
{
    const struct binary *binary = sample->tasks->binaries->items[sample_location(sample).binary];
    bool is_in_unnamed_page = sample->data->cpu_mode == PERF_RECORD_MISC_USER && binary->id == UNKNOWN_BINARY;
    bool is_fetch = sample->data->address == sample->data->ip;
    return is_fetch && (is_in_unnamed_page || text_equal(binary->path, "[uprobes]"));
}

static struct error *take_occurrence(void *context, const struct stream_sample *sample)
{
    struct call_session *session = context;
    const struct event *event = &sampler_schema(session->host)->list.events.items[sample->event];
    if (!event_is_page_fault(event) || !is_caused_by_uprobe(sample))
        call_matcher_take_occurrences(session->matcher, sample->data->tid,
                                      quantity_of_host_event(sample->event), sample->data->period);
    return NULL;
}

static struct error *take_side_band(struct call_session *session, const struct record *record)
{
    struct sample identity;
    sample_decode_trailer(schema_layout_of(sampler_schema(session->host), record), record, &identity);
    bool is_exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
    if (record->type == PERF_RECORD_EXIT || is_exec)
        call_matcher_take_end(session->matcher, identity.tid, identity.time, !is_exec);
    if (record_is_switch(record))
        call_matcher_take_cpu(session->matcher, identity.tid, identity.cpu);
    if (session->saver)
        call_saver_take_record(session->saver, record);
    return arming_take_record(session->arming, record);
}

static struct error *take_record(void *context, const struct record *record)
{
    struct call_session *session = context;
    struct probe_hit hit;
    if (record->type != PERF_RECORD_SAMPLE)
        TRY(take_side_band(session, record));
    if (record->type != PERF_RECORD_SAMPLE || !call_probes_decode(session->probes, record, &hit))
        return replay_record(session->replay, record);
    if (hit.site)
        call_matcher_take_hit(session->matcher, &hit);
    else
        call_matcher_take_reading(session->matcher, hit.tid, hit.time, &hit.reading);
    return NULL;
}

static struct error *take_round(struct call_session *session)
{
    sampler_drain(session->host, &session->round);
    u64 full_since = sampler_full_since(session->host);
    if (full_since)
        call_matcher_expect_gap(session->matcher, full_since, monotonic_ns());
    TRY(round_sorter_add(&session->sorter, &session->round, (struct record_sink){session, take_record}));
    if (session->saver && !call_saver_flush(session->saver))
        run_cut_short(session->run);
    return NULL;
}

/* Holding processes */

/* The second round lets go of the records of the first, which has those of the new code. */
static struct error *arm_held_process(void *context)
{
    struct call_session *session = context;
    TRY(take_round(session));
    TRY(take_round(session));
    arming_catch_up(session->arming, &session->tracer.pid_of_tid);
    return NULL;
}

static bool awaits_code(void *context, u32 pid)
{
    struct call_session *session = context;
    if (arming_covers(session->arming, pid))
        session->slowed_stops++;
    return arming_awaits(session->arming, pid);
}

static struct error *hold_workload(struct call_session *session)
{
    const struct target *target = &session->run->target;
    pid_t workload = session->run->workload.pid;
    if (target->kind != TARGET_WORKLOAD || !arming_awaits(session->arming, (u32)workload))
        return NULL;
    AUTO_FREE char *program = loader_find_program(target->command[0]);
    if (program && program_gains_privileges(program))
        return error_hint(
            error_new(ERROR_NOT_PERMITTED, "%s would not get its privileges while cohort holds it", program),
            "Measure a copy that is not set-id.");
    AUTO(error) error = tracer_init(&session->tracer, workload,
                                    (struct tracer_listener){session, arm_held_process, awaits_code});
    if (error)
        notes_add(session->notes, NOTE_CALLS_MISSED,
                  "The command cannot be held until it has its probes: %s.", error->message);
    return NULL;
}

/* Opening */

static struct error *choose_means(struct call_session *session, enum probe_means *means)
{
    *means = session->request.means;
    if (*means == MEANS_BREAKPOINTS)
        return NULL;
    AUTO(error) error = probe_registry_open(&session->registry, PROBES_OF_USER);
    if (*means != MEANS_BEST)
        return TAKE(error);
    *means = error ? MEANS_BREAKPOINTS : MEANS_BEST;
    return NULL;
}

static struct error *open_host(struct call_session *session, enum probe_means means)
{
    const struct meter_settings *meters = &session->matching.meters;
    struct sampling_request sampling = SAMPLING_DEFAULTS;
    sampling.ring_pages = session->request.ring_pages;
    sampling.is_extended = sampling.with_cpu = sampling.expects_flood = true;
    FOR_EACH_REQUEST (request, &session->quantities.host_events)
        sampling.with_addresses |= event_is_page_fault(&request->event);
    sampling.with_switches = session->quantities.counters.count && !meters->reads_at_switches;
    TRY(sampler_create(&session->quantities.host_events, &sampling, &session->run->target, session->notes,
                       &session->host));
    call_quantities_list_host_events(sampler_schema(session->host), &session->setup->events);
    session->setup->means = text_copy(means == MEANS_BREAKPOINTS ? "breakpoints" : "uprobes");
    return NULL;
}

static struct error *open_probes(struct call_session *session, enum probe_means means)
{
    struct call_probe_settings probing = {.means = means,
                                          .host = session->host,
                                          .counters = &session->quantities.counters,
                                          .first_counter = session->quantities.first_counter,
                                          .reads_at_switches = session->matching.meters.reads_at_switches,
                                          .registry = &session->registry};
    TRY(calibrate_probes(&probing, session->host, &session->matching, &session->setup->events,
                         session->notes));
    session->probes = call_probes_create(&probing);
    return arming_start(session->arming, session->probes);
}

static void create_readers(struct call_session *session)
{
    session->sorter.schema = sampler_schema(session->host);
    session->binaries = binary_set_create(&(struct symbol_settings){.reads_only_build_ids = true}, NULL);
    session->replay = replay_create(sampler_schema(session->host), session->binaries,
                                    (struct replay_settings){.follows_tasks = true, .holds_nothing = true});
    replay_add_consumer(session->replay,
                        (struct consumer){.context = session, .take_sample = take_occurrence});
    session->matcher = call_matcher_create(&session->matching, (struct call_listener){session, pass_on_call});
}

struct error *call_session_create(const struct call_request *request, struct call_setup *setup,
                                  struct notes *notes, struct call_session **created)
{
    AUTO(call_session) session = NEW(struct call_session);
    *session = (struct call_session){.request = *request, .setup = setup, .notes = notes};
    TRY(call_quantities_init(&session->quantities, request->events, &session->matching));
    if (request->saved)
        TRY(call_saver_create(request->saved, request->command_line, request->metrics, &session->saver));
    TRY(run_create(request->target, request->redirection, &session->run));
    target_explain_children(&session->run->target, notes);

    enum probe_means means;
    TRY(choose_means(session, &means));
    TRY(open_host(session, means));
    struct arming_settings arming = {.names = request->functions,
                                     .target = &session->run->target,
                                     .sites = {means, count_free_breakpoints(request->events)},
                                     .setup = setup,
                                     .notes = notes};
    TRY(arming_create(&arming, &session->arming));
    TRY(open_probes(session, means));
    create_readers(session);
    if (session->saver)
        TRY(call_saver_begin(session->saver, setup, sampler_schema(session->host)));
    TRY(hold_workload(session));
    *created = TAKE(session);
    return NULL;
}

/* Running */

static struct error *start(struct call_session *session)
{
    TRY(descriptors_switch(sampler_descriptors(session->host), SWITCH_ON_AT_START));
    synthesize_start(&session->round, sampler_schema(session->host), &session->run->target);
    TRY(records_visit(&session->round, (struct record_sink){session, take_record}));
    session->round.size = 0;
    TRY(arming_take_start(session->arming));
    TRY(run_start(session->run, monotonic_ns()));
    return session->saver ? call_saver_publish(session->saver) : NULL;
}

static bool is_any_ready(const struct poll_list *watched)
{
    FOR_EACH (each, watched)
        if (each->revents)
            return true;
    return false;
}

static struct error *follow(struct call_session *session)
{
    struct run *run = session->run;
    run->wakes_for_children = session->tracer.workload != 0;
    u64 next_round = monotonic_ns() + ROUND_TIME;
    while (run->end == RUN_GOES_ON) {
        bool has_more;
        TRY(tracer_serve(&session->tracer, &has_more));
        struct poll_list *rings = sampler_watched(session->host);
        TRY(run_wait(run, rings, has_more ? 0 : next_round));
        run->got_sigusr2 = false;
        if (monotonic_ns() < next_round && !is_any_ready(rings))
            continue;
        TRY(take_round(session));
        arming_catch_up(session->arming, &session->tracer.pid_of_tid);
        next_round = monotonic_ns() + ROUND_TIME;
    }
    return NULL;
}

static struct error *follow_with_priority(struct call_session *session)
{
    int usual_priority = priority_raise();
    struct error *error = follow(session);
    priority_restore(usual_priority);
    return error;
}

static struct error *take_last_rounds(struct call_session *session)
{
    tracer_deinit(&session->tracer);
    TRY(call_probes_close_all(session->probes));
    TRY(descriptors_switch(sampler_descriptors(session->host), SWITCH_OFF));
    TRY(take_round(session));
    /* An empty round lets go of all that waits. */
    TRY(round_sorter_add(&session->sorter, &session->round, (struct record_sink){session, take_record}));
    call_matcher_finish(session->matcher, session->run->end_time);
    arming_catch_up(session->arming, &session->tracer.pid_of_tid);
    return call_probes_close_all(session->probes);
}

static struct error *complete_setup(struct call_session *session)
{
    struct call_setup *setup = session->setup;
    struct sampler_health health = call_probes_health(session->probes);
    TRY(sampler_read_health(session->host, &health));
    const struct stream_summary *stream = replay_summary(session->replay);
    setup->lost_records = MAX(health.lost, sample_counts_lost(&stream->counts));
    for (enum step_cost cost = 0; cost < STEP_COST_COUNT; cost++) {
        u64 time = session->matching.costs[cost][QUANTITY_TIME];
        if (!arming_uses(session->arming, cost))
            continue;
        setup->least_cost = setup->least_cost ? MIN(setup->least_cost, time) : time;
        setup->most_cost = MAX(setup->most_cost, time);
    }

    enum { STOPS_OF_USUAL_START = 500 };
    if (session->slowed_stops > STOPS_OF_USUAL_START)
        notes_add(session->notes, NOTE_PROBE_COST,
                  "While cohort waited for a library to be loaded, it stopped the program at each system "
                  "call. Calls that made any in that time seem slower than they are.");
    if (health.was_off_counters)
        notes_add(
            session->notes, NOTE_CALLS_MISSED,
            "Calls are missing, as the probes' group was kept off the counters. Use fewer events, or name "
            "functions of one file.");
    dropped_programs_explain(&stream->dropped, session->notes);
    return NULL;
}

struct error *call_session_run(struct call_session *session, int *exit_status)
{
    struct error *error = start(session);
    *exit_status = session->run->exit_status;
    TRY(error);
    TRY(follow_with_priority(session));
    TRY(take_last_rounds(session));
    run_finish(session->run, session->notes);
    TRY(complete_setup(session));
    if (session->saver)
        TRY(call_saver_finish(session->saver, session->notes));
    TRY(arming_finish(session->arming));
    *exit_status = session->run->exit_status;
    return NULL;
}
