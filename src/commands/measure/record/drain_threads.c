#include "commands/measure/record/drain_threads.h"

#include "base/threads/parallel.h"
#include "commands/process/priority.h"

#include <sched.h>

/* A cpu_set_t has room for fewer CPUs than a machine may have. */
struct cpu_mask {
    cpu_set_t sets[CPU_LIMIT / CPU_SETSIZE];
};

static void list_allowed_cpus(struct id_list *cpus)
{
    struct cpu_mask mask;
    if (sched_getaffinity(0, sizeof mask, mask.sets) != 0)
        return;
    for (u32 cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask, mask.sets))
            vector_push(cpus, cpu);
}

/* Returns 0 or the errno. */
static int bind_thread(pthread_t thread, const struct id_list *cpus)
{
    struct cpu_mask mask = {0};
    FOR_EACH (cpu, cpus)
        CPU_SET_S(*cpu, sizeof mask, mask.sets);
    return cpus->count ? pthread_setaffinity_np(thread, sizeof mask, mask.sets) : 0;
}

/* A cpuset may forbid a thread the CPUs that it serves, which is an error only if the user has named them. */
static struct error *place_threads(const struct drainers *drainers, const struct drain_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        pthread_t thread;
        const struct id_list *affinity = &layout->items[i].affinity;
        int errnum = drainers_find_thread(drainers, i, &thread) ? bind_thread(thread, affinity) : 0;
        if (errnum && layout->is_by_masks) {
            AUTO_FREE char *cpus = cpu_list_format(affinity);
            return error_from_errno(errnum, "--threads: cannot run a thread on the CPUs %s", cpus);
        }
    }
    return NULL;
}

/* If that is not allowed, the main thread's own attempt says why. */
static void make_realtime(const struct drainers *drainers, const struct drain_layout *layout, u32 priority)
{
    pthread_t thread;
    for (size_t i = 0; priority && i <= layout->count; i++)
        if (drainers_find_thread(drainers, i, &thread))
            pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){.sched_priority = (int)priority});
}

static struct error *start_with_priority(struct sampler *sampler, const struct drain_layout *layout,
                                         struct drainers **drainers)
{
    int usual_priority = priority_raise();
    struct error *error = sampler_start_drainers(sampler, layout, drainers);
    priority_restore(usual_priority);
    return error;
}

struct error *drain_threads_start(struct sampler *sampler, const struct drain_layout *layout,
                                  const struct target *target, u32 realtime_priority,
                                  struct drainers **drainers)
{
    SCOPED(drain_layout) chosen = {0};
    if (!layout->count && sampler_is_bulky(sampler) && parallel_width() > 1) {
        SCOPED(id_list) allowed = {0};
        list_allowed_cpus(&allowed);
        TRY(drain_layout_choose(&chosen, &target->cpus, &allowed));
        layout = &chosen;
    }
    if (!layout->count)
        return NULL;
    TRY(start_with_priority(sampler, layout, drainers));
    make_realtime(*drainers, layout, realtime_priority);
    return place_threads(*drainers, layout);
}
