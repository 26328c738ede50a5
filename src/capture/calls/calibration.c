#include "capture/calls/calibration.h"

#include "base/io/file.h"
#include "base/spread.h"
#include "perfdata/rounds.h"

#include <sys/mman.h>

enum { BATCHES = 12, CALLS_IN_BATCH = 16 };

/* A function with an instruction of each cost. */
#ifdef __aarch64__
static const u32 idle_code[] = {0xd503201f /* nop */, 0xaa0003e0 /* mov x0, x0 */, 0xd65f03c0 /* ret */};
static const u64 offset_of_cost[] = {[COST_OF_EMULATED] = 0, [COST_OF_STEPPED] = 4, [COST_OF_RETURN] = 8};
#else
static const u8 idle_code[] = {0x53 /* push %rbx */, 0x5b /* pop %rbx */, 0xc3 /* ret */};
static const u64 offset_of_cost[] = {[COST_OF_EMULATED] = 0, [COST_OF_STEPPED] = 1, [COST_OF_RETURN] = 2};
#endif

/* The code is in a file, as a uprobe needs. */
struct idle_function {
    int fd;
    char *path;
    void *code;
};

static struct error *idle_function_init(struct idle_function *idle)
{
    *idle = (struct idle_function){.fd = memfd_create("cohort-calibration", MFD_CLOEXEC), .code = MAP_FAILED};
    if (idle->fd >= 0 && file_write_all(idle->fd, idle_code, sizeof idle_code) == 0)
        idle->code = mmap(NULL, sizeof idle_code, PROT_READ | PROT_EXEC, MAP_PRIVATE, idle->fd, 0);
    if (idle->code == MAP_FAILED)
        return error_from_errno(errno, "cannot map the code on which the cost of a probe is measured");
    idle->path = text_format("/proc/self/fd/%d", idle->fd);
    return NULL;
}

static void idle_function_deinit(struct idle_function *idle)
{
    if (idle->code != MAP_FAILED)
        munmap(idle->code, sizeof idle_code);
    scope_close(&idle->fd);
    free(idle->path);
}

struct calibration {
    struct call_probes *probes;
    struct call_site sites[STEP_COST_COUNT];
    struct probe_hit last;
    struct spread intervals[STEP_COST_COUNT][QUANTITY_LIMIT];
};

static void calibration_destroy(struct calibration *calibration)
{
    call_probes_cleanup(&calibration->probes);
    for (size_t cost = 0; cost < STEP_COST_COUNT; cost++)
        for (size_t i = 0; i < QUANTITY_LIMIT; i++)
            spread_deinit(&calibration->intervals[cost][i]);
    free(calibration);
}
DEFINE_AUTO(calibration)

/* Nothing but the earlier probe lies between two hits. */
static struct error *take_record(void *context, const struct record *record)
{
    struct calibration *calibration = context;
    struct probe_hit hit = {0};
    if (record->type != PERF_RECORD_SAMPLE || !call_probes_decode(calibration->probes, record, &hit))
        return NULL;
    const struct probe_hit *last = &calibration->last;
    if (hit.site && last->site && hit.reading.cpu == last->reading.cpu) {
        struct spread *intervals = calibration->intervals[last->site->cost];
        spread_add(&intervals[QUANTITY_TIME], hit.time - last->time);
        for (size_t i = 0; i < hit.reading.count; i++)
            spread_add(&intervals[hit.reading.counters[i].quantity],
                       hit.reading.counters[i].value - last->reading.counters[i].value);
    }
    calibration->last = hit;
    return NULL;
}

/* Every breakpoint costs the same, and one may be all that there is room for. */
static void list_sites(struct calibration *calibration, const struct idle_function *idle,
                       enum probe_means means, struct armed_sites *sites)
{
    static const struct function_shape any_function;
    calibration->sites[COST_OF_RETURN_PROBE].returned = &any_function;
    for (enum step_cost cost = 0; cost < (means == MEANS_BREAKPOINTS ? 1 : STEP_COST_COUNT); cost++) {
        u64 offset = cost == COST_OF_RETURN_PROBE ? 0 : offset_of_cost[cost];
        calibration->sites[cost].cost = cost;
        vector_push(sites, (struct armed_site){&calibration->sites[cost], idle->path, offset,
                                               (uintptr_t)idle->code + offset});
    }
}

static struct error *run_batches(struct calibration *calibration, const struct idle_function *idle,
                                 struct sampler *host)
{
    void (*function)(void) = (void (*)(void))idle->code;
    SCOPED(output) round = {0};
    for (size_t batch = 0; batch < BATCHES; batch++) {
        for (size_t i = 0; i < CALLS_IN_BATCH; i++)
            function();
        round.size = 0;
        sampler_drain(host, &round);
        calibration->last.site = NULL;
        TRY(records_visit(&round, (struct record_sink){calibration, take_record}));
    }
    return NULL;
}

struct error *calibrate_probes(const struct call_probe_settings *probing, struct sampler *host,
                               struct matcher_settings *settings, struct event_list *events,
                               struct notes *notes)
{
    SCOPED(idle_function) idle;
    TRY(idle_function_init(&idle));
    AUTO(calibration) calibration = NEW(struct calibration);
    calibration->probes = call_probes_create(probing);
    AUTO_FREE struct armed_sites sites = {0};
    list_sites(calibration, &idle, probing->means, &sites);

    u32 own_thread = (u32)gettid();
    SCOPED(target) target;
    TRY(target_init(&target, &(struct target_request){.tids = {&own_thread, 1, 1}, .no_inherit = true}, 0));
    u32 set;
    TRY(call_probes_arm(calibration->probes, &sites, &target, notes, &set));
    for (u32 i = 0; i < probing->counters->count; i++) {
        struct event *event = event_list_add_leader(
            events, event_copy(call_probes_counter(calibration->probes, set, probing->first_counter + i)));
        text_replace(&event->core_kind, probing->counters->items[i].event.core_kind);
        vector_assign(&event->cpus, &probing->counters->items[i].event.cpus);
    }
    TRY(run_batches(calibration, &idle, host));
    if (!calibration->intervals[0][QUANTITY_TIME].count)
        return error_hint(
            error_new(ERROR_CANNOT_PROBE, "the kernel takes the probes, but they never fire"),
            "Some virtual machines have no working breakpoints, and a group that gets no counters "
            "never runs. Try as root, or with fewer events.");
    for (size_t cost = 0; cost < STEP_COST_COUNT; cost++)
        for (size_t i = 0; i < settings->meters.quantity_count; i++)
            settings->costs[cost][i] = spread_quantile(
                &calibration->intervals[probing->means == MEANS_BREAKPOINTS ? 0 : cost][i], 0.5);
    return NULL;
}
