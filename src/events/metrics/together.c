#include "events/metrics/together.h"

#include "base/io/output.h"
#include "events/identity.h"
#include "events/kinds.h"

#include <math.h>

static const struct event *event_at(const struct evidence *evidence, u32 event)
{
    return &evidence->events->events.items[event];
}

/* What keeps two events apart, the gravest first. */
enum obstacle {
    OTHER_CGROUP,
    OTHER_CPUS,
    OTHER_REACH,
    OTHER_PRIVILEGE,
    OTHER_RUN,
    NOT_KNOWN,
    ROTATED,
    NO_OBSTACLE
};

/* The part of a sum that is for the same kind of core as an event; or NO_ID. */
static u32 part_beside(const struct evidence *evidence, const struct event *sum, u32 event)
{
    FOR_EACH (part, &sum->parts)
        if (text_equal(event_at(evidence, *part)->core_kind, event_at(evidence, event)->core_kind))
            return *part;
    return NO_ID;
}

static bool add_up_the_same_kinds(const struct evidence *evidence, const struct event *a,
                                  const struct event *b)
{
    FOR_EACH (part, &a->parts)
        if (part_beside(evidence, b, *part) == NO_ID)
            return false;
    return a->parts.count == b->parts.count;
}

static enum obstacle obstacle_between(const struct evidence *evidence, const struct metric *metric, u32 first,
                                      u32 second)
{
    const struct event *a = event_at(evidence, first), *b = event_at(evidence, second);
    if (event_is_tool(a) || event_is_tool(b))
        return a->pass == b->pass ? NO_OBSTACLE : OTHER_RUN;
    if (!events_agree(a, b, ASPECT_CGROUP))
        return OTHER_CGROUP;
    if (!add_up_the_same_kinds(evidence, a, b))
        return OTHER_CPUS;
    bool is_either_uncore = event_is_uncore(a) || event_is_uncore(b);
    if (is_either_uncore && !a->core_kind && !b->core_kind) {
        if (!evidence->covers_machine && !events_agree(a, b, ASPECT_CPUS))
            return OTHER_REACH;
    } else if (!events_agree(a, b, ASPECT_CPUS)) {
        return OTHER_CPUS;
    }
    if (metric->builtin && !events_agree(a, b, ASPECT_PRIVILEGE))
        return OTHER_PRIVILEGE;
    if (a->pass != b->pass)
        return OTHER_RUN;
    if (a->group == b->group)
        return NO_OBSTACLE;
    if (evidence->counts) {
        bool was_rotated =
            count_was_rotated(evidence->counts[first]) || count_was_rotated(evidence->counts[second]);
        return was_rotated ? ROTATED : NO_OBSTACLE;
    }
    bool can_rotate = event_group_can_rotate(evidence->events, a->group) ||
                      event_group_can_rotate(evidence->events, b->group);
    return can_rotate ? NOT_KNOWN : NO_OBSTACLE;
}

static char *group_option(const struct evidence *evidence, const struct binding *binding)
{
    SCOPED(output) option = {0};
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID)
            output_format(&option, "%s%s", option.size ? "," : "--group ",
                          event_at(evidence, binding->events[i])->name);
    return output_take(&option);
}

static char *explain_obstacle(const struct evidence *evidence, const struct binding *binding,
                              enum obstacle obstacle, u32 first, u32 second)
{
    const char *a = event_at(evidence, first)->name, *b = event_at(evidence, second)->name;
    AUTO_FREE char *option = group_option(evidence, binding);
    switch (obstacle) {
    case OTHER_CGROUP:
        return text_format("%s and %s cover different cgroups; give both the same -G", a, b);
    case OTHER_CPUS:
        if (event_is_uncore(event_at(evidence, first)) || event_is_uncore(event_at(evidence, second)))
            return text_format(
                "of %s and %s, one counts for whole sockets and the other for one kind of core", a, b);
        return text_format("%s and %s cover different CPUs or kinds of core; use %s", a, b, option);
    case OTHER_REACH:
        return text_format(
            "%s and %s do not cover the same, as an uncore event counts for whole sockets; use -a", a, b);
    case OTHER_PRIVILEGE:
        return text_format("%s and %s have different modifiers; give both the same, or use --metric %s alone",
                           a, b, binding->metric->name);
    case OTHER_RUN:
        return text_format("%s and %s were counted in different runs; use %s", a, b, option);
    case NOT_KNOWN:
        return text_format("%s and %s are not in one group, and the recording does not say whether they were "
                           "rotated; use %s",
                           a, b, option);
    case ROTATED:
        return text_format("%s and %s are not in one group and were rotated (they ran %.2f%% and %.2f%% of "
                           "the time); use %s",
                           a, b, count_percent_running(evidence->counts[first]),
                           count_percent_running(evidence->counts[second]), option);
    default:
        return NULL;
    }
}

