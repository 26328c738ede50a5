#include "events/metrics/together/accounts.h"

#include <math.h>

/* The share of a count that may stay unexplained. A clock also counts the time that a hypervisor takes away,
 * in which no sample can fall. */
#define MOST_UNEXPLAINED 0.10
#define MOST_UNEXPLAINED_OF_CLOCK 0.25

/* The kernel's timer waits at least this long, while its samples still carry the period that was asked for.
 */
#define SHORTEST_CLOCK_PERIOD (10 * NS_PER_US)

/* A count against the periods of its samples. */
struct account {
    double counted;
    double sampled;
    double unexplained; /* the part of their difference that no unfinished period or loss can explain */
    u64 samples;
};

/* A clock counts all the time, whatever levels it is allowed to sample. */
static bool counts_more_than_it_samples(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    bool has_exclusion = attr->exclude_user || attr->exclude_kernel || attr->exclude_idle;
    return event_is_clock(attr) && has_exclusion && event_usual_period(event) >= SHORTEST_CLOCK_PERIOD;
}

/* With leader sampling a member's periods are read from its counter. All that they lack lies in the periods
 * that the sampling member left unfinished, and that one has its own account. */
static bool is_only_read(const struct perf_event_attr *attr)
{
    return (attr->sample_type & PERF_SAMPLE_READ) && !attr->sample_period;
}

static void add_to_account(struct account *account, const struct evidence *evidence, u32 index)
{
    const struct event *event = evidence_event(evidence, index);
    const struct sample_sum_list *sample_sums = evidence->sample_sums;
    /* Derived events have no counter, and time off the CPU is not what its counter counts. */
    if (index >= sample_sums->count || event->is_off_cpu)
        return;
    const struct sample_sum *sum = &sample_sums->items[index];
    double counted = (double)evidence->counts[index].value;
    double sampled = (double)sum->period;
    double counters =
        (double)sum->counters + (double)sum->counters_per_thread * (double)sample_sums->new_threads;
    double period = fmax((double)sum->longest_period, event_usual_period(event));
    double unfinished = counters * (period - 1);
    double lost = (double)evidence->lost_samples * period;

    account->counted += counted;
    account->sampled += sampled;
    account->samples += sum->samples;
    if (!counts_more_than_it_samples(event) && !is_only_read(&event->attr))
        account->unexplained += fmax(counted - sampled - unfinished - lost, 0);
    /* Where the kernel adjusts the period, a sample may carry that of the next one. */
    double ahead = event->attr.freq ? unfinished : 0;
    if (!sample_sums->is_live)
        account->unexplained += fmax(sampled - counted - ahead, 0);
}

static struct account account_of(const struct evidence *evidence, u32 event)
{
    struct account account = {0};
    add_to_account(&account, evidence, event);
    FOR_EACH (part, &evidence_event(evidence, event)->parts)
        add_to_account(&account, evidence, *part);
    return account;
}

static char *cure_for_account(const struct event *event, struct account account)
{
    if (!event->attr.sample_period && !is_only_read(&event->attr))
        return text_copy("it only counts, so record its group with :S");
    if (!event->attr.freq)
        return text_copy("record with a longer period");
    if (event_is_clock(&event->attr))
        return text_copy("record at a lower rate, or on a machine that is less busy");
    double period = ceil(account.counted / (double)MAX(account.samples, 1));
    return text_format("record it with a fixed period, such as period=%.0f", fmax(period, 1));
}

static char *explain_account(const struct evidence *evidence, u32 index)
{
    struct account account = account_of(evidence, index);
    const struct event *event = evidence_event(evidence, index);
    double allowed_share = event_is_clock(&event->attr) ? MOST_UNEXPLAINED_OF_CLOCK : MOST_UNEXPLAINED;
    if (account.unexplained <= allowed_share * account.counted)
        return NULL;
    AUTO_FREE char *cure = cure_for_account(event, account);
    return text_format("the samples of %s add up to %.0f, but it counted %.0f; %s", event->name,
                       account.sampled, account.counted, cure);
}

/* The event whose samples carry an event's periods. */
static u32 sampler_of(const struct evidence *evidence, u32 event)
{
    if (!is_only_read(&evidence_event(evidence, event)->attr))
        return event;
    const struct event_group *group = event_group_of(evidence->events, event);
    for (u32 member = group->leader; member < group->leader + group->size; member++)
        if (evidence_event(evidence, member)->attr.sample_period)
            return member;
    return event;
}

static bool was_found_unaccounted(const struct evidence *evidence, u32 index)
{
    const struct event *event = evidence_event(evidence, index);
    FOR_EACH (part, &event->parts)
        if (evidence_event(evidence, *part)->is_unaccounted)
            return true;
    return event->is_unaccounted;
}

char *judge_samples(const struct evidence *evidence, u32 event)
{
    if (event != NO_ID && was_found_unaccounted(evidence, event))
        return text_format(
            "in these recordings the samples of %s do not add up to its count; a report of one "
            "of them says why",
            evidence_event(evidence, event)->name);
    if (event == NO_ID || !evidence->counts || !evidence->sample_sums)
        return NULL;
    char *reason = explain_account(evidence, sampler_of(evidence, event));
    return reason ? reason : explain_account(evidence, event);
}
