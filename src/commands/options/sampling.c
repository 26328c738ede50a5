#include "commands/options/sampling.h"

#include "capture/plan/capabilities.h"
#include "commands/process/realtime.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"
#include "host/pmus.h"
#include "runtimes/environment.h"

#include <strings.h>

static struct error *parse_rate(const char *value, u64 *rate)
{
    TRY(text_to_u64(value, rate));
    return *rate && *rate <= INT64_MAX ? NULL : error_new(ERROR_BAD_VALUE, "it must be from 1 to 2^63 - 1");
}

static struct error *check_one_rate(const struct sampling_request *request)
{
    if (request->frequency && request->period)
        return error_new(ERROR_CONFLICTING_OPTIONS, "give a frequency or a period, not both");
    return NULL;
}

static SETTER(set_frequency, struct sampling_request)
{
    if (strcasecmp(value, "max") == 0)
        field->frequency = FREQUENCY_MAX;
    else
        TRY(parse_rate(value, &field->frequency));
    return check_one_rate(field);
}

static SETTER(set_period, struct sampling_request)
{
    TRY(parse_rate(value, &field->period));
    return check_one_rate(field);
}

/* A number of pages, or a size with B, K, M or G; rounded up to a power of two. */
SETTER(option_set_ring_pages, u64)
{
    u64 page_size = (u64)sysconf(_SC_PAGESIZE);
    u64 bytes;
    TRY(text_to_size(value, page_size, &bytes));
    if (!bytes || bytes > BIT(32))
        return error_new(ERROR_BAD_VALUE, "a ring buffer has from one page to 4 GiB");
    u64 pages = 1;
    while (pages * page_size < bytes)
        pages *= 2;
    *field = pages;
    return NULL;
}

/* As in perf, -g asks for stacks and leaves the method to any --call-graph, before it or after. */
static SETTER(want_stacks, enum stack_method)
{
    if (*field == STACKS_NONE)
        *field = STACKS_BY_FRAME_POINTER;
    return NULL;
}

static struct error *set_stack_size(struct sampling_request *request, const char *text)
{
    u64 size;
    TRY(text_to_size(text, 1, &size));
    if (!size || size > LARGEST_STACK_COPY + sizeof(u64))
        return error_new(ERROR_BAD_VALUE, "the kernel copies from 8 to %d bytes of a stack",
                         LARGEST_STACK_COPY);
    request->stack_size = (u32)MIN(round_up(size, sizeof(u64)), LARGEST_STACK_COPY);
    return NULL;
}

static struct error *set_max_stack(struct sampling_request *request, const char *text)
{
    TRY(value_to_u32(text, &request->max_stack));
    return request->max_stack ? NULL : error_new(ERROR_BAD_VALUE, "a stack has at least one frame");
}

/* The last --call-graph decides both the method and the size. */
static SETTER(set_stack_method, struct sampling_request)
{
    struct sampling_request *request = field;
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, ",");
    const char *method = words.count ? words.items[0] : "";
    request->stack_size = LARGEST_STACK_COPY;
    request->max_stack = 0;
    request->declines_stacks = strcasecmp(method, "none") == 0;
    if (request->declines_stacks && words.count == 1)
        request->stacks = STACKS_NONE;
    else if (strcasecmp(method, "fp") == 0 && words.count <= 2)
        request->stacks = STACKS_BY_FRAME_POINTER;
    else if (strcasecmp(method, "dwarf") == 0 && words.count <= 2)
        request->stacks = STACKS_BY_DWARF;
    else if (strcasecmp(method, "lbr") == 0 && words.count == 1)
        request->stacks = STACKS_BY_LBR;
    else
        return error_new(ERROR_BAD_VALUE, "'%s' is not fp[,FRAMES], lbr or dwarf[,SIZE]", value);
    if (words.count < 2)
        return NULL;
    return request->stacks == STACKS_BY_DWARF ? set_stack_size(request, words.items[1])
                                              : set_max_stack(request, words.items[1]);
}

