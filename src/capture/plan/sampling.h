/* Plans events that are to be sampled: their rates, what each sample holds, and who reports tasks and
 * mappings. */
#pragma once

#include "capture/plan/plan.h"

#include <time.h>

enum stack_method { STACKS_NONE, STACKS_BY_FRAME_POINTER, STACKS_BY_DWARF, STACKS_BY_LBR };

enum { DEFAULT_FREQUENCY = 4000 };
#define FREQUENCY_MAX UINT64_MAX

/* What was there before the events were opened, and is described from /proc and the cgroup file system. */
enum synthesis_part { SYNTHESIS_TASKS = 1, SYNTHESIS_MAPPINGS = 2, SYNTHESIS_CGROUPS = 4, SYNTHESIS_ALL = 7 };

struct sampling_request {
    u64 frequency; /* this or the next may be set, but not both */
    u64 period;
    u64 ring_pages; /* for each CPU; 0 lets cohort choose */
    enum stack_method stacks;
    bool names_stack_method; /* `stacks` comes from --call-graph, and is no mere default */
    u32 stack_size;          /* that is copied for STACKS_BY_DWARF */
    u64 branch_types;        /* PERF_SAMPLE_BRANCH_*, or 0 */
    u32 max_stack;           /* the most frames that the kernel follows; or 0 */
    bool only_user_frames;
    bool only_kernel_frames;
    u64 user_registers; /* by the kernel's numbers, like the next */
    u64 interrupt_registers;
    u32 realtime_priority;  /* of the thread that drains the rings; or 0 */
    unsigned unsynthesized; /* a set of synthesis_part */
    bool insists_on_frequency;
    bool insists_on_build_ids; /* in the records of mappings */
    bool declines_build_ids;
    bool only_counts;
    bool is_unbuffered; /* each sample is wanted at once */
    bool with_periods;
    bool with_raw_data;
    bool with_identifiers;
    bool with_transactions;
    bool with_thread_counts;
    bool with_namespaces;
    bool with_cgroups;
    bool with_addresses;
    bool with_cpu;
    bool with_switches;
    bool off_cpu;
    bool with_weights;
    bool with_physical_addresses;
    bool with_data_page_sizes;
    bool with_code_page_sizes;
    bool for_later_unwinding; /* perf reads unwind tables through the data mappings */
    i32 clock;                /* or CLOCK_OF_PERF */
    bool for_runtimes;        /* each sample is wanted at once, to read the interpreter's frames */
    bool expects_flood;       /* of millions of samples a second, none of which may be lost */
    bool is_extended;         /* more events will write to its rings, so each record must say whose it is */
    bool extends;             /* these are such events, and need tell of no tasks or mappings */
    bool is_verbose;
    bool looks_at_waiters; /* the stacks of waits come from /proc, as the kernel may not be sampled */
    bool starts_off;       /* a workload's exec does not start the events */
};

enum { CLOCK_OF_PERF = -1, LARGEST_STACK_COPY = 65528 };

/* JIT compilers and programs' own logs go by the monotonic clock. */
#define SAMPLING_DEFAULTS                                          \
    {                                                              \
        .clock = CLOCK_MONOTONIC, .stack_size = LARGEST_STACK_COPY \
    }

/* One for the samples and one for the tracker. Each takes a descriptor. */
enum { RINGS_FOR_EACH_CPU = 2 };

/* A dummy event at the end of a plan, which is there only to be told of tasks and mappings. */
struct tracker {
    u32 event;      /* NO_ID if the first event does that too */
    bool is_hidden; /* recordings leave it out, and its records pass for the first event's */
};

/* An event that cannot be had is an error. */
MUST_CHECK struct error *plan_init_sampling(struct plan *plan, struct tracker *tracker,
                                            const struct request_list *requests,
                                            const struct sampling_request *sampling,
                                            const struct target *target, struct notes *notes);

/* An event's call-graph term, which has left its mark in the attr, comes before the request's method. */
enum stack_method stack_method_of(const struct perf_event_attr *attr,
                                  const struct sampling_request *sampling);

/* Makes an attr ask for the records of tasks and mappings that another one does. */
void copy_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker);
