#include "capture/plan/sampling.h"

#include "capture/plan/capabilities.h"
#include "capture/plan/pmu_rules.h"
#include "capture/probes/events.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"
#include "host/system.h"
#include "unwind/architecture.h"

/* What this kernel can do, found by asking it. */
struct abilities {
    bool counts_lost;
    bool gives_build_ids;
    bool reports_ksymbols;
    bool inherits_group_reads;
};

static struct abilities probe_abilities(bool wants_group_reads)
{
    struct abilities abilities;
    struct perf_event_attr attr = placeholder_attr();
    attr.read_format = PERF_FORMAT_LOST;
    abilities.counts_lost = kernel_accepts(attr);

    attr = placeholder_attr();
    attr.build_id = 1;
    abilities.gives_build_ids = kernel_accepts(attr);

    attr = placeholder_attr();
    attr.ksymbol = 1;
    abilities.reports_ksymbols = kernel_accepts(attr);

    attr = placeholder_attr();
    attr.inherit = 1;
    attr.sample_period = 1;
    attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
    abilities.inherits_group_reads = wants_group_reads && kernel_accepts(attr);
    return abilities;
}

static void set_default_rate(struct event *event, const struct sampling_request *sampling)
{
    struct perf_event_attr *attr = &event->attr;
    bool takes_each = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
                      event_is_placeholder(event);
    if (sampling->period || (takes_each && !sampling->frequency)) {
        attr->freq = 0;
        attr->sample_period = MAX(sampling->period, 1);
    } else {
        attr->freq = 1;
        attr->sample_freq = sampling->frequency ? sampling->frequency : DEFAULT_FREQUENCY;
    }
}

static void limit_frequency(struct perf_event_attr *attr, struct notes *notes)
{
    u64 most = (u64)kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    if (attr->sample_freq > most && attr->sample_freq != FREQUENCY_MAX)
        notes_add(notes, NOTE_RATE_LIMITED,
                  "Sampling is at %llu Hz, not %llu: that is the limit in kernel.perf_event_max_sample_rate.",
                  most, attr->sample_freq);
    attr->sample_freq = MIN(attr->sample_freq, most);
}

