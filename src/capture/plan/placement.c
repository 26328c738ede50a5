#include "capture/plan/placement.h"

#include "host/cgroups.h"
#include "host/permissions.h"

static const struct id_list *wanted_cpus(const struct event *leader, const struct target *target)
{
    /* A task may make its mappings on any CPU, and be sampled on a chosen one later. */
    bool tracks_mappings = event_is_placeholder(leader) && leader->attr.mmap;
    return tracks_mappings ? &target->online : &target->cpus;
}

struct error *placement_init(struct placement *placement, const struct event *leader,
                             const struct event *bound, const struct target *target, bool each_cpu)
{
    bool is_uncore = bound && event_is_uncore(bound);
    *placement =
        (struct placement){.follows_threads = target->kind != TARGET_CPUS && !is_uncore, .cgroup_fd = -1};

    bool runs_anywhere = !bound && !target->cpus_chosen;
    if (placement->follows_threads && runs_anywhere && !each_cpu) {
        vector_push(&placement->cpus, ANY_CPU);
    } else {
        const struct id_list *cpus = is_uncore ? &bound->cpus : wanted_cpus(leader, target);
        FOR_EACH (cpu, cpus)
            if (!bound || id_list_contains(&bound->cpus, *cpu))
                vector_push(&placement->cpus, (i32)*cpu);
    }
    return leader->cgroup ? cgroup_open(leader->cgroup, &placement->cgroup_fd) : NULL;
}

void placement_deinit(struct placement *placement)
{
    vector_deinit(&placement->cpus);
    scope_close(&placement->cgroup_fd);
}

int attach_point_open(struct attach_point point, const struct event *event, int leader_fd)
{
    if (point.cgroup_fd >= 0)
        return perf_event_open(&event->attr, event->config3, point.cgroup_fd, point.cpu, leader_fd,
                               PERF_FLAG_PID_CGROUP);
    return perf_event_open(&event->attr, event->config3, point.thread.tid, point.cpu, leader_fd, 0);
}

char *attach_point_describe_failure(struct attach_point point, const struct event *event,
                                    const struct event *leader)
{
    AUTO_FREE char *thread = point.thread.tid == ANY_THREAD ? text_copy("all threads")
                                                            : text_format("thread %d", point.thread.tid);
    AUTO_FREE char *cpu = point.cpu == ANY_CPU ? text_copy("any CPU") : text_format("CPU %d", point.cpu);
    return text_format("cannot open %s for %s on %s, %s%s", event->name, thread, cpu,
                       leader ? "with group leader " : "as its own leader", leader ? leader->name : "");
}

static enum error_code refusal_code(const struct perf_event_attr *attr, int errnum)
{
    if (errnum == EACCES || errnum == EPERM)
        return ERROR_NOT_PERMITTED;
    return refusal_means_unsupported(attr, errnum) ? ERROR_UNSUPPORTED_EVENT : ERROR_EVENT_REFUSED;
}

struct error *attach_point_explain_refusal(struct attach_point point, const struct event *event,
                                           const struct event *leader, int errnum)
{
    SCOPED(diagnosis) diagnosis = diagnose_refusal(&event->attr, point.thread.tid, errnum);
    AUTO_FREE char *failure = attach_point_describe_failure(point, event, leader);
    struct error *error = error_new(refusal_code(&event->attr, errnum), "%s: %s", failure, diagnosis.cause);
    error->errnum = errnum;
    return diagnosis.cure ? error_hint(error, "%s", diagnosis.cure) : error;
}
