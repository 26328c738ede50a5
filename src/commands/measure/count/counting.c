#include "commands/measure/count/counting.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "capture/open/counters.h"
#include "capture/open/exec_watch.h"
#include "capture/plan/counting.h"
#include "capture/regions/collector.h"

struct counting {
    const struct counting_request *request;
    struct run *run;
    struct control control;
    struct target every_thread; /* what is counted in place of the run's target, if each thread is wanted */
    struct counters counters;
    struct exec_watch execs;
    struct region_collector collector; /* in place of those two, where regions are counted */
    struct region_channel inquiry;     /* where they are only noticed */
    struct reading *reading;
};

static void counting_deinit(struct counting *counting)
{
    exec_watch_deinit(&counting->execs);
    counters_deinit(&counting->counters);
    target_deinit(&counting->every_thread);
    region_collector_deinit(&counting->collector);
    region_channel_deinit(&counting->inquiry);
    control_deinit(&counting->control);
    run_cleanup(&counting->run);
}

static u64 nanoseconds_of(struct timeval time)
{
    return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_usec * NS_PER_US;
}

static struct error *take_reading(struct counting *counting, u64 now)
{
    const struct workload *workload = &counting->run->workload;
    struct reading *reading = counting->reading;
    reading->time = now - counting->run->start_time;
    const struct region_request *regions = &counting->request->regions;
    if (regions->interest == REGIONS_COUNTED) {
        region_collector_read(&counting->collector, regions->names, reading);
        return NULL;
    }
    reading->duration = control_time_on(&counting->control, now);
    reading->has_usage = workload->ended && counting->run->target.kind == TARGET_WORKLOAD;
    reading->user_time = nanoseconds_of(workload->usage.ru_utime);
    reading->system_time = nanoseconds_of(workload->usage.ru_stime);
    reading->peak_memory = (u64)workload->usage.ru_maxrss * 1024;
    return counters_read(&counting->counters, reading);
}

static struct error *end_interval(struct counting *counting, u64 now)
{
    const struct counting_listener *listener = &counting->request->listener;
    TRY(take_reading(counting, now));
    return counting->request->interval && listener->on_interval
               ? listener->on_interval(listener->context, counting->reading)
               : NULL;
}

static struct error *count_until_the_end(struct counting *counting, struct notes *notes)
{
    const struct counting_request *request = counting->request;
    struct run *run = counting->run;
    u64 due = request->interval ? run->start_time + request->interval : NO_DEADLINE;
    for (u32 intervals = 0; run->end == RUN_GOES_ON;) {
        TRY(control_wait(&counting->control, run, &counting->execs.watched, due, notes));
        TRY(exec_watch_drain(&counting->execs));
        run->got_sigusr2 = false;
        u64 now = monotonic_ns();
        if (run->end != RUN_GOES_ON || now < due || !request->interval)
            continue;
        if (++intervals == request->interval_limit) {
            run_cut_short(run);
            break;
        }
        TRY(end_interval(counting, now));
        due += round_up(now - due + 1, request->interval);
    }
    TRY(descriptors_switch(&counting->counters.descriptors, SWITCH_OFF));
    return end_interval(counting, run->end_time);
}

static struct error *make_plan(const struct counting_request *request, const struct target *target,
                               struct notes *notes)
{
    struct counting_settings settings = {.each_cpu = request->each_cpu,
                                         .starts_off = request->control.delay,
                                         .misses_part = control_is_wanted(&request->control) ||
                                                        request->target->no_inherit};
    return plan_init_counting(request->plan, request->events, settings, target, notes);
}

/* The threads are named one by one, so that attaching does not wait for a moment when none starts. */
static struct error *target_init_every_thread(struct target *target, const struct target *machine,
                                              bool inherits)
{
    *target = (struct target){.kind = TARGET_TASKS,
                              .command = machine->command,
                              .cpus_chosen = machine->cpus_chosen,
                              .inherit = inherits};
    vector_assign(&target->cpus, &machine->cpus);
    vector_assign(&target->online, &machine->online);
    SCOPED(text_list) names = {0};
    TRY(file_list_folder("/proc", &names));
    FOR_EACH (name, &names) {
        u64 pid;
        if (succeeded(text_to_u64(*name, &pid)))
            process_list_threads((u32)pid, &target->threads);
    }
    vector_sort(&target->threads, compare_threads);
    FOR_EACH (thread, &target->threads)
        vector_push(&target->tids, (u32)thread->tid);
    return NULL;
}