void sampling_request_default_to_dwarf(struct sampling_request *request)
{
    if (request->stacks == STACKS_NONE && !request->declines_stacks)
        request->stacks = STACKS_BY_DWARF;
}

static SETTER(add_branch_types, u64)
{
    /* In the order of their bits. */
    static const char *const names[] = {
        "u",     "k",    "hv",    "any",     "any_call", "any_ret",  "ind_call",  "abort_tx",  "in_tx",
        "no_tx", "cond", "stack", "ind_jmp", "call",     "no_flags", "no_cycles", "save_type", NULL};
    SCOPED(text_list) words = {0};
    text_list_split(&words, value ? value : "any", ",");
    FOR_EACH (word, &words) {
        unsigned bit;
        TRY(value_to_choice(*word, names, &bit));
        *field |= BIT(bit);
    }
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

static SETTER(set_clock, i32)
{
    static const char *const names[] = {"monotonic", "mono", "monotonic_raw", "raw",  "realtime", "real",
                                        "boottime",  "boot", "tai",           "perf", NULL};
    static const i32 clocks[] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC_RAW,
                                 CLOCK_REALTIME,  CLOCK_REALTIME,  CLOCK_BOOTTIME,      CLOCK_BOOTTIME,
                                 CLOCK_TAI,       CLOCK_OF_PERF};
    u32 number;
    if (succeeded(value_to_u32(value, &number))) {
        *field = (i32)number;
        return NULL;
    }
    if (strncasecmp(value, "CLOCK_", strlen("CLOCK_")) == 0)
        value += strlen("CLOCK_");
    unsigned choice;
    TRY(value_to_choice(value, names, &choice));
    *field = clocks[choice];
    return NULL;
}

static SETTER(set_realtime_priority, u32)
{
    TRY(value_to_u32(value, field));
    if (*field > HIGHEST_REALTIME_PRIORITY)
        return error_new(ERROR_BAD_VALUE, "the priority is from 1 to %d", HIGHEST_REALTIME_PRIORITY);
    return NULL;
}

const struct option sampling_options[] = {
    OPTION_HEADING("Sampling"),
    OPTION_WITH_ALL('F', "freq", "HZ", struct sampling_request,
                    "Take about this many samples a second, or max (default: 4000)", set_frequency),
    OPTION_WITH_ALL('c', "count", "PERIOD", struct sampling_request, "Take a sample every PERIOD events",
                    set_period),
    OPTION_WITH('m', "mmap-pages", "PAGES", struct sampling_request, ring_pages,
                "The size of each CPU's ring buffer, in pages or as in 16M", option_set_ring_pages),
    OPTION_WITH('g', NULL, NULL, struct sampling_request, stacks,
                "Record call stacks: by frame pointer, unless --call-graph gives a method", want_stacks),
    OPTION_WITH_ALL(0, "call-graph", "METHOD", struct sampling_request,
                    "Record call stacks with fp[,FRAMES], lbr (Intel), or dwarf[,SIZE], which copies SIZE "
                    "bytes of the stack (default: 65528)",
                    set_stack_method),
    OPTION(0, "off-cpu|trace-offcpu", NULL, struct sampling_request, off_cpu,
           "Also find where threads block, and for how long; with dwarf stacks unless -g is given"),
    OPTION(0, "runtimes", NULL, struct sampling_request, for_runtimes,
           "Show the functions of Python, Java and Node in the stacks; implies --call-graph dwarf unless -g "
           "is given"),
    OPTION_WITH('r', "realtime", "PRIORITY", struct sampling_request, realtime_priority,
                "Drain the ring buffers under SCHED_FIFO, at this priority", set_realtime_priority),
    OPTION('v', "verbose", NULL, struct sampling_request, is_verbose,
           "Say how a recording's events are sampled, and what --runtimes adds to the command's environment"),
    OPTION_END,
};

