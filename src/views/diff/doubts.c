#include "views/diff/doubts.h"

#include <signal.h>

/* Less than this is well within the drift between two runs. */
#define MOST_MISSING 0.01

PRINTF(2) static void add_doubt(struct text_list *doubts, const char *format, ...)
{
    SCOPED(output) text = {0};
    va_list arguments;
    va_start(arguments, format);
    output_format_list(&text, format, arguments);
    va_end(arguments);
    if (!text_list_contains(doubts, output_peek(&text)))
        vector_push(doubts, output_take(&text));
}

/* The longest that any event ran, or else the time between the first sample and the last. */
static u64 time_measured(const struct recorded_run *run, const struct profile *profile)
{
    const struct count *totals = profile_totals(profile);
    if (!totals)
        return run->sampled_time;
    u64 longest = 0;
    for (size_t i = 0; i < profile_events(profile)->events.count; i++)
        longest = MAX(longest, totals[i].running);
    return longest ? longest : run->sampled_time;
}

/* Samples go missing in bursts, so no factor can put them back in the rows that they came from. */
static void doubt_gaps(struct text_list *doubts, const struct recorded_run *run,
                       const struct profile *profile)
{
    const struct sample_counts *counts = profile_sample_counts(profile);
    double lost = (double)sample_counts_lost(counts);
    double missing = lost + (double)counts->strays;
    double taken = lost + (double)counts->samples;
    if (missing > MOST_MISSING * taken)
        add_doubt(doubts, "%s lost %.1f%% of its samples", run->name, 100 * missing / taken);
    /* A throttle lasts until the next tick. */
    if ((double)counts->throttles * USUAL_TICK > MOST_MISSING * (double)time_measured(run, profile))
        add_doubt(doubts, "the kernel throttled the sampling of %s %s times", run->name,
                  group_digits(counts->throttles).text);
}

/* These signals are how a server is told that its work is done. */
static struct ending plain_ending(struct ending ending)
{
    bool was_asked = ending.number == SIGINT || ending.number == SIGTERM || ending.number == SIGHUP;
    if (ending.kind == ENDING_SIGNAL && was_asked)
        return (struct ending){.kind = ENDING_STOPPED};
    return ending;
}

static void doubt_run(struct text_list *doubts, const struct recorded_run *run)
{
    const struct profile *profile = run->profile;
    struct ending ending = plain_ending(run->ending);
    bool lacks_its_end = run->promises_totals && !profile_totals(profile);
    if (run->is_cut_short || lacks_its_end)
        add_doubt(doubts, "%s is truncated, or was never finished", run->name);
    if (ending.kind == ENDING_FULL)
        add_doubt(doubts, "%s stopped at --max-size", run->name);
    if (ending.kind == ENDING_SIGNAL)
        add_doubt(doubts, "the workload of %s was killed by signal %d", run->name, ending.number);
    doubt_gaps(doubts, run, profile);
}

static char *ending_text(struct ending ending)
{
    return ending.kind == ENDING_EXIT ? text_format("exited with status %d", ending.number)
                                      : text_copy("was stopped");
}

static bool ended_normally(const struct recorded_run *run)
{
    struct ending ending = plain_ending(run->ending);
    return ending.kind == ENDING_EXIT || ending.kind == ENDING_STOPPED;
}

/* Runs that ended in different ways did different work. */
static void doubt_ending(struct text_list *doubts, const struct recorded_run *first,
                         const struct recorded_run *run)
{
    AUTO_FREE char *usual = ending_text(plain_ending(first->ending));
    AUTO_FREE char *own = ending_text(plain_ending(run->ending));
    if (!text_equal(usual, own))
        add_doubt(doubts, "the workload of %s %s, and that of %s %s", first->name, usual, run->name, own);
}

static void doubt_endings(struct text_list *doubts, const struct run_list *const runs[SIDE_COUNT])
{
    const struct recorded_run *first = NULL;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        FOR_EACH (run, runs[side]) {
            if (!ended_normally(run))
                continue;
            first = first ? first : run;
            doubt_ending(doubts, first, run);
        }
    }
}

static void doubt_event(struct doubts *doubts, enum side side, const struct recorded_run *run, u32 event)
{
    const char *name = profile_event(run->profile, event)->name;
    struct evidence evidence = profile_evidence(run->profile, NULL);
    if (sum_is_lopsided(&evidence, event))
        add_doubt(&doubts->of_both, "%s was multiplexed more on one kind of core than on another in %s", name,
                  run->name);
    if (evidence.counts && evidence.counts[event].enabled && !evidence.counts[event].running)
        add_doubt(&doubts->of[side], "%s never had a counter in %s", name, run->name);
}

static void doubt_pair(struct doubts *doubts, const struct difference *difference, size_t event)
{
    const struct event *events[SIDE_COUNT];
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct table *table = difference->tables[side];
        u32 id = table->events.items[difference->events.items[event].places[side]];
        events[side] = profile_event(table->profile, id);
        FOR_EACH (run, difference->runs[side])
            doubt_event(doubts, side, run, id);
    }
    const struct perf_event_attr *old = &events[SIDE_OLD]->attr;
    const struct perf_event_attr *new = &events[SIDE_NEW]->attr;
    if (old->exclude_user != new->exclude_user || old->exclude_kernel != new->exclude_kernel)
        add_doubt(&doubts->of_both, "%s includes %s in only one of the recordings", events[SIDE_NEW]->name,
                  old->exclude_kernel != new->exclude_kernel ? "the kernel" : "user space");
}

void doubts_init(struct doubts *doubts, const struct difference_list *list)
{
    *doubts = (struct doubts){0};
    const struct run_list *const *runs = list->items[0].runs;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        FOR_EACH (run, runs[side])
            doubt_run(&doubts->of[side], run);
    doubt_endings(&doubts->of_both, runs);
    FOR_EACH (difference, list)
        for (size_t i = 0; i < difference->events.count; i++)
            doubt_pair(doubts, difference, i);
    if (*list->only_old)
        add_doubt(&doubts->of[SIDE_NEW], "%s lacks %s", runs[SIDE_NEW]->items[0].name, list->only_old);
}

void doubts_deinit(struct doubts *doubts)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        text_list_deinit(&doubts->of[side]);
    text_list_deinit(&doubts->of_both);
}

char *doubts_text(const struct doubts *doubts)
{
    const struct text_list *lists[] = {&doubts->of[SIDE_OLD], &doubts->of[SIDE_NEW], &doubts->of_both};
    SCOPED(text_list) all = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (doubt, lists[i])
            if (!text_list_contains(&all, *doubt))
                text_list_add(&all, *doubt);
    return all.count ? text_list_join(&all, "; ") : NULL;
}
