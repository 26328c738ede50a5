#include "commands/measure/run.h"

#include "base/clock.h"
#include "host/processes.h"

#include <errno.h>

/* Only recent kernels can wake us at the end of a thread that is not our child, so we look. */
#define TARGET_CHECK_PERIOD (10 * NS_PER_MS)

/* How long a workload has to heed the signal that stopped us, and then SIGTERM. */
#define PATIENCE_AFTER_INTERRUPT (2 * NS_PER_SECOND)
#define PATIENCE_AFTER_SIGTERM (5 * NS_PER_SECOND)

/* An event takes a descriptor for each thread and CPU. The workload has been forked, and keeps the user's
 * limit. */
static void raise_descriptor_limit(struct rlimit limit)
{
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct error *run_create(const struct target_request *request, struct redirection redirection,
                         struct run **created)
{
    AUTO(run) run = NEW(struct run);
    run->duration = request->duration;
    getrlimit(RLIMIT_NOFILE, &run->original_descriptor_limit);
    TRY(signals_init(&run->signals));
    if (request->command)
        TRY(workload_init(&run->workload, request->command, &request->environment, &run->signals,
                          redirection));
    raise_descriptor_limit(run->original_descriptor_limit);
    TRY(target_init(&run->target, request, run->workload.pid));
    *created = TAKE(run);
    return NULL;
}

struct error *run_create_with_channel(const struct target_request *request, struct redirection redirection,
                                      const struct region_channel *channel, struct run **created)
{
    SCOPED(text_list) environment = {0};
    FOR_EACH (assignment, &request->environment)
        text_list_add(&environment, *assignment);
    region_channel_announce(channel, &environment);
    struct target_request announced = *request;
    announced.environment = environment;
    return run_create(&announced, redirection, created);
}

struct error *run_start(struct run *run, u64 time)
{
    run->start_time = time;
    struct error *error = run->workload.pid ? workload_release(&run->workload) : NULL;
    run->exit_status = run->workload.exit_status;
    return error;
}

static int poll_until(struct pollfd *watched, size_t count, u64 deadline)
{
    u64 now = monotonic_ns();
    u64 left = deadline > now ? deadline - now : 0;
    struct timespec timeout = {.tv_sec = (time_t)(left / NS_PER_SECOND),
                               .tv_nsec = (long)(left % NS_PER_SECOND)};
    return ppoll(watched, count, deadline == NO_DEADLINE ? NULL : &timeout, NULL);
}

static u64 time_limit(const struct run *run)
{
    u64 limit;
    return !run->duration || __builtin_add_overflow(run->start_time, run->duration, &limit) ? NO_DEADLINE
                                                                                            : limit;
}

static enum run_end find_end(struct run *run, bool signalled, u64 now)
{
    if (signalled) {
        run->interruption = signals_take(&run->signals);
        run->got_sigusr2 |= run->interruption.has_sigusr2;
        if (run->interruption.signal)
            return RUN_INTERRUPTED;
        if (run->workload.pid && workload_reap(&run->workload))
            return RUN_WORKLOAD_ENDED;
    }
    if (now >= time_limit(run))
        return RUN_TIME_UP;
    if (run->target.kind == TARGET_TASKS && now >= run->next_target_check) {
        run->next_target_check = now + TARGET_CHECK_PERIOD;
        if (target_has_ended(&run->target))
            return RUN_TARGET_ENDED;
    }
    return RUN_GOES_ON;
}

static u64 next_wake_time(const struct run *run, u64 deadline)
{
    u64 time = MIN(deadline, time_limit(run));
    return run->target.kind == TARGET_TASKS ? MIN(time, run->next_target_check) : time;
}

struct error *run_wait(struct run *run, struct poll_list *watched, u64 deadline)
{
    FOR_EACH (each, watched)
        each->revents = 0;
    while (run->end == RUN_GOES_ON) {
        poll_list_add(watched, run->signals.fd);
        int ready = poll_until(watched->items, watched->count, next_wake_time(run, deadline));
        bool signalled = poll_list_pop(watched);
        if (ready < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot wait for the end of the run");

        u64 now = monotonic_ns();
        run->end = find_end(run, signalled, now);
        if (run->end != RUN_GOES_ON)
            run->end_time = now;
        bool is_any_watched_ready = ready > (signalled ? 1 : 0);
        if (is_any_watched_ready || now >= deadline || run->got_sigusr2 ||
            (signalled && run->wakes_for_children))
            break;
    }
    return NULL;
}

/* Says whether the workload has ended. Another request to stop ends our patience. */
static bool await_workload(struct run *run, u64 patience)
{
    u64 deadline = monotonic_ns() + patience;
    while (!workload_reap(&run->workload) && monotonic_ns() < deadline) {
        poll_until(&(struct pollfd){.fd = run->signals.fd, .events = POLLIN}, 1, deadline);
        if (signals_take(&run->signals).signal)
            break;
    }
    return workload_reap(&run->workload);
}

static bool ends_of_itself(struct run *run)
{
    const struct stop_request *request = &run->interruption;
    if (!request->signal || request->signal == SIGTERM)
        return workload_reap(&run->workload);
    if (!request->from_terminal)
        workload_signal(&run->workload, request->signal);
    return await_workload(run, PATIENCE_AFTER_INTERRUPT);
}

static void terminate_workload(struct run *run, struct notes *notes)
{
    workload_signal(&run->workload, SIGTERM);
    if (await_workload(run, PATIENCE_AFTER_SIGTERM))
        return;
    notes_add(notes, NOTE_WORKLOAD_KILLED, "'%s' did not end on SIGTERM, so it was killed.",
              run->workload.name);
    workload_signal(&run->workload, SIGKILL);
    await_workload(run, PATIENCE_AFTER_SIGTERM);
}

void run_list_threads(const struct run *run, struct thread_list *threads)
{
    if (run->target.kind != TARGET_WORKLOAD) {
        target_list_threads(&run->target, threads);
        return;
    }
    SCOPED(id_list) family = {0};
    vector_push(&family, (u32)run->workload.pid);
    if (run->target.inherit)
        process_list_add_descendants(&family);
    target_list_threads(&(struct target){.pids = family}, threads);
}

void run_cut_short(struct run *run)
{
    if (run->end == RUN_GOES_ON) {
        run->end = RUN_CUT_SHORT;
        run->end_time = monotonic_ns();
    }
}

void run_finish(struct run *run, struct notes *notes)
{
    run_cut_short(run);
    if (notes)
        target_explain_new_cpus(&run->target, notes);
    if (!run->workload.pid || run->workload.held)
        return;
    if (ends_of_itself(run)) {
        run->exit_status = run->workload.exit_status;
        return;
    }
    /* To die of our signal is no failure of the workload's, so the status tells why the run ended instead. */
    terminate_workload(run, notes);
    if (run->interruption.signal)
        run->exit_status =
            run->workload.signal ? EXIT_SIGNAL_BASE + run->interruption.signal : run->workload.exit_status;
}

void run_destroy(struct run *run)
{
    if (!run->workload.ended)
        run_finish(run, NULL);
    workload_deinit(&run->workload);
    target_deinit(&run->target);
    signals_deinit(&run->signals);
    setrlimit(RLIMIT_NOFILE, &run->original_descriptor_limit);
    free(run);
}
