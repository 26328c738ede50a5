#include "replay/summary.h"
#include "events/kinds.h"

void stream_summary_copy(struct stream_summary *copy, const struct stream_summary *summary)
{
    *copy = (struct stream_summary){.counts = summary->counts, .dropped = summary->dropped};
    vector_assign(&copy->totals, &summary->totals);
    vector_assign(&copy->sample_sums, &summary->sample_sums);
    notes_add_all(&copy->notes, &summary->notes);
    copy->sample_sums.new_threads = summary->sample_sums.new_threads;
    copy->sample_sums.is_live = summary->sample_sums.is_live;
}

void stream_summary_deinit(struct stream_summary *summary)
{
    vector_deinit(&summary->totals);
    vector_deinit(&summary->sample_sums);
    notes_deinit(&summary->notes);
}

static void add_sample_sums_of_other_run(struct sample_sum_list *sum, const struct sample_sum_list *more)
{
    if (sum->count != more->count)
        vector_deinit(sum);
    for (size_t i = 0; i < sum->count; i++) {
        struct sample_sum *sampled = &sum->items[i];
        sample_sum_add_samples(sampled, &more->items[i]);
        sampled->counters += more->items[i].counters;
        sampled->counters_per_thread = MAX(sampled->counters_per_thread, more->items[i].counters_per_thread);
    }
    sum->new_threads += more->new_threads;
    sum->is_live |= more->is_live;
}

void stream_summary_add(struct stream_summary *sum, const struct stream_summary *more)
{
    sample_counts_add(&sum->counts, &more->counts);
    notes_add_all(&sum->notes, &more->notes);
    dropped_programs_add(&sum->dropped, &more->dropped);
    if (sum->totals.count != more->totals.count)
        vector_deinit(&sum->totals);
    for (size_t i = 0; i < sum->totals.count; i++)
        count_add(&sum->totals.items[i], more->totals.items[i]);
    add_sample_sums_of_other_run(&sum->sample_sums, &more->sample_sums);
}

void stream_summary_absorb(struct stream_summary *summary, const struct stream_summary *earlier)
{
    summary->counts.samples += earlier->counts.samples;
    summary->counts.strays += earlier->counts.strays;
    for (size_t i = 0; i < earlier->sample_sums.count; i++)
        sample_sum_add_samples(&summary->sample_sums.items[i], &earlier->sample_sums.items[i]);
}

static void explain_multiplexing(const struct stream_summary *summary, const struct event_list *events,
                                 struct notes *notes)
{
    if (!summary->totals.count)
        return;
    FOR_EACH (group, &events->groups) {
        struct count total = summary->totals.items[group->leader];
        if (count_was_rotated(total) && !event_is_sum(&events->events.items[group->leader]))
            notes_add(
                notes, NOTE_MULTIPLEXED,
                "%s%s was multiplexed and ran for %.2f%% of the time, so its totals cover only that part.",
                group->size > 1 ? "The group of " : "", events->events.items[group->leader].name,
                count_percent_running(total));
    }
}

void stream_summary_explain(const struct stream_summary *summary, const struct event_list *events,
                            struct notes *notes)
{
    explain_multiplexing(summary, events, notes);
    dropped_programs_explain(&summary->dropped, notes);
    notes_add_all(notes, &summary->notes);
}
