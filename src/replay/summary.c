#include "replay/summary.h"
#include "events/kinds.h"

void stream_summary_copy(struct stream_summary *copy, const struct stream_summary *summary)
{
    *copy = (struct stream_summary){.counts = summary->counts, .dropped = summary->dropped};
    vector_assign(&copy->totals, &summary->totals);
    vector_assign(&copy->tallies, &summary->tallies);
    notes_add_all(&copy->notes, &summary->notes);
    copy->tallies.new_threads = summary->tallies.new_threads;
    copy->tallies.is_live = summary->tallies.is_live;
}

void stream_summary_deinit(struct stream_summary *summary)
{
    vector_deinit(&summary->totals);
    vector_deinit(&summary->tallies);
    notes_deinit(&summary->notes);
}

static void add_tallies_of_other_run(struct tally_list *sum, const struct tally_list *more)
{
    if (sum->count != more->count)
        vector_deinit(sum);
    for (size_t i = 0; i < sum->count; i++) {
        struct tally *tally = &sum->items[i];
        tally_add_samples(tally, &more->items[i]);
        tally->counters += more->items[i].counters;
        tally->counters_per_thread = MAX(tally->counters_per_thread, more->items[i].counters_per_thread);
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
    add_tallies_of_other_run(&sum->tallies, &more->tallies);
}

void stream_summary_absorb(struct stream_summary *summary, const struct stream_summary *earlier)
{
    summary->counts.samples += earlier->counts.samples;
    summary->counts.strays += earlier->counts.strays;
    for (size_t i = 0; i < earlier->tallies.count; i++)
        tally_add_samples(&summary->tallies.items[i], &earlier->tallies.items[i]);
}

static void explain_multiplexing(const struct stream_summary *summary, const struct event_list *events,
                                 struct notes *notes)
{
    if (!summary->totals.count)
        return;
    FOR_EACH (group, &events->groups) {
        struct count total = summary->totals.items[group->leader];
        if (count_was_rotated(total) && !event_is_sum(&events->events.items[group->leader]))
            notes_add(notes, NOTE_MULTIPLEXED,
                      "%s%s shared the counters and saw %.2f%% of the run, so its totals are only that part.",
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