static char *explain_absence(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    u32 index = binding->events[operand];
    const char *name = binding->metric->formula.operands.items[operand];
    if (metric_operand_is_time(binding->metric, operand))
        return evidence->duration
                   ? NULL
                   : text_format("it needs the time that passed, which only counting tells; use stat");
    if (index == NO_ID)
        return text_format("%s was not measured; give this --metric when measuring", name);
    const struct event *event = event_at(evidence, index);
    struct event_outcome outcome = outcome_of(evidence->outcomes, index);
    if (outcome.status != EVENT_OPENED)
        return text_format("%s is %s: %s", event->name, outcome_words(outcome), outcome.reason);
    if (!evidence->counts || evidence->counts[index].running)
        return NULL;
    if (!evidence->counts[index].enabled)
        return text_format("%s was not counted, as nothing that it watches ran", event->name);
    return text_format("%s never got a counter; measure fewer events, or use --no-multiplex", event->name);
}

static char *judge_events(const struct evidence *evidence, const struct binding *binding, u32 first,
                          u32 second)
{
    enum obstacle obstacle = obstacle_between(evidence, binding->metric, first, second);
    return obstacle == NO_OBSTACLE ? NULL : explain_obstacle(evidence, binding, obstacle, first, second);
}

/* A ratio of sums is true only if the rule holds on each kind of core. */
static char *judge_each_kind(const struct evidence *evidence, const struct binding *binding,
                             const struct event *a, const struct event *b)
{
    FOR_EACH (part, &a->parts) {
        char *reason = judge_events(evidence, binding, *part, part_beside(evidence, b, *part));
        if (reason)
            return reason;
    }
    return NULL;
}

/* How much of a sum's weight may lie on the wrong kind of core. */
#define MOST_MISPLACED_WEIGHT 0.02

bool sum_is_lopsided(const struct evidence *evidence, u32 event)
{
    if (!evidence->counts || !evidence->counts[event].running)
        return false;
    struct count all = evidence->counts[event];
    double overweight = 0;
    FOR_EACH (part, &event_at(evidence, event)->parts) {
        struct count own = evidence->counts[*part];
        double share_seen = (double)own.running / (double)all.running;
        double true_share = (double)own.enabled / (double)MAX(all.enabled, 1);
        overweight += fmax(share_seen - true_share, 0);
    }
    return overweight > MOST_MISPLACED_WEIGHT;
}

static char *explain_lopsided_sum(const struct evidence *evidence, u32 event)
{
    if (event == NO_ID || !sum_is_lopsided(evidence, event))
        return NULL;
    return text_format(
        "%s was rotated more on one kind of core than on another, so its sum favours one; look at "
        "each kind apart, or measure fewer events",
        event_at(evidence, event)->name);
}

/* Part 7: the samples account for the count. */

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
    const struct event *event = event_at(evidence, index);
    const struct tally_list *tallies = evidence->tallies;
    /* Derived events have no counter, and time off the CPU is not what its counter counts. */
    if (index >= tallies->count || event->is_off_cpu)
        return;
    const struct tally *tally = &tallies->items[index];
    double counted = (double)evidence->counts[index].value;
    double sampled = (double)tally->period;
    double counters =
        (double)tally->counters + (double)tally->counters_per_thread * (double)tallies->new_threads;
    double period = fmax((double)tally->longest_period, event_usual_period(event));
    double unfinished = counters * (period - 1);
    double lost = (double)evidence->lost_samples * period;

    account->counted += counted;
    account->sampled += sampled;
    account->samples += tally->samples;
    if (!counts_more_than_it_samples(event) && !is_only_read(&event->attr))
        account->unexplained += fmax(counted - sampled - unfinished - lost, 0);
    /* Where the kernel adjusts the period, a sample may carry that of the next one. */
    double ahead = event->attr.freq ? unfinished : 0;
    if (!tallies->is_live)
        account->unexplained += fmax(sampled - counted - ahead, 0);
}