const struct option simpleperf_rate_options[] = {
    OPTION_WITH_ALL('f', NULL, "HZ", struct sampling_request, "The same as -F, as simpleperf spells it",
                    set_frequency),
    OPTION_END,
};

const struct option sample_content_options[] = {
    OPTION_ROWS_OF(struct sampling_request, simpleperf_rate_options),
    OPTION('d', "data", NULL, struct sampling_request, with_addresses, "Keep each sample's data address"),
    OPTION('W', "weight", NULL, struct sampling_request, with_weights,
           "Keep each sample's latency, on CPUs that give it"),
    OPTION(0, "phys-data", NULL, struct sampling_request, with_physical_addresses,
           "Keep each sample's physical data address"),
    OPTION(0, "data-page-size", NULL, struct sampling_request, with_data_page_sizes,
           "Keep the size of the page that each sample's data lies in"),
    OPTION(0, "code-page-size", NULL, struct sampling_request, with_code_page_sizes,
           "Keep the size of the page that each sample's code lies in"),
    OPTION(0, "sample-cpu", NULL, struct sampling_request, with_cpu, "Keep each sample's CPU"),
    OPTION(0, "switch-events|latency", NULL, struct sampling_request, with_switches,
           "Keep a record of each context switch, as report --latency needs"),
    OPTION_WITH('b', "branch-any", NULL, struct sampling_request, branch_types,
                "Keep the last branches taken, on CPUs that record them", add_branch_types),
    OPTION_WITH('j', "branch-filter", "TYPES", struct sampling_request, branch_types,
                "The same for types such as any_call, any_ret, cond and ind_call, with u or k",
                add_branch_types),
    OPTION_WITH('k', "clockid", "CLOCK", struct sampling_request, clock,
                "The clock of the times: monotonic (default), monotonic_raw, realtime, boottime, tai, or "
                "perf for the kernel's own",
                set_clock),
    OPTION_END,
};

/* A context switch happens in the kernel. Without that, only the switch records tell of it, and they have no
 * stack. */
static struct error *add_off_cpu_events(struct request_list *events, struct sampling_request *sampling,
                                        struct notes *notes)
{
    bool has_clock = false;
    FOR_EACH_REQUEST (request, events)
        has_clock |= event_is_clock(&request->event.attr);
    if (!has_clock)
        TRY(request_list_parse(events, "cpu-clock"));
    struct permissions permissions = permissions_read();
    bool has_stacks = kernel_is_measurable(OWN_THREAD);
    TRY(request_list_parse(events, has_stacks ? "context-switches/period=1,name=" OFF_CPU_EVENT "/uk"
                                              : "dummy/period=1,name=" OFF_CPU_EVENT "/u"));
    vector_last(events)->items[0].event.is_off_cpu = true;
    sampling_request_default_to_dwarf(sampling);
    SCOPED(diagnosis) diagnosis = diagnose_reach(&permissions, REACH_KERNEL);
    if (!has_stacks && !sampling->looks_at_waiters)
        notes_add(
            notes, NOTE_NO_WAIT_STACKS,
            "Time off the CPU is known for each thread, but not where it blocked: %s. For the stacks: %s",
            diagnosis.cause, diagnosis.cure);
    return NULL;
}

/* A user who may measure nothing is to be told that, and not that there are no counters. */
static bool has_cycles_to_sample(void)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    struct perf_event_attr cycles = {
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .sample_period = 1000000};
    return pmus.core_count && (kernel_accepts(cycles) || !kernel_accepts(placeholder_attr()));
}

static struct error *add_default_event(struct request_list *events, const struct sampling_request *sampling,
                                       struct notes *notes)
{
    if (sampling->off_cpu)
        return request_list_parse(events, "cpu-clock");
    /* A precise sample has the registers of its instruction, but the stack is copied later, at the interrupt.
     */
    if (has_cycles_to_sample())
        return request_list_parse(events, sampling->stacks == STACKS_BY_DWARF ? "cycles" : "cycles:P");
    SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
    notes_add(notes, NOTE_NO_PMU, "The default event is the software event cpu-clock, because %s (no PMU).",
              diagnosis.cause);
    return request_list_parse(events, "cpu-clock");
}