static struct error *open_counters(struct counting *counting, struct notes *notes)
{
    const struct counting_request *request = counting->request;
    TRY(control_init(&counting->control, &request->control));
    if (request->regions.interest == REGIONS_NOTICED && request->target->command)
        succeeded(region_channel_init(&counting->inquiry, CHANNEL_ASKS_NOTHING, 0));
    TRY(run_create_with_channel(request->target, request->redirection, &counting->inquiry, &counting->run));
    struct target *target = &counting->run->target;
    target_explain_children(target, notes);
    if (request->each_thread && target->kind == TARGET_CPUS) {
        TRY(target_init_every_thread(&counting->every_thread, target, !request->target->no_inherit));
        target = &counting->every_thread;
    }
    if (!request->plan->events.events.count)
        TRY(make_plan(request, target, notes));
    TRY(counters_open(&counting->counters, request->plan, request->pass, target, counting->reading, notes));
    if (request->events->count)
        TRY(exec_watch_open(&counting->execs, &counting->run->target));
    const struct counting_listener *listener = &request->listener;
    return listener->on_open ? listener->on_open(listener->context, target, counting->reading) : NULL;
}

static struct error *ask_for_regions(struct counting *counting, struct notes *notes)
{
    const struct counting_request *request = counting->request;
    TRY(control_init(&counting->control, &request->control));
    if (!request->plan->events.events.count)
        TRY(plan_init_for_regions(request->plan, request->events, notes));
    struct region_collector *collector = &counting->collector;
    TRY(region_collector_init(collector, request->plan, request->pass, request->regions.wanted));
    return run_create_with_channel(request->target, request->redirection, &collector->channel,
                                   &counting->run);
}

static struct error *explain_run(struct counting *counting, struct notes *notes)
{
    const struct region_request *regions = &counting->request->regions;
    if (regions->interest == REGIONS_COUNTED) {
        region_collector_explain(&counting->collector, regions->wanted, regions->names, notes);
        return NULL;
    }
    TRY(exec_watch_finish(&counting->execs, notes));
    if (!counting->reading->duration)
        notes_add(notes, NOTE_NEVER_ENABLED, "The run ended before -D or --control turned the events on.");
    if (region_channel_is_joined(&counting->inquiry))
        notes_add(
            notes, NOTE_HAS_REGIONS,
            "The command has regions. --per-region counts each, and --regions NAMES leaves out the rest.");
    return NULL;
}

struct error *counting_run(const struct counting_request *request, struct counting_result *result,
                           struct notes *notes)
{
    *result = (struct counting_result){0};
    SCOPED(counting) counting = {.request = request, .reading = &result->reading};
    TRY(request->regions.interest == REGIONS_COUNTED ? ask_for_regions(&counting, notes)
                                                     : open_counters(&counting, notes));
    struct error *error = control_start_run(&counting.control, &counting.counters.descriptors, counting.run);
    result->exit_status = counting.run->exit_status;
    TRY(error);
    TRY(count_until_the_end(&counting, notes));
    TRY(explain_run(&counting, notes));
    run_finish(counting.run, notes);
    result->exit_status = counting.run->exit_status;
    result->was_interrupted = counting.run->end == RUN_INTERRUPTED;
    return NULL;
}

struct error *run_unmeasured(const char *command, struct counting_result *result)
{
    return run_unmeasured_with(command, (struct redirection){0}, result);
}

struct error *run_unmeasured_with(const char *command, struct redirection redirection,
                                  struct counting_result *result)
{
    *result = (struct counting_result){0};
    AUTO_FREE char *copy = text_copy(command);
    char *words[] = {(char[]){"/bin/sh"}, (char[]){"-c"}, copy, NULL};
    AUTO(run) run = NULL;
    TRY(run_create(&(struct target_request){.command = words}, redirection, &run));
    TRY(run_start(run, monotonic_ns()));
    SCOPED(poll_list) nothing = {0};
    while (run->end == RUN_GOES_ON) {
        run->got_sigusr2 = false;
        TRY(run_wait(run, &nothing, NO_DEADLINE));
    }
    run_finish(run, NULL);
    *result = (struct counting_result){.exit_status = run->exit_status,
                                       .was_interrupted = run->end == RUN_INTERRUPTED};
    return NULL;
}
