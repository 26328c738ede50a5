#include "capture/placement.h"

#include "host/cgroups.h"
#include "host/permissions.h"

struct error *placement_init(struct placement *placement, const struct event_list *events, u32 group,
                             const struct target *target, bool each_cpu)
{
    const struct event *leader = &events->events.items[events->groups.items[group].leader], *bound = NULL;
    FOR_EACH_MEMBER (event, events, group)
        bound = !bound && event->cpus.count ? event : bound;
    bool is_uncore = bound && !bound->core_kind;
    *placement =
        (struct placement){.follows_threads = target->kind != TARGET_CPUS && !is_uncore, .cgroup_fd = -1};

    /* A task may make its mappings on any CPU, and be sampled on a chosen one later. */
    const struct id_list *cpus = is_uncore                                           ? &bound->cpus
                                 : event_is_placeholder(leader) && leader->attr.mmap ? &target->online
                                                                                     : &target->cpus;
    if (placement->follows_threads && !each_cpu && !bound && !target->cpus_chosen)
        vector_push(&placement->cpus, ANY_CPU);
    else
        FOR_EACH (cpu, cpus)
            if (!bound || id_list_contains(&bound->cpus, *cpu))
                vector_push(&placement->cpus, (i32)*cpu);
    return leader->cgroup ? cgroup_open(leader->cgroup, &placement->cgroup_fd) : NULL;
}

void placement_deinit(struct placement *placement)
{
    vector_deinit(&placement->cpus);
    scope_close(&placement->cgroup_fd);
}

int site_open(struct site site, const struct perf_event_attr *attr, int leader_fd)
{
    if (site.cgroup_fd >= 0)
        return perf_event_open(attr, site.cgroup_fd, site.cpu, leader_fd, PERF_FLAG_PID_CGROUP);
    return perf_event_open(attr, site.thread.tid, site.cpu, leader_fd, 0);
}

char *site_describe_failure(struct site site, const struct event *event, const struct event *leader)
{
    AUTO_FREE char *thread =
        site.thread.tid == ANY_THREAD ? text_copy("all threads") : text_format("thread %d", site.thread.tid);
    AUTO_FREE char *cpu = site.cpu == ANY_CPU ? text_copy("any CPU") : text_format("CPU %d", site.cpu);
    return text_format("cannot open %s for %s on %s, %s%s", event->name, thread, cpu,
                       leader ? "with group leader " : "as its own leader", leader ? leader->name : "");
}

static enum error_code refusal_code(const struct perf_event_attr *attr, int errnum)
{
    if (errnum == EACCES || errnum == EPERM)
        return ERROR_NOT_PERMITTED;
    return refusal_means_unsupported(attr, errnum) ? ERROR_UNSUPPORTED_EVENT : ERROR_EVENT_REFUSED;
}

struct error *site_explain_refusal(struct site site, const struct event *event, const struct event *leader,
                                   int errnum)
{
    SCOPED(diagnosis) diagnosis = diagnose_refusal(&event->attr, site.thread.tid, errnum);
    AUTO_FREE char *failure = site_describe_failure(site, event, leader);
    struct error *error = error_new(refusal_code(&event->attr, errnum), "%s: %s", failure, diagnosis.cause);
    error->errnum = errnum;
    return diagnosis.cure ? error_hint(error, "%s", diagnosis.cure) : error;
}
