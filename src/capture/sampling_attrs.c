#include "capture/sampling_attrs.h"

#include "capture/trial.h"
#include "events/syntax/parser.h"
#include "host/system.h"
#include "unwind/architecture.h"

/* What this kernel can do, found by asking it. */
struct abilities {
    bool counts_lost, gives_build_ids, reports_ksymbols, inherits_group_reads;
};

static struct abilities probe_abilities(bool wants_group_reads)
{
    struct perf_event_attr base = placeholder_attr(), lost = base, build_ids = base, ksymbols = base,
                           reads = base;
    lost.read_format = PERF_FORMAT_LOST;
    build_ids.build_id = 1;
    ksymbols.ksymbol = 1;
    reads.inherit = 1;
    reads.sample_period = 1;
    reads.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
    return (struct abilities){kernel_accepts(lost), kernel_accepts(build_ids), kernel_accepts(ksymbols),
                              wants_group_reads && kernel_accepts(reads)};
}

static bool group_is_read(const struct event_list *events, u32 group)
{
    FOR_EACH_MEMBER (event, events, group)
        if (event->reads_group)
            return true;
    return false;
}

static void set_rate(struct event *event, const struct sampling_request *request, struct notes *notes)
{
    struct perf_event_attr *attr = &event->attr;
    if (!attr->sample_period) {
        bool takes_each = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
                          event_is_placeholder(event);
        attr->freq = !request->period && (request->frequency || !takes_each);
        attr->sample_period = attr->freq ? (request->frequency ? request->frequency : DEFAULT_FREQUENCY)
                                         : MAX(request->period, 1);
    }
    u64 most = attr->freq ? (u64)kernel_setting("perf_event_max_sample_rate", INT32_MAX) : UINT64_MAX;
    if (attr->sample_freq > most && attr->sample_freq != FREQUENCY_MAX)
        notes_add(notes, NOTE_RATE_LIMITED,
                  "Sampling is at %llu Hz, not %llu: that is the limit in kernel.perf_event_max_sample_rate.",
                  most, attr->sample_freq);
    attr->sample_freq = MIN(attr->sample_freq, most);
}

static void set_fields(struct event *event, const struct sampling_request *request)
{
    struct perf_event_attr *attr = &event->attr;
    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
    if (request->with_addresses)
        attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
        return;
    if (request->branch_types)
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = request->branch_types;
    if (request->stacks != STACKS_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (request->stacks == STACKS_BY_DWARF) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = architecture_named(NULL)->sampled;
        attr->sample_stack_user = request->stack_size;
        attr->exclude_callchain_user = 1;
    }
}

void copy_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker)
{
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
    attr->mmap_data = tracker->mmap_data;
    attr->build_id = tracker->build_id;
    attr->ksymbol = tracker->ksymbol;
}

static bool has_descriptors_to_spare(const struct event_list *events, const struct target *target)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           2 * target->threads.count * target->cpus.count * (events->events.count + 1) <= limit.rlim_max;
}

/* Mappings are reported only where and while an event is on. If the first event is on always and everywhere,
 * a tracker is wanted only for its ring, which no flood of samples can fill. */
static struct error *add_tracker(struct event_list *events, const struct target *target, bool starts_off,
                                 struct tracker *tracker)
{
    const struct event *first = &events->events.items[0];
    bool is_needed = starts_off || target->cpus_chosen || first->cpus.count || first->cgroup;
    *tracker = (struct tracker){NO_ID, false};
    if (!is_needed && !has_descriptors_to_spare(events, target))
        return NULL;
    *tracker = (struct tracker){(u32)events->events.count, .is_hidden = !is_needed};
    return event_list_parse(events, "dummy:u");
}

static void set_reports(struct event_list *events, struct tracker tracker,
                        const struct sampling_request *request, struct abilities abilities)
{
    struct event *first = events->events.items, *own = first + (tracker.event == NO_ID ? 0 : tracker.event);
    copy_tracking(&own->attr, &(struct perf_event_attr){.mmap_data = request->with_addresses ||
                                                                     request->for_later_unwinding,
                                                        .build_id = abilities.gives_build_ids,
                                                        .ksymbol = abilities.reports_ksymbols});
    if (tracker.is_hidden)
        own->attr.sample_type =
            first->attr.sample_type &
            (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    /* Switches are many, and those that measure time off the CPU must stop when the measuring does. */
    struct event *switches = tracker.is_hidden ? first : own;
    FOR_EACH (event, &events->events)
        switches = event->is_off_cpu ? event : switches;
    switches->attr.context_switch = request->with_switches || request->off_cpu;
}

static void prepare_group(struct event_list *events, u32 group, const struct sampling_request *request,
                          struct notes *notes)
{
    bool is_read = group_is_read(events, group);
    const struct event *leader = &events->events.items[events->groups.items[group].leader];
    FOR_EACH_MEMBER (event, events, group) {
        if (is_read && event != leader) {
            event->attr.freq = 0;
            event->attr.sample_period = 0;
            event->attr.sample_type =
                leader->attr.sample_type &
                ~(u64)(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
            continue;
        }
        set_rate(event, request, notes);
        set_fields(event, request);
        event->attr.sample_type |= is_read ? PERF_SAMPLE_READ : 0;
    }
}

struct error *prepare_for_sampling(struct event_list *events, const struct sampling_request *request,
                                   const struct target *target, bool starts_off, struct tracker *tracker,
                                   struct notes *notes)
{
    bool any_read = false;
    FOR_EACH (event, &events->events) {
        if (event_is_tool(event))
            return error_hint(
                error_new(ERROR_UNSUPPORTED_EVENT, "%s can be counted but not sampled", event->name),
                "Use it with stat.");
        any_read |= event->reads_group;
    }
    if (request->stacks == STACKS_BY_DWARF && !architecture_named(NULL))
        return error_new(ERROR_UNSUPPORTED_ARCHITECTURE,
                         "--call-graph dwarf works on x86-64 and AArch64 only");
    TRY(add_tracker(events, target, starts_off, tracker));
    struct abilities abilities = probe_abilities(any_read);
    bool inherits = target->inherit && (!any_read || abilities.inherits_group_reads);
    if (target->inherit && !inherits)
        notes_add(notes, NOTE_NO_INHERIT,
                  "This kernel cannot follow new threads and children with :S (Linux 6.12 can), so "
                  "they are left out. Without :S they are followed.");

    /* perf wants every event to have the same read_format, and the same fields in its sample id. */
    u64 common =
        (events->events.count - tracker->is_hidden > 1 ? PERF_SAMPLE_IDENTIFIER : 0) |
        (request->with_cpu || request->with_switches || target->kind == TARGET_CPUS ? PERF_SAMPLE_CPU : 0);
    for (u32 group = 0; group < events->groups.count; group++)
        prepare_group(events, group, request, notes);
    FOR_EACH (event, &events->events) {
        struct perf_event_attr *attr = &event->attr;
        attr->sample_type |= common;
        /* Recent kernels refuse an ordinary user any event that could have kernel frames. */
        attr->exclude_callchain_kernel = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) && attr->exclude_kernel;
        attr->sample_id_all = 1;
        attr->inherit = inherits;
        attr->read_format = READ_FORMAT_BASE | (any_read ? PERF_FORMAT_GROUP : 0) |
                            (abilities.counts_lost ? PERF_FORMAT_LOST : 0);
        attr->use_clockid = request->clock != CLOCK_OF_PERF;
        attr->clockid = MAX(request->clock, 0);
    }
    set_reports(events, *tracker, request, abilities);
    return NULL;
}
