/* What a replay puts out: samples with all that is known about them at their moment, and the side-band
 * records between them. Everything in a sample is borrowed, and valid only during the consumer's call. */
#pragma once

#include "perfdata/schema.h"
#include "tasks/location.h"

/* How much of one event a sample stands for. */
struct charge {
    u32 event;
    u64 period;
};

struct stream_sample {
    const struct record *record; /* empty for a sample that a stage has made up */
    const struct sample *data;
    const struct tasks *tasks;
    const struct thread *thread;
    u32 event; /* the one that took the sample */
    bool is_leader_sampled;
    bool spans_gap; /* records were lost, or a member throttled, in the time that it stands for */

    /* The event that took it; or with leader sampling, each member of its group, whose period may be 0. */
    const struct charge *charges;
    size_t charge_count;

    const char *region;                /* the path of those that the thread was in; or NULL */
    struct words deferred_chain;       /* the user part of its call chain, where that came later */
    struct stack_reader *stack_reader; /* for sample_stack */
};

/* With leader sampling a member that counted nothing in the interval has no sample there. */
static inline bool charge_counts(const struct stream_sample *sample, struct charge charge)
{
    return charge.period || !sample->is_leader_sampled;
}

/* Whether it was recorded with a data source. */
static inline bool sample_is_access(const struct stream_sample *sample)
{
    return (sample->data->fields & PERF_SAMPLE_DATA_SRC) && sample->record->size;
}

/* Where the sample's own address is. */
static ALWAYS_INLINE struct location sample_location(const struct stream_sample *sample)
{
    return location_at(sample->tasks, sample->thread, sample->data->cpu_mode, sample->data->ip);
}

/* Where one of its branches came from or went. A branch does not say whether that is in the kernel. */
static inline struct location sample_branch_end(const struct stream_sample *sample, u64 address)
{
    struct location user = location_at(sample->tasks, sample->thread, PERF_RECORD_MISC_USER, address);
    if (user.binary != UNKNOWN_BINARY || !address)
        return user;
    struct location kernel = location_at(sample->tasks, sample->thread, PERF_RECORD_MISC_KERNEL, address);
    return kernel.binary != UNKNOWN_BINARY ? kernel : user;
}

struct consumer {
    void *context;
    struct error *(*take_sample)(void *context, const struct stream_sample *sample);

    /* For every record that is not a sample, after the tasks have taken it in. May be NULL. */
    struct error *(*take_record)(void *context, struct tasks *tasks, const struct record *record);
};

static inline MUST_CHECK struct error *consumer_take(const struct consumer *consumer,
                                                     const struct stream_sample *sample)
{
    return consumer->take_sample(consumer->context, sample);
}

/* The events of the schema, and after them any that are derived: sums over kinds of core, which no charge
 * names, and those of stages. */
struct stream_events {
    struct event_list list;
    struct id_list shown_beside; /* for each event, another in whose table it belongs; or NO_ID */
};

void stream_events_init(struct stream_events *events, const struct event_list *list);
void stream_events_copy(struct stream_events *copy, const struct stream_events *events);
void stream_events_deinit(struct stream_events *events);

void stream_events_add_sums(struct stream_events *events);

/* Takes the event's strings, and returns its number. */
u32 stream_events_derive(struct stream_events *events, struct event event);
