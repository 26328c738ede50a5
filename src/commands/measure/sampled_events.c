#include "commands/measure/sampled_events.h"

#include "capture/plan/capabilities.h"
#include "commands/process/messages.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"
#include "host/pmus.h"
#include "runtimes/environment.h"

void sampling_request_default_to_dwarf(struct sampling_request *request)
{
    if (request->stacks == STACKS_NONE && !request->names_stack_method)
        request->stacks = STACKS_BY_DWARF;
}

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
    /* Also after -g: frame pointers show no Python function. */
    if (!sampling->names_stack_method)
        sampling->stacks = STACKS_BY_DWARF;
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

void show_sampling_rates(const struct event_list *list)
{
    FOR_EACH (event, &list->events) {
        if (event_is_placeholder(event))
            continue;
        if (event->attr.freq)
            show_status("sampling %s at %llu Hz", event->name, event->attr.sample_freq);
        else if (event->attr.sample_period)
            show_status("sampling %s with a period of %llu", event->name, event->attr.sample_period);
        else
            show_status("counting %s", event->name);
    }
}
