#include "events/identity.h"

#include "base/text.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

/* A breakpoint's address and length share their places with config1 and config2. */
static bool same_source(const struct event *a, const struct event *b)
{
    return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
           a->attr.config1 == b->attr.config1 && a->attr.config2 == b->attr.config2 &&
           a->config3 == b->config3 && a->attr.bp_type == b->attr.bp_type &&
           same_text(a->filter, b->filter) && same_text(a->probe, b->probe) && a->is_off_cpu == b->is_off_cpu;
}

static bool same_levels(const struct event *a, const struct event *b)
{
    return a->attr.exclude_user == b->attr.exclude_user && a->attr.exclude_kernel == b->attr.exclude_kernel;
}

static bool same_context(const struct event *a, const struct event *b)
{
    return a->attr.exclude_hv == b->attr.exclude_hv && a->attr.exclude_host == b->attr.exclude_host &&
           a->attr.exclude_guest == b->attr.exclude_guest && a->attr.exclude_idle == b->attr.exclude_idle;
}

static bool same_cpus(const struct event *a, const struct event *b)
{
    return same_text(a->core_kind, b->core_kind) && a->cpus.count == b->cpus.count &&
           (!a->cpus.count || memcmp(a->cpus.items, b->cpus.items, a->cpus.count * sizeof(u32)) == 0);
}

static bool same_cgroup(const struct event *a, const struct event *b)
{
    return same_text(a->cgroup, b->cgroup);
}

static bool same_method(const struct event *a, const struct event *b)
{
    return a->attr.freq == b->attr.freq && a->attr.sample_period == b->attr.sample_period &&
           a->attr.precise_ip == b->attr.precise_ip && a->attr.pinned == b->attr.pinned &&
           a->attr.exclusive == b->attr.exclusive;
}

bool events_agree(const struct event *a, const struct event *b, unsigned aspects)
{
    static const struct {
        enum event_aspect aspect;
        bool (*is_same)(const struct event *a, const struct event *b);
    } checks[] = {
        {ASPECT_SOURCE, same_source}, {ASPECT_LEVELS, same_levels}, {ASPECT_CONTEXT, same_context},
        {ASPECT_CPUS, same_cpus},     {ASPECT_CGROUP, same_cgroup}, {ASPECT_METHOD, same_method},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if ((aspects & checks[i].aspect) && !checks[i].is_same(a, b))
            return false;
    return true;
}

/* Generic events have the same numbers everywhere, whatever alias or precision they were asked for by. */
bool events_count_alike(const struct event *a, const struct event *b)
{
    if (a->core_kind && b->core_kind && !text_equal(a->core_kind, b->core_kind))
        return false;
    u32 type = a->attr.type;
    bool is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_HW_CACHE;
    return text_equal(a->name, b->name) || (is_generic && events_agree(a, b, ASPECT_SOURCE | ASPECT_LEVELS));
}
