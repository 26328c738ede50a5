#include "views/diff/runs.h"

#include "events/identity.h"

void run_list_deinit(struct run_list *runs)
{
    FOR_EACH (run, runs)
        profile_cleanup(&run->profile);
    vector_deinit(runs);
}

static bool are_same_event(const struct event *a, const struct event *b)
{
    return events_count_alike(a, b) && a->group == b->group && a->attr.exclude_user == b->attr.exclude_user &&
           a->attr.exclude_kernel == b->attr.exclude_kernel;
}

bool runs_have_same_events(const struct recorded_run *a, const struct recorded_run *b)
{
    size_t count = profile_events(a->profile)->events.count;
    if (profile_events(b->profile)->events.count != count)
        return false;
    for (u32 i = 0; i < count; i++)
        if (!are_same_event(profile_event(a->profile, i), profile_event(b->profile, i)))
            return false;
    return true;
}

bool runs_have_same_rates(const struct recorded_run *a, const struct recorded_run *b)
{
    for (u32 i = 0; i < profile_events(a->profile)->events.count; i++) {
        const struct perf_event_attr *own = &profile_event(a->profile, i)->attr;
        const struct perf_event_attr *other = &profile_event(b->profile, i)->attr;
        if (own->freq != other->freq || own->sample_period != other->sample_period)
            return false;
    }
    return true;
}
