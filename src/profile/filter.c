#include "profile/filter.h"

void filter_request_deinit(struct filter_request *request)
{
    text_list_deinit(&request->comms);
    text_list_deinit(&request->binaries);
    text_list_deinit(&request->symbols);
    id_list_deinit(&request->pids);
    id_list_deinit(&request->tids);
    id_list_deinit(&request->cpus);
    vector_deinit(&request->times);
}

bool filter_request_is_empty(const struct filter_request *request)
{
    return !(request->comms.count || request->binaries.count || request->symbols.count ||
             request->pids.count || request->tids.count || request->cpus.count || request->times.count);
}

static bool lets_id(const struct id_list *list, u32 id)
{
    return !list->count || id_list_contains(list, id);
}

static bool lets_text(const struct text_list *list, const char *text)
{
    return !list->count || text_list_contains(list, text);
}

enum admission filter_admit_moment(const struct filter *filter, const struct tasks *tasks,
                                   const struct thread *thread, const struct sample *sample)
{
    const struct filter_request *request = filter->request;
    bool is_in_time = !request->times.count;
    FOR_EACH (range, &request->times)
        is_in_time |= sample->time >= range->start && sample->time <= range->end;
    if (!is_in_time || !lets_id(&request->cpus, sample->cpu))
        return IGNORED;
    bool is_wanted = lets_id(&request->pids, sample->pid) && lets_id(&request->tids, sample->tid) &&
                     (!thread || lets_text(&request->comms, tasks_name_of(tasks, thread)));
    return is_wanted ? ADMITTED : SET_ASIDE;
}

static bool lets_location(const struct filter_request *request, struct places *places, u32 location)
{
    const struct binary *binary = places_binary_of(places, location);
    return (lets_text(&request->binaries, binary->name) || lets_text(&request->binaries, binary->path)) &&
           (!request->symbols.count ||
            lets_text(&request->symbols, places_function_name(places, places_function_of(places, location))));
}

enum admission filter_admit(struct filter *filter, struct places *places, const struct tasks *tasks,
                            const struct hit *hit)
{
    enum admission admission = filter_admit_moment(filter, tasks, hit->thread, hit->sample);
    if (admission != ADMITTED || (!filter->request->binaries.count && !filter->request->symbols.count))
        return admission;
    u32 location =
        places_intern(places, location_at(tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip));
    u32 verdict = id_map_find(&filter->verdicts, 0, location);
    if (verdict == NO_ID)
        id_map_set(&filter->verdicts, 0, location,
                   verdict = lets_location(filter->request, places, location));
    return verdict ? ADMITTED : SET_ASIDE;
}

void filter_deinit(struct filter *filter)
{
    id_map_deinit(&filter->verdicts);
}