static struct account account_of(const struct evidence *evidence, u32 event)
{
    struct account account = {0};
    add_to_account(&account, evidence, event);
    FOR_EACH (part, &event_at(evidence, event)->parts)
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
    const struct event *event = event_at(evidence, index);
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
    if (!is_only_read(&event_at(evidence, event)->attr))
        return event;
    const struct event_group *group = event_group_of(evidence->events, event);
    for (u32 member = group->leader; member < group->leader + group->size; member++)
        if (event_at(evidence, member)->attr.sample_period)
            return member;
    return event;
}

static char *judge_samples(const struct evidence *evidence, u32 event)
{
    if (event == NO_ID || !evidence->counts || !evidence->tallies)
        return NULL;
    char *reason = explain_account(evidence, sampler_of(evidence, event));
    return reason ? reason : explain_account(evidence, event);
}

/* The reason why two operands cannot be used together, or NULL. */
static char *judge_pair(const struct evidence *evidence, const struct binding *binding, size_t i, size_t j)
{
    u32 first = binding->events[i];
    u32 second = binding->events[j];
    if (first == NO_ID || second == NO_ID)
        return NULL;
    char *const *names = binding->metric->formula.operands.items;
    if (first == second)
        return text_format("%s and %s would both mean the one event %s; measure each of them", names[i],
                           names[j], event_at(evidence, first)->name);
    const struct event *a = event_at(evidence, first);
    const struct event *b = event_at(evidence, second);
    if (event_is_sum(a) && add_up_the_same_kinds(evidence, a, b))
        return judge_each_kind(evidence, binding, a, b);
    return judge_events(evidence, binding, first, second);
}

static char *judge(const struct evidence *evidence, const struct binding *binding)
{
    size_t count = binding->metric->formula.operands.count;
    char *reason = NULL;
    for (size_t i = 0; i < count && !reason; i++)
        reason = explain_absence(evidence, binding, i);
    for (size_t i = 0; i < count && !reason; i++)
        for (size_t j = i + 1; j < count && !reason; j++)
            reason = judge_pair(evidence, binding, i, j);
    for (size_t i = 0; i < count && !reason; i++)
        reason = explain_lopsided_sum(evidence, binding->events[i]);
    for (size_t i = 0; i < count && !reason; i++)
        reason = judge_samples(evidence, binding->events[i]);
    return reason;
}

/* The events that could serve as an operand. A user's formula means the closest ones. */
static void find_candidates(const struct evidence *evidence, const struct metric *metric, size_t operand,
                            struct id_list *candidates)
{
    enum match best = MATCH_LOOSE;
    size_t count = evidence->among ? evidence->among->count : evidence->events->events.count;
    for (size_t i = 0; i < count; i++) {
        u32 event = evidence->among ? evidence->among->items[i] : (u32)i;
        enum match match = metric_operand_match(metric, operand, event_at(evidence, event));
        if (match > best && !metric->builtin) {
            best = match;
            candidates->count = 0;
        }
        if (match >= best)
            vector_push(candidates, event);
    }
}

/* The higher the better. The anchor itself serves only where nothing else does. */
static u32 rate_partner(const struct evidence *evidence, const struct metric *metric, u32 anchor, u32 partner)
{
    enum { ITSELF = 1, OF_GROUP = 1, PER_OBSTACLE_PASSED = 2 };
    if (partner == anchor)
        return ITSELF;
    u32 rating = PER_OBSTACLE_PASSED * (1 + obstacle_between(evidence, metric, anchor, partner));
    bool is_grouped = event_at(evidence, anchor)->group == event_at(evidence, partner)->group;
    return is_grouped ? rating + OF_GROUP : rating;
}

static u32 best_partner(const struct evidence *evidence, const struct metric *metric, size_t operand,
                        u32 anchor)
{
    SCOPED(id_list) candidates = {0};
    find_candidates(evidence, metric, operand, &candidates);
    u32 best = NO_ID;
    u32 best_rating = 0;
    FOR_EACH (candidate, &candidates) {
        u32 rating = rate_partner(evidence, metric, anchor, *candidate);
        if (rating > best_rating) {
            best = *candidate;
            best_rating = rating;
        }
    }
    return best;
}

