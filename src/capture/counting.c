#include "capture/counting.h"

#include "base/clock.h"
#include "capture/cpu_time.h"
#include "capture/exec_watch.h"

struct counting {
    const struct counting_request *request;
    struct run *run;
    struct gate gate;
    struct descriptors descriptors;
    struct exec_watch execs;
    struct reading *reading;
    bool wants_cpu_time;
    struct cpu_time cpu_time_before;
};

static void counting_deinit(struct counting *counting)
{
    exec_watch_deinit(&counting->execs);
    descriptors_deinit(&counting->descriptors);
    gate_deinit(&counting->gate);
    run_cleanup(&counting->run);
}

static void add_tool_sites(struct counting *counting)
{
    const struct event_list *events = counting->request->events;
    struct reading *reading = counting->reading;
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        if (!event_is_tool(event) || event->absence || event->pass != counting->request->pass)
            continue;
        struct site_count site =
            reading->count ? reading->items[0] : (struct site_count){.tid = ANY_THREAD, .cpu = ANY_CPU};
        vector_push(reading, (struct site_count){i, site.tid, site.cpu, .id = 0});
        counting->wants_cpu_time |= event->attr.config != TOOL_DURATION;
    }
    if (counting->wants_cpu_time && counting->run->target.kind != TARGET_WORKLOAD)
        counting->cpu_time_before = target_cpu_time(&counting->run->target);
}

static void read_tools(struct counting *counting)
{
    const struct run *run = counting->run;
    struct reading *reading = counting->reading;
    struct cpu_time now = {reading->user_time, reading->system_time}, before = counting->cpu_time_before;
    if (counting->wants_cpu_time && !(run->target.kind == TARGET_WORKLOAD && reading->has_usage))
        now = target_cpu_time(&run->target);
    const u64 values[] = {
        [TOOL_DURATION] = reading->duration,
        [TOOL_USER_TIME] = now.user - MIN(now.user, before.user),
        [TOOL_SYSTEM_TIME] = now.system - MIN(now.system, before.system),
    };
    for (size_t i = counting->descriptors.count; i < reading->count; i++) {
        struct site_count *site = &reading->items[i];
        u64 value = values[counting->request->events->events.items[site->event].attr.config];
        site->count = (struct count){MAX(value, site->count.value), reading->duration, reading->duration};
    }
}

static u64 nanoseconds_of(struct timeval time)
{
    return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_usec * NS_PER_US;
}

static struct error *take_reading(struct counting *counting, u64 now)
{
    const struct workload *workload = &counting->run->workload;
    struct reading *reading = counting->reading;
    TRY(descriptors_read(&counting->descriptors, reading));
    reading->time = now - counting->run->start_time;
    reading->duration = gate_time_open(&counting->gate, now);
    reading->has_usage = workload->ended && counting->run->target.kind == TARGET_WORKLOAD;
    reading->user_time = nanoseconds_of(workload->usage.ru_utime);
    reading->system_time = nanoseconds_of(workload->usage.ru_stime);
    reading->peak_memory = (u64)workload->usage.ru_maxrss * 1024;
    read_tools(counting);
    return NULL;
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
        TRY(gate_wait(&counting->gate, run, counting->execs.watched, counting->execs.count, due, notes));
        TRY(exec_watch_drain(&counting->execs));
        run->was_prodded = false;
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
    TRY(descriptors_switch(&counting->descriptors, SWITCH_OFF));
    return end_interval(counting, run->end_time);
}

static struct error *open_counters(struct counting *counting, struct notes *notes)
{
    const struct counting_request *request = counting->request;
    TRY(gate_init(&counting->gate, &request->gate));
    TRY(run_create(request->target, request->redirection, &counting->run));
    struct target *target = &counting->run->target;
    FOR_EACH (event, &request->events->events) {
        event->attr.read_format = READ_FORMAT_BASE | PERF_FORMAT_GROUP;
        event->attr.inherit = target->inherit;
        bool is_cpu_time = event_is_tool(event) && event->attr.config != TOOL_DURATION;
        if (is_cpu_time && (request->gate.delay || request->gate.control || request->target->no_inherit))
            text_replace(&event->absence,
                         "the kernel's books of CPU time cannot follow -D, --control or --no-inherit");
        event->attr.freq = 0;
        event->attr.sample_period = 0;
    }
    struct open_request opening = {request->events, request->pass, target, request->each_cpu,
                                   .starts_off = request->gate.delay};
    TRY(descriptors_open(&counting->descriptors, &opening, notes));
    TRY(exec_watch_open(&counting->execs, target));
    TRY(descriptors_read(&counting->descriptors, counting->reading));
    add_tool_sites(counting);
    return request->listener.on_open
               ? request->listener.on_open(request->listener.context, target, counting->reading)
               : NULL;
}

struct error *counting_run(const struct counting_request *request, struct counting_result *result,
                           struct notes *notes)
{
    *result = (struct counting_result){0};
    SCOPED(counting) counting = {.request = request, .reading = &result->reading};
    TRY(open_counters(&counting, notes));
    struct error *error = gate_start_run(&counting.gate, &counting.descriptors, counting.run);
    result->exit_status = counting.run->exit_status;
    TRY(error);
    TRY(count_until_the_end(&counting, notes));
    TRY(exec_watch_finish(&counting.execs, notes));
    if (!result->reading.duration)
        notes_add(notes, NOTE_NEVER_ENABLED, "The run ended before -D or --control turned the events on.");
    run_finish(counting.run, notes);
    result->exit_status = counting.run->exit_status;
    result->was_interrupted = counting.run->end == RUN_INTERRUPTED;
    return NULL;
}

struct error *run_unmeasured(const char *command, struct counting_result *result)
{
    *result = (struct counting_result){0};
    AUTO_FREE char *copy = text_copy(command);
    char *words[] = {(char[]){"/bin/sh"}, (char[]){"-c"}, copy, NULL};
    AUTO(run) run = NULL;
    TRY(run_create(&(struct target_request){.command = words}, (struct redirection){0}, &run));
    TRY(run_start(run, monotonic_ns()));
    while (run->end == RUN_GOES_ON) {
        run->was_prodded = false;
        TRY(run_wait(run, NULL, 0, NO_DEADLINE));
    }
    run_finish(run, NULL);
    *result = (struct counting_result){.exit_status = run->exit_status,
                                       .was_interrupted = run->end == RUN_INTERRUPTED};
    return NULL;
}
