#include "profile/merge/runs.h"

#include "profile/merge/merged_sums.h"

struct profile *profile_merge_runs(const struct profile *const *runs, size_t count)
{
    SCOPED(stream_summary) summary;
    stream_summary_copy(&summary, profile_summary(runs[0]));
    for (size_t i = 1; i < count; i++)
        stream_summary_add(&summary, profile_summary(runs[i]));

    SCOPED(stream_events) events;
    stream_events_copy(&events, profile_stream_events(runs[0]));
    SCOPED(id_list) same_numbers = {0};
    for (u32 event = 0; event < events.list.events.count; event++) {
        vector_push(&same_numbers, event);
        for (size_t i = 1; i < count; i++)
            events.list.events.items[event].is_unaccounted |= profile_event(runs[i], event)->is_unaccounted;
    }

    SCOPED(merged_sums) merged = {0};
    for (size_t i = 0; i < count; i++)
        merged_sums_add(&merged, runs[i], same_numbers.items, 0);
    return merged_sums_finish(&merged, &events, &summary, (struct setup_list){0});
}