u32 binding_anchor(const struct binding *binding)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (binding->events[i] != NO_ID)
            return binding->events[i];
    return NO_ID;
}

/* Whether two bindings answer the same question, so that one of them is enough. */
static bool are_rivals(const struct evidence *evidence, const struct binding *a, const struct binding *b)
{
    if (a->metric != b->metric)
        return false;
    const struct event *x = event_at(evidence, binding_anchor(a)), *y = event_at(evidence, binding_anchor(b));
    return events_agree(x, y, ASPECT_CGROUP | ASPECT_CPUS | (a->metric->builtin ? ASPECT_PRIVILEGE : 0));
}

static void offer(struct binding_list *bindings, const struct evidence *evidence, struct binding binding)
{
    binding.withheld = judge(evidence, &binding);
    FOR_EACH (earlier, bindings) {
        if (!are_rivals(evidence, earlier, &binding))
            continue;
        if (earlier->withheld && !binding.withheld) {
            free(earlier->withheld);
            *earlier = binding;
        }
        free(binding.withheld);
        return;
    }
    vector_push(bindings, binding);
}

static bool has_operand(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    if (metric_operand_is_time(binding->metric, operand))
        return evidence->duration > 0;
    u32 event = binding->events[operand];
    return event != NO_ID && event_was_opened(evidence->outcomes, event);
}

static bool is_possible(const struct evidence *evidence, const struct binding *binding)
{
    for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
        if (!has_operand(evidence, binding, i))
            return false;
    return true;
}

/* Where a built-in metric has a value, events whose modifiers find no partner are no news. */
static bool is_needless(const struct evidence *evidence, const struct binding_list *bindings,
                        const struct binding *binding)
{
    bool has_sibling = false, lacks_partner = false;
    FOR_EACH (other, bindings)
        has_sibling |= other != binding && other->metric == binding->metric;
    for (size_t i = 1; binding->metric->builtin && i < binding->metric->formula.operands.count; i++)
        lacks_partner |= binding->events[i] != NO_ID &&
                         !events_agree(event_at(evidence, binding->events[0]),
                                       event_at(evidence, binding->events[i]), ASPECT_PRIVILEGE);
    return has_sibling && lacks_partner;
}

static void bind_metric(struct binding_list *bindings, const struct metric *metric,
                        const struct evidence *evidence)
{
    size_t count = metric->formula.operands.count, first = 0;
    while (first < count && metric_operand_is_time(metric, first))
        first++;
    SCOPED(id_list) anchors = {0};
    if (first < count)
        find_candidates(evidence, metric, first, &anchors);

    struct binding binding = {.metric = metric, .value = NAN};
    memset(binding.events, 0xff, sizeof binding.events);
    if (!anchors.count && metric->is_requested) {
        binding.withheld = judge(evidence, &binding);
        vector_push(bindings, binding);
    }
    FOR_EACH (anchor, &anchors) {
        binding.events[first] = *anchor;
        for (size_t i = first + 1; i < count; i++)
            binding.events[i] =
                metric_operand_is_time(metric, i) ? NO_ID : best_partner(evidence, metric, i, *anchor);
        if (metric->is_requested || is_possible(evidence, &binding))
            offer(bindings, evidence, binding);
    }
}

void binding_list_init(struct binding_list *bindings, const struct metric_list *metrics,
                       const struct evidence *evidence)
{
    *bindings = (struct binding_list){0};
    FOR_EACH (metric, metrics)
        bind_metric(bindings, metric, evidence);
    for (size_t i = bindings->count; i--;) {
        if (is_needless(evidence, bindings, &bindings->items[i])) {
            free(bindings->items[i].withheld);
            vector_splice(bindings, i, 1, 0);
        }
    }
}

void binding_list_deinit(struct binding_list *bindings)
{
    FOR_EACH (binding, bindings)
        free(binding->withheld);
    vector_deinit(bindings);
}

static double operand_value(const struct evidence *evidence, const struct binding *binding, size_t operand)
{
    u32 event = binding->events[operand];
    if (event != NO_ID) {
        struct count count = evidence->counts[event];
        double value = evidence->scaled ? (double)evidence->scaled[event]
                                        : (double)count.value * 100 / count_percent_running(count);
        return value * event_formula_scale(event_at(evidence, event));
    }
    bool is_duration = text_equal(binding->metric->formula.operands.items[operand], OPERAND_DURATION);
    return (double)(is_duration ? evidence->duration : evidence->counts[binding_anchor(binding)].enabled);
}

