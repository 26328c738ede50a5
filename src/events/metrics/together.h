/* The together rule: whether a metric's events were measured together, so that it may have a value. Every
 * view asks this module, and no other decides. docs/metrics.md gives the rule in words, and the folder
 * together/ has a file for each part of it. Any thread may ask. */
#pragma once

#include "events/count.h"
#include "events/event.h"
#include "events/metrics/metrics.h"
#include "events/outcome.h"
#include "events/sample_sum.h"

/* What is known of how some events were measured. All is borrowed. */
struct evidence {
    const struct event_list *events;
    const struct outcome_list *outcomes; /* NULL if all were opened */
    const struct count *counts;          /* one for each event; NULL where no times were recorded */
    const u64 *scaled; /* for counts that add up several counters: their estimates. Else NULL */
    const struct sample_sum_list *sample_sums; /* of the samples; NULL for counts alone */
    u64 lost_samples;                          /* of all events */
    const struct id_list *among;               /* the events that may be used, or NULL for all */
    u32 runs;                                  /* that the counts and the duration add up */
    u64 duration;         /* in nanoseconds; 0 for samples, where no time is an operand */
    const u64 *overheads; /* for a region: what measuring has added to each count. Else NULL */
    u64 duration_overhead;
    bool covers_machine; /* all of its CPUs were measured, which is what an uncore event sees */
};

static inline const struct event *evidence_event(const struct evidence *evidence, u32 event)
{
    return &evidence->events->events.items[event];
}

/* An event's count as formulas take it: scaled to the whole time, and in its unit. */
double evidence_count(const struct evidence *evidence, u32 event);

enum threshold_verdict { THRESHOLD_UNKNOWN, THRESHOLD_KEPT, THRESHOLD_PASSED };

/* A metric with an event chosen for each operand, judged by parts 1 to 3, 7 and 8 of the rule. */
struct binding {
    const struct metric *metric;
    u32 events[FORMULA_OPERAND_LIMIT]; /* NO_ID for a time, or for an event that is not there */
    char *withheld;                    /* the reason and the cure, or NULL */
    /* Empty unless it is bridged. Its operands are the metric's, and then the anchors. */
    struct formula bridged;

    /* Of counts, once binding_list_evaluate has been called. */
    double value;
    enum threshold_verdict threshold;
};

static inline bool binding_is_estimate(const struct binding *binding)
{
    return binding->bridged.steps.count && !binding->withheld;
}

/* The formula that `events` are the operands of. */
static inline const struct formula *binding_formula(const struct binding *binding)
{
    return binding->bridged.steps.count ? &binding->bridged : &binding->metric->formula;
}

struct binding_list {
    VECTOR_OF(struct binding);
};

/* Binds each metric to the events that serve it best: once for each cgroup and kind of core, and a built-in
 * one also for each set of modifiers. A metric that was not requested is left out unless all its events are
 * there. */
void binding_list_init(struct binding_list *bindings, const struct metric_list *metrics,
                       const struct evidence *evidence);
void binding_list_deinit(struct binding_list *bindings);

/* What is known of the calls of a function, whose events were read at each entry and return. */
struct call_evidence {
    u64 calls;       /* of which every event is known */
    bool is_swamped; /* by the cost of the probes */
};

/* For such calls, before binding_list_evaluate. */
void binding_list_judge_calls(struct binding_list *bindings, struct call_evidence calls);

/* Gives each binding its value from the counts, or else a reason. */
void binding_list_evaluate(struct binding_list *bindings, const struct evidence *evidence);

/* The first of its events, beside which it is shown; or NO_ID. */
u32 binding_first_event(const struct binding *binding);

/* Whether an event adds up kinds of core that were multiplexed so differently that it favours one. */
bool sum_is_lopsided(const struct evidence *evidence, u32 event);

/* What can keep an event of one recording out of ratios that another recording of it may have. */
enum event_flaw {
    FLAW_ROTATED = 1 << 0,     /* it may have been off the counters while another group was on (part 1) */
    FLAW_UNACCOUNTED = 1 << 1, /* its samples do not add up to its count (part 7) */
    FLAW_LOPSIDED = 1 << 2,    /* as in sum_is_lopsided */
};

/* The set of those. */
u8 event_flaws(const struct evidence *evidence, u32 event);

/* For each event, the set of flaws that would spoil one of the metrics, which may be NULL. The caller frees
 * it. */
ALLOCATES u8 *flaws_that_matter(const struct event_list *events, const struct metric_list *metrics);

/* One event's samples in one row of a profile, without those that span a gap (part 6). */
struct sampled {
    u64 samples;
    double period;  /* the sum of the periods */
    double squares; /* and of their squares */
};

static inline void sampled_add(struct sampled *sum, struct sampled more)
{
    *sum =
        (struct sampled){sum->samples + more.samples, sum->period + more.period, sum->squares + more.squares};
}

/* How much the sum of the periods would vary between runs that sampled the same events. */
double sampled_variance(struct sampled own, struct sampled whole);

struct row_evidence {
    struct sampled *events; /* one for each of evidence.among */
    u64 intervals;          /* of leader sampling that ended in the row */
    u64 began_here;         /* those of them that also began in it */
};

/* A divisor needs this many samples; where their periods differ, this effective sample size. */
enum { LEAST_SAMPLES = 20 };

/* A 95% confidence interval spans ERROR_QUANTILE standard errors each way. For an event with no sample, its
 * upper end is PERIODS_UNSEEN sampling periods. */
#define ERROR_QUANTILE 1.96
#define PERIODS_UNSEEN 3.0

#define WITHHELD_FOR_FEW "too few samples to divide by; record for longer, or at a higher rate"
#define WITHHELD_FOR_SMEAR \
    "leader sampling may have smeared the counts of other code onto it; record without :S"
#define WITHHELD_FOR_ZERO "it would divide by zero"

struct estimate {
    double value;
    double error;         /* either way; or upwards only, if `is_bound` */
    bool is_bound;        /* something that it adds up had no sample */
    bool is_bridged;      /* so it is an estimate by part 8 */
    const char *withheld; /* the reason, which the binding may own; or NULL */
    const char *brief;    /* the same in a word */
};

/* A metric for one row, by all parts of the rule. `whole` is the sum of all rows; where it has no
 * intervals, nothing can have been smeared. */
struct estimate binding_estimate(const struct binding *binding, const struct evidence *evidence,
                                 const struct row_evidence *row, const struct row_evidence *whole);
