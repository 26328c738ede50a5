#include "events/identity.h"

#include "base/text.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

/* A breakpoint's address and length share their places with config1 and config2. */
static bool same_source(const struct event *a, const struct event *b)
{
    return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
           a->attr.config1 == b->attr.config1 && a->attr.config2 == b->attr.config2 &&
           a->config3 == b->config3 && a->attr.bp_type == b->attr.bp_type &&
           same_text(a->filter, b->filter) && same_text(a->probe, b->probe) && a->is_off_cpu == b->is_off_cpu;
}

static bool same_levels(const struct event *a, const struct event *b)
{
    return a->attr.exclude_user == b->attr.exclude_user && a->attr.exclude_kernel == b->attr.exclude_kernel;
}

static bool same_context(const struct event *a, const struct event *b)
{
    return a->attr.exclude_hv == b->attr.exclude_hv && a->attr.exclude_host == b->attr.exclude_host &&
           a->attr.exclude_guest == b->attr.exclude_guest && a->attr.exclude_idle == b->attr.exclude_idle;
}

static bool same_cpus(const struct event *a, const struct event *b)
{
    return same_text(a->core_kind, b->core_kind) && a->cpus.count == b->cpus.count &&
           (!a->cpus.count || memcmp(a->cpus.items, b->cpus.items, a->cpus.count * sizeof(u32)) == 0);
}

static bool same_cgroup(const struct event *a, const struct event *b)
{
    return same_text(a->cgroup, b->cgroup);
}

static bool same_method(const struct event *a, const struct event *b)
{
    return a->attr.freq == b->attr.freq && a->attr.sample_period == b->attr.sample_period &&
           a->attr.precise_ip == b->attr.precise_ip && a->attr.pinned == b->attr.pinned &&
           a->attr.exclusive == b->attr.exclusive;
}

bool events_agree(const struct event *a, const struct event *b, unsigned aspects)
{
    static const struct {
        enum event_aspect aspect;
        bool (*is_same)(const struct event *a, const struct event *b);
    } checks[] = {
        {ASPECT_SOURCE, same_source}, {ASPECT_LEVELS, same_levels}, {ASPECT_CONTEXT, same_context},
        {ASPECT_CPUS, same_cpus},     {ASPECT_CGROUP, same_cgroup}, {ASPECT_METHOD, same_method},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if ((aspects & checks[i].aspect) && !checks[i].is_same(a, b))
            return false;
    return true;
}

/* These have the same numbers everywhere, whatever alias or precision they were asked for by. */
static bool is_generic(const struct event *event)
{
    u32 type = event->attr.type;
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_HW_CACHE;
}

bool events_count_alike(const struct event *a, const struct event *b)
{
    if (a->core_kind && b->core_kind && !text_equal(a->core_kind, b->core_kind))
        return false;
    return text_equal(a->name, b->name) ||
           (is_generic(a) && events_agree(a, b, ASPECT_SOURCE | ASPECT_LEVELS));
}

u32 event_list_first_alike(const struct event_list *list, u32 event, unsigned aspects)
{
    u32 first = 0;
    while (!events_agree(&list->events.items[first], &list->events.items[event], aspects))
        first++;
    return first;
}

static bool depends_on_cpu_model(const struct event *event)
{
    return event_needs_counter(event) && !is_generic(event);
}

static bool depends_on_cpu(const struct event_list *list)
{
    FOR_EACH (event, &list->events)
        if (depends_on_cpu_model(event))
            return true;
    return false;
}

static bool has_stacks(const struct event *event)
{
    return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Cgroups have other names on each machine, and profilers other defaults for :h and :G. So of these it counts
 * only which events have the same. */
static void write_event_of_setup(const struct event_list *list, u32 index, struct output *text)
{
    const struct event *event = &list->events.items[index];
    const struct perf_event_attr *attr = &event->attr;
    if (is_generic(event) && !event->is_off_cpu)
        output_format(text, "%u/%llu", attr->type, attr->config & PERF_HW_EVENT_MASK);
    else
        output_format(text, "%zu:%s", strlen(event->name), event->name);
    /* A name may be the user's own. The numbers of a tracepoint or a breakpoint differ for one event. */
    if (depends_on_cpu_model(event))
        output_format(text, " config=%llx,%llx,%llx", attr->config, attr->config1, attr->config2);
    output_format(text, " kind=%s group=%u", event->core_kind ?: "", event->group);
    output_format(text, " %s=%llu", attr->freq ? "freq" : "period", attr->sample_period);
    output_format(text, " no-user=%d no-kernel=%d", attr->exclude_user, attr->exclude_kernel);
    output_format(text, " reads=%d stacks=%d", (attr->sample_type & PERF_SAMPLE_READ) != 0,
                  has_stacks(event));
    output_format(text, " cgroup=%u context=%u\n", event_list_first_alike(list, index, ASPECT_CGROUP),
                  event_list_first_alike(list, index, ASPECT_CONTEXT));
}

void event_list_write_setup(const struct event_list *list, const char *cpu_model, struct output *text)
{
    for (u32 i = 0; i < list->events.count; i++)
        write_event_of_setup(list, i, text);
    if (depends_on_cpu(list))
        output_text(text, cpu_model);
}

static void describe_group(const struct event_list *list, u32 group, struct output *text)
{
    bool has_braces = list->groups.items[group].size > 1;
    output_text(text, has_braces ? "{" : "");
    FOR_EACH_MEMBER (event, list, group) {
        output_format(text, "%s%s", event->member ? ", " : "", event->name);
        if (event->attr.freq)
            output_format(text, " at %llu Hz", event->attr.sample_freq);
        else if (event->attr.sample_period)
            output_format(text, " every %llu", event->attr.sample_period);
    }
    output_text(text, has_braces ? "}" : "");
}

char *event_list_describe_setup(const struct event_list *list, const char *cpu_model)
{
    SCOPED(output) text = {0};
    for (u32 group = 0; group < list->groups.count; group++) {
        const struct event *leader = &list->events.items[list->groups.items[group].leader];
        bool is_derived = leader->parts.count || event_is_tool(leader);
        if (is_derived)
            continue;
        output_text(&text, text.size ? ", " : "");
        describe_group(list, group, &text);
    }
    if (has_stacks(&list->events.items[0]))
        output_text(&text, ", with stacks");
    if (depends_on_cpu(list) && *cpu_model)
        output_format(&text, ", on %s", cpu_model);
    return output_take(&text);
}