static bool is_cycles(const struct event *event)
{
    return event->attr.type == PERF_TYPE_HARDWARE && event->attr.config == PERF_COUNT_HW_CPU_CYCLES &&
           !event->core_kind;
}

/* It keeps its rate and its levels, but not its name, even one that the user gave. */
static void turn_into_clock(struct event_request *request)
{
    struct event *event = &request->event;
    event->attr.type = PERF_TYPE_SOFTWARE;
    event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
    event->attr.precise_ip = 0;
    request->wants_most_precise = request->is_renamed = false;
    text_replace(&event->name, "cpu-clock");
    if (event->attr.exclude_kernel != event->attr.exclude_user)
        event_request_restrict(request, event->attr.exclude_kernel ? 'u' : 'k');
    event_set_unit(event);
}

/* Scripts name cycles to mean "where the time goes". In a group, the count itself is wanted. */
static void fall_back_to_clock(struct request_list *events, struct notes *notes)
{
    FOR_EACH (group, events) {
        struct event_request *request = &group->items[0];
        if (group->count > 1 || !is_cycles(&request->event) || has_cycles_to_sample())
            continue;
        AUTO_FREE char *asked = text_copy(request->event.name);
        turn_into_clock(request);
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        notes_add(notes, NOTE_NO_PMU,
                  "The software event %s, which counts nanoseconds, is sampled in place of %s, because %s "
                  "(no PMU).",
                  request->event.name, asked, diagnosis.cause);
    }
}

void sampling_prepare_runtimes(struct sampling_request *sampling, struct target_request *target,
                               struct notes *notes)
{
    if (!sampling->for_runtimes)
        return;
    sampling_request_default_to_dwarf(sampling);
    if (sampling->stacks != STACKS_BY_DWARF)
        notes_add(
            notes, NOTE_RUNTIME_NOT_READ,
            "Interpreters' frames are found through a copy of the stack, so without --call-graph dwarf only "
            "code that a runtime has compiled gets its name.");
    if (target->command)
        runtime_environment(&target->environment, sampling->stacks == STACKS_BY_DWARF,
                            sampling->is_verbose ? notes : NULL);
}

struct error *event_settings_finish_for_sampling(struct event_settings *settings,
                                                 struct sampling_request *sampling, struct notes *notes)
{
    if (sampling->stacks == STACKS_BY_LBR && sampling->branch_types)
        return error_hint(
            error_new(ERROR_CONFLICTING_OPTIONS,
                      "--call-graph lbr cannot go with -b or -j: the LBR holds either calls or branches"),
            "Take the stacks with --call-graph dwarf or fp.");
    if (sampling->stacks == STACKS_BY_LBR && sampling->off_cpu)
        return error_hint(
            error_new(ERROR_CONFLICTING_OPTIONS,
                      "--call-graph lbr cannot go with --off-cpu: only hardware events come with the LBR"),
            "Take the stacks with --call-graph dwarf or fp.");
    if (sampling->only_user_frames && sampling->only_kernel_frames)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--user-callchains and --kernel-callchains exclude each other");
    if (sampling->only_counts && sampling->off_cpu)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--off-cpu takes samples, so it cannot go with --no-samples");
    bool names_kind_of_branch = sampling->branch_types & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL;
    if (sampling->branch_types && !names_kind_of_branch)
        sampling->branch_types |= PERF_SAMPLE_BRANCH_ANY;
    if (!settings->groups_all)
        fall_back_to_clock(&settings->requests, notes);
    if (event_settings_are_empty(settings))
        TRY(add_default_event(&settings->requests, sampling, notes));
    TRY(event_settings_group(settings, &(struct text_list){0}, true, notes));
    if (sampling->off_cpu)
        TRY(add_off_cpu_events(&settings->requests, sampling, notes));
    return event_settings_apply_to_all(settings);
}