void binding_list_evaluate(struct binding_list *bindings, const struct evidence *evidence)
{
    FOR_EACH (binding, bindings) {
        if (binding->withheld)
            continue;
        const struct formula *formula = &binding->metric->formula;
        double operands[FORMULA_OPERAND_LIMIT];
        for (size_t i = 0; i < formula->operands.count; i++)
            operands[i] = operand_value(evidence, binding, i) / MAX(evidence->runs, 1);
        struct formula_result result = formula_evaluate(formula, operands);
        if (__builtin_popcount(result.zero_divisors) == 1)
            binding->withheld = text_format("it would divide by zero, as %s counted nothing",
                                            formula->operands.items[__builtin_ctz(result.zero_divisors)]);
        else if (result.divides_by_zero || !isfinite(result.value))
            binding->withheld =
                text_copy(result.divides_by_zero ? "it would divide by zero" : "its value is too large");
        else
            binding->value = result.value;
    }
}

/* If code alternates faster than the period, an interval begins in a row as often as the row's share makes
 * likely. */
static bool is_smeared(const struct row_evidence *row, const struct row_evidence *whole)
{
    if (!whole->intervals)
        return false;
    double count = (double)row->intervals;
    double began_elsewhere = count - (double)row->began_here;
    double by_chance = count * (1 - count / (double)whole->intervals);
    return began_elsewhere > count / 10 || began_elsewhere >= by_chance / 2 ||
           by_chance - began_elsewhere < 3 * sqrt(by_chance);
}

static struct estimate withhold(const char *brief, const char *reason)
{
    return (struct estimate){.value = NAN, .error = NAN, .withheld = reason, .brief = brief};
}

/* The period that most events were sampled at. */
static double usual_period(struct sampled whole)
{
    return whole.period > 0 ? whole.squares / whole.period : 1;
}

/* A sample of period p stands for p events that each had a chance of 1/p, which makes its variance p(p-1).
 * Two more of the usual size keep an interval honest for small numbers. */
double sampled_variance(struct sampled own, struct sampled whole)
{
    return fmax(own.squares - own.period, 0) + 2 * usual_period(whole) * (usual_period(whole) - 1);
}

struct estimate binding_estimate(const struct binding *binding, const struct evidence *evidence,
                                 const struct row_evidence *row, const struct row_evidence *whole)
{
    if (binding->withheld)
        return withhold("apart", binding->withheld);
    const struct formula *formula = &binding->metric->formula;
    size_t places[FORMULA_OPERAND_LIMIT] = {0};
    double operands[FORMULA_OPERAND_LIMIT], scales[FORMULA_OPERAND_LIMIT];
    for (size_t i = 0; i < formula->operands.count; i++) {
        while (evidence->among->items[places[i]] != binding->events[i])
            places[i]++;
        scales[i] = event_counts_time(event_at(evidence, binding->events[i]))
                        ? 1
                        : event_at(evidence, binding->events[i])->scale;
        operands[i] = row->events[places[i]].period * scales[i];
    }
    struct formula_result result = formula_evaluate(formula, operands);

    double variance = 0, unseen = 0;
    for (size_t i = 0; i < formula->operands.count; i++) {
        struct sampled own = row->events[places[i]], all = whole->events[places[i]];
        if ((result.divisors & BIT(i)) &&
            (!own.samples || own.period * own.period < (LEAST_SAMPLES - 1e-6) * own.squares))
            return withhold("few", WITHHELD_FOR_FEW);
        double slope = result.slopes[i] * scales[i];
        if (own.samples)
            variance += slope * slope * sampled_variance(own, all);
        else
            unseen += fabs(slope) * PERIODS_UNSEEN *
                      ((all.samples ? usual_period(all)
                                    : event_usual_period(event_at(evidence, binding->events[i]))) -
                       1);
    }
    if (is_smeared(row, whole))
        return withhold("smear", WITHHELD_FOR_SMEAR);
    if (result.divides_by_zero || !isfinite(result.value))
        return withhold("zero", WITHHELD_FOR_ZERO);
    return (struct estimate){.value = result.value,
                             .error = ERROR_QUANTILE * sqrt(fmax(variance, 0)) + unseen,
                             .is_bound = unseen > 0 && result.value == 0};
}