enum stack_method stack_method_of(const struct perf_event_attr *attr, const struct sampling_request *sampling)
{
    /* A probe copies a few words of the stack for itself, and wants no call chain. */
    if ((attr->sample_type & PERF_SAMPLE_STACK_USER) && (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
        return STACKS_BY_DWARF;
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        return STACKS_BY_LBR;
    return attr->sample_type & PERF_SAMPLE_CALLCHAIN ? STACKS_BY_FRAME_POINTER : sampling->stacks;
}

static void set_stack_fields(struct perf_event_attr *attr, const struct sampling_request *sampling)
{
    enum stack_method method = stack_method_of(attr, sampling);
    /* The other methods are for user space alone. */
    if (method != STACKS_NONE && sampling->only_kernel_frames) {
        method = STACKS_BY_FRAME_POINTER;
        attr->sample_type &= ~(u64)PERF_SAMPLE_STACK_USER;
        attr->exclude_callchain_user = 1;
    }
    if (!attr->sample_max_stack)
        attr->sample_max_stack = (u16)sampling->max_stack;
    const struct architecture *architecture = architecture_named(NULL);
    attr->branch_sample_type = sampling->branch_types;
    switch (method) {
    case STACKS_NONE:
        break;
    case STACKS_BY_FRAME_POINTER:
        attr->sample_regs_user = architecture ? architecture->sampled_with_chain : 0;
        break;
    case STACKS_BY_DWARF:
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = architecture->sampled;
        if (!attr->sample_stack_user)
            attr->sample_stack_user = sampling->stack_size;
        /* The unwinder needs frame pointers for Go, but perf would show their frames beside its own. */
        attr->exclude_callchain_user = sampling->for_later_unwinding;
        break;
    case STACKS_BY_LBR:
        /* The LBR keeps calls only in user space. The chain gives the kernel's part, and where it was
         * entered. */
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER |
                                   PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
        break;
    }
    if (method != STACKS_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
        attr->sample_stack_user = 0;
    if (attr->sample_regs_user)
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
    if (attr->branch_sample_type)
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
}

static bool is_dummy(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

static void set_optional_fields(struct event *event, const struct sampling_request *sampling)
{
    struct perf_event_attr *attr = &event->attr;
    if (sampling->with_periods && (event_is_clock(attr) || event_needs_counter(event)))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (sampling->with_raw_data)
        attr->sample_type |= PERF_SAMPLE_RAW;
    if (sampling->with_transactions)
        attr->sample_type |= PERF_SAMPLE_TRANSACTION;
    if (sampling->with_cgroups)
        attr->sample_type |= PERF_SAMPLE_CGROUP;
    if (sampling->user_registers)
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
    if (sampling->interrupt_registers)
        attr->sample_type |= PERF_SAMPLE_REGS_INTR;
    attr->sample_regs_user |= sampling->user_registers;
    attr->sample_regs_intr = sampling->interrupt_registers;
}

static void set_fields(struct event_request *request, const struct sampling_request *sampling)
{
    struct perf_event_attr *attr = &request->event.attr;
    bool is_filled_by_us = request->event.is_off_cpu && sampling->looks_at_waiters;
    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
    if ((!is_dummy(attr) || is_filled_by_us) && !request->takes_no_stack)
        set_stack_fields(attr, sampling);
    if (!is_dummy(attr))
        set_optional_fields(&request->event, sampling);
}

static void make_sample(struct event_request *request, const struct sampling_request *sampling,
                        struct notes *notes)
{
    struct event *event = &request->event;
    bool has_rate = event->attr.sample_period || sampling->period || sampling->frequency;
    if (!has_rate && !request->is_for_metric)
        event->attr.sample_period = request->table_period;
    if (!event->attr.sample_period)
        set_default_rate(event, sampling);
    if (event->attr.freq)
        limit_frequency(&event->attr, notes);
    set_fields(request, sampling);
    if (sampling->only_counts) {
        event->attr.freq = 0;
        event->attr.sample_period = 0;
    }
}

/* It only counts, with the sample id of the member that samples. That may carry its values. */
static void make_follow(struct event_request *request, const struct perf_event_attr *sampler)
{
    struct perf_event_attr *attr = &request->event.attr;
    attr->freq = 0;
    attr->sample_period = 0;
    attr->precise_ip = 0;
    request->wants_most_precise = false;
    attr->sample_type = sampler->sample_type & ~(u64)(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER |
                                                      PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR);
}

/* NULL if none can. */
static struct event_request *first_that_samples(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (!member->only_counts)
            return member;
    return NULL;
}

static void prepare_group(struct group_request *group, const struct sampling_request *sampling,
                          struct notes *notes)
{
    struct event_request *first = first_that_samples(group);
    bool is_read = group_request_is_read(group);
    make_sample(first, sampling, notes);
    if (is_read)
        first->event.attr.sample_type |= PERF_SAMPLE_READ;
    FOR_EACH (member, group) {
        if (member == first)
            continue;
        if (is_read && member->also_samples)
            member->event.attr.sample_type |= PERF_SAMPLE_READ;
        if ((is_read && !member->also_samples) || member->only_counts)
            make_follow(member, &first->event.attr);
        else
            make_sample(member, sampling, notes);
    }
}

/* Mappings are reported only where and while an event is on. If the first event is on always and everywhere,
 * a tracker is wanted only for its ring, which no flood of samples can fill. */
static struct error *add_tracker(struct request_list *requests, const struct sampling_request *sampling,
                                 const struct target *target, struct tracker *tracker)
{
    const struct event *first = &requests->items[0].items[0].event;
    size_t events = request_list_event_count(requests);
    bool is_needed = sampling->starts_off || target->cpus_chosen || first->cpus.count || first->cgroup;
    *tracker = (struct tracker){.event = NO_ID};
    if (sampling->extends)
        return NULL;
    if (!is_needed && !target_has_descriptors_to_spare(target, events + 1))
        return NULL;
    *tracker = (struct tracker){.event = (u32)events, .is_hidden = !is_needed};
    return request_list_parse(requests, "dummy:u");
}

void copy_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker)
{
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
    attr->mmap_data = tracker->mmap_data;
    attr->build_id = tracker->build_id;
    attr->ksymbol = tracker->ksymbol;
    attr->namespaces = tracker->namespaces;
    attr->cgroup = tracker->cgroup;
}

static void ask_for_side_band(struct request_list *requests, struct tracker tracker,
                              const struct sampling_request *sampling, struct abilities abilities)
{
    struct perf_event_attr *first = &requests->items[0].items[0].event.attr;
    struct perf_event_attr *reporter =
        tracker.event == NO_ID ? first : &vector_last(requests)->items[0].event.attr;
    struct perf_event_attr wanted = {.mmap_data = sampling->with_addresses || sampling->for_later_unwinding,
                                     .build_id = abilities.gives_build_ids && !sampling->declines_build_ids,
                                     .namespaces = sampling->with_namespaces,
                                     .cgroup = sampling->with_cgroups,
                                     .ksymbol = abilities.reports_ksymbols};
    copy_tracking(reporter, &wanted);
    if (tracker.is_hidden)
        reporter->sample_type = first->sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);

    /* Switches are many, and those that measure time off the CPU must stop when the measuring does. */
    struct perf_event_attr *switches = tracker.is_hidden ? first : reporter;
    FOR_EACH_REQUEST (request, requests)
        if (request->event.is_off_cpu)
            switches = &request->event.attr;
    switches->context_switch = sampling->with_switches || sampling->off_cpu;
}

/* perf wants every event of a recording to have the same read_format, and the same fields in its sample id.
 */
struct shared_fields {
    u64 sample_type;
    u64 read_format;
    bool inherits;
};

static void set_shared_fields(struct perf_event_attr *attr, struct shared_fields shared,
                              const struct sampling_request *sampling)
{
    i32 clock = sampling->clock;
    attr->sample_type |= shared.sample_type;
    attr->read_format = shared.read_format;
    attr->inherit = shared.inherits;
    attr->inherit_stat = sampling->with_thread_counts && !is_dummy(attr);
    attr->sample_id_all = 1;
    attr->use_clockid = clock != CLOCK_OF_PERF;
    attr->clockid = attr->use_clockid ? clock : 0;
    /* Recent kernels refuse an ordinary user any event that could have kernel frames. */
    attr->exclude_callchain_kernel =
        (attr->sample_type & PERF_SAMPLE_CALLCHAIN) && (attr->exclude_kernel || sampling->only_user_frames);
}

static bool has_read_group(const struct request_list *requests)
{
    FOR_EACH (group, requests)
        if (group_request_is_read(group))
            return true;
    return false;
}

static void set_attrs(struct request_list *requests, struct tracker tracker,
                      const struct sampling_request *sampling, const struct target *target,
                      struct notes *notes)
{
    bool reads_groups = has_read_group(requests);
    struct abilities abilities = probe_abilities(reads_groups);
    struct shared_fields shared = {.read_format = READ_FORMAT_BASE, .inherits = target->inherit};
    if (target->inherit && reads_groups && !abilities.inherits_group_reads) {
        shared.inherits = false;
        notes_add(notes, NOTE_NO_INHERIT,
                  "This kernel cannot follow new threads and children with :S (Linux 6.12 can), so "
                  "they are left out. Without :S they are followed.");
    }
    if (reads_groups)
        shared.read_format |= PERF_FORMAT_GROUP;
    if (abilities.counts_lost)
        shared.read_format |= PERF_FORMAT_LOST;
    size_t shown_events = request_list_event_count(requests) - (tracker.is_hidden ? 1 : 0);
    if (shown_events > 1 || sampling->is_extended || sampling->extends || sampling->with_identifiers)
        shared.sample_type |= PERF_SAMPLE_IDENTIFIER;
    if (sampling->with_cpu || sampling->with_switches || sampling->with_raw_data ||
        target->kind == TARGET_CPUS)
        shared.sample_type |= PERF_SAMPLE_CPU;

    FOR_EACH (group, requests)
        prepare_group(group, sampling, notes);
    FOR_EACH_REQUEST (request, requests)
        set_shared_fields(&request->event.attr, shared, sampling);
    if (!sampling->extends)
        ask_for_side_band(requests, tracker, sampling, abilities);
}

/* False for a user who may open nothing, who is to be told that instead. */
static bool kernel_lacks_field(u64 field)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.sample_type = field;
    return !kernel_accepts(attr) && kernel_accepts(placeholder_attr());
}

static struct error *check_memory_fields(const struct sampling_request *sampling)
{
    bool wants_page_sizes = sampling->with_data_page_sizes || sampling->with_code_page_sizes;
    if (wants_page_sizes && kernel_lacks_field(PERF_SAMPLE_DATA_PAGE_SIZE))
        return error_new(ERROR_EVENT_REFUSED,
                         "this kernel does not give page sizes; Linux 5.11 and later do");
    if (!sampling->with_physical_addresses || !kernel_lacks_field(PERF_SAMPLE_PHYS_ADDR))
        return NULL;
    struct permissions permissions = permissions_read();
    if (permissions_allow(&permissions, REACH_KERNEL))
        return error_new(ERROR_NOT_PERMITTED,
                         "--phys-data: this kernel gives no physical addresses, as when it is locked down");
    SCOPED(diagnosis) diagnosis = diagnose_reach(&permissions, REACH_KERNEL);
    return error_hint(error_new(ERROR_NOT_PERMITTED,
                                "--phys-data is only for users who may measure the kernel: %s",
                                diagnosis.cause),
                      "%s", diagnosis.cure);
}

static struct error *check_side_band(const struct sampling_request *sampling)
{
    if (sampling->with_cgroups && kernel_lacks_field(PERF_SAMPLE_CGROUP))
        return error_new(
            ERROR_EVENT_REFUSED,
            "--all-cgroups: this kernel does not record a sample's cgroup; Linux 5.7 and later do");
    struct perf_event_attr with_build_ids = placeholder_attr();
    with_build_ids.build_id = 1;
    if (sampling->insists_on_build_ids && !kernel_accepts(with_build_ids) &&
        kernel_accepts(placeholder_attr()))
        return error_hint(
            error_new(
                ERROR_EVENT_REFUSED,
                "--buildid-mmap: this kernel does not record a mapping's build id; Linux 5.12 and later do"),
            "Leave the option out: cohort then reads the build ids from the binaries.");
    struct perf_event_attr with_namespaces = placeholder_attr();
    with_namespaces.namespaces = 1;
    if (sampling->with_namespaces && !kernel_accepts(with_namespaces) && kernel_accepts(placeholder_attr()))
        return error_new(ERROR_NOT_PERMITTED, "--namespaces is only for root and users with CAP_PERFMON");
    return NULL;
}

/* The kernel's limits on what an option or an event's term has asked for. */
static struct error *check_limits(const struct perf_event_attr *attr, const struct sampling_request *sampling)
{
    u64 frequency = sampling->frequency;
    if (attr->sample_period)
        frequency = attr->freq ? attr->sample_freq : 0;
    if (sampling->insists_on_frequency && frequency != FREQUENCY_MAX) {
        u64 most = (u64)kernel_setting("perf_event_max_sample_rate", INT32_MAX);
        if (frequency > most)
            return error_new(
                ERROR_PAST_LIMIT,
                "--strict-freq: %llu Hz is past the limit of %llu in kernel.perf_event_max_sample_rate",
                frequency, most);
    }
    u64 depth = attr->sample_max_stack ? attr->sample_max_stack : sampling->max_stack;
    u64 deepest = depth ? (u64)kernel_setting("perf_event_max_stack", UINT16_MAX) : 0;
    if (depth > deepest)
        return error_new(ERROR_PAST_LIMIT,
                         "a stack of %llu frames is past the limit of %llu in kernel.perf_event_max_stack",
                         depth, deepest);
    if (stack_method_of(attr, sampling) == STACKS_BY_DWARF && !architecture_named(NULL))
        return error_new(ERROR_UNSUPPORTED_ARCHITECTURE,
                         "--call-graph dwarf works on x86-64 and AArch64 only");
    return NULL;
}

/* These come before the rules of PMUs, which depend on them. */
static void ask_for_memory_fields(struct request_list *requests, const struct sampling_request *sampling)
{
    u64 fields = 0;
    if (sampling->with_addresses)
        fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    if (sampling->with_weights)
        fields |=
            kernel_lacks_field(PERF_SAMPLE_WEIGHT_STRUCT) ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT;
    if (sampling->with_physical_addresses)
        fields |= PERF_SAMPLE_PHYS_ADDR;
    if (sampling->with_data_page_sizes)
        fields |= PERF_SAMPLE_DATA_PAGE_SIZE;
    if (sampling->with_code_page_sizes)
        fields |= PERF_SAMPLE_CODE_PAGE_SIZE;
    FOR_EACH_REQUEST (request, requests)
        request->event.attr.sample_type |= fields;
}

/* A member that only counts would leave no trace, unless it is the leader that its PMU demands or is read
 * with :S. */
static struct error *check_group_samples(const struct group_request *group)
{
    for (size_t i = 1; i < group->count; i++) {
        const char *name = group->items[i].event.name;
        if (group->items[i].only_counts && !(group_request_is_read(group) && first_that_samples(group)))
            return error_hint(
                error_new(ERROR_UNSUPPORTED_EVENT, "%s can be counted but not sampled", name),
                "Use it with stat, or have another event read it, as in -e '{cycles,%s}:S'. For the "
                "top-down shares of each function, use --topdown or --td-level 2.",
                name);
    }
    return NULL;
}

static struct error *check_can_sample(const struct request_list *requests,
                                      const struct sampling_request *sampling)
{
    FOR_EACH_REQUEST (request, requests)
        if (event_is_tool(&request->event))
            return error_hint(
                error_new(ERROR_UNSUPPORTED_EVENT, "%s can be counted but not sampled", request->event.name),
                "Use it with stat.");
    FOR_EACH (group, requests)
        TRY(check_group_samples(group));
    FOR_EACH_REQUEST (request, requests)
        TRY(check_limits(&request->event.attr, sampling));
    return NULL;
}

struct error *plan_init_sampling(struct plan *plan, struct tracker *tracker,
                                 const struct request_list *requests, const struct sampling_request *sampling,
                                 const struct target *target, struct notes *notes)
{
    *plan = (struct plan){.settings = {.each_cpu = true,
                                       .requires_all = true,
                                       .other_fds = RINGS_FOR_EACH_CPU * target->online.count,
                                       .starts_off = sampling->starts_off}};
    SCOPED(request_list) own;
    request_list_init_copy(&own, requests);
    TRY(check_memory_fields(sampling));
    TRY(check_side_band(sampling));
    ask_for_memory_fields(&own, sampling);
    request_list_obey_pmus(&own, notes);
    TRY(check_can_sample(&own, sampling));
    TRY(add_tracker(&own, sampling, target, tracker));
    set_attrs(&own, *tracker, sampling, target, notes);
    TRY(probe_events_register(&own, target, &plan->probes, notes));
    return plan_settle(plan, &own, target, notes);
}
