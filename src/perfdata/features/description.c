#include "perfdata/features/description.h"

#include "base/clock.h"
#include "base/containers/string_table.h"
#include "host/cpu_identity.h"
#include "host/cpus.h"
#include "host/permissions.h"
#include "host/pmus.h"
#include "host/system.h"
#include "host/time_namespace.h"
#include "host/tracing/tracefs.h"

#include <sys/utsname.h>

enum { TEXT_ALIGNMENT = 64 };

void description_deinit(struct description *description)
{
    for (size_t i = 0; i < FEATURE_LIMIT; i++)
        output_deinit(&description->bodies[i]);
    memset(description->present, 0, sizeof description->present);
}

struct output *description_body(struct description *description, enum feature feature)
{
    description->present[feature / 64] |= BIT(feature % 64);
    return &description->bodies[feature];
}

struct output *description_own_feature(struct description *description)
{
    struct output *body = description_body(description, FEATURE_COHORT);
    if (!body->size)
        output_format(body, "version%c%d%c", 0, COHORT_FEATURE_VERSION, 0);
    return body;
}

void description_set(struct description *description, const char *key, const char *format, ...)
{
    struct output *body = description_own_feature(description);
    put_text(body, key, 1);
    va_list arguments;
    va_start(arguments, format);
    output_format_list(body, format, arguments);
    va_end(arguments);
    output_char(body, '\0');
}

static void put_sized_text(struct output *body, const char *text)
{
    put_u32(body, (u32)round_up(strlen(text) + 1, TEXT_ALIGNMENT));
    put_text(body, text, TEXT_ALIGNMENT);
}

/* Lists the CPUs that share each socket, die or core. `depth` is how many of those three must agree. */
static void put_siblings(struct output *body, const struct topology *topology, size_t depth)
{
    SCOPED(string_table) places = {0};
    AUTO_VECTOR(struct id_list) siblings = {0};
    for (u32 cpu = 0; cpu < topology->count; cpu++) {
        u32 place = string_table_intern_bytes(&places, &topology->items[cpu], depth * sizeof(u32));
        if (place >= siblings.count)
            vector_extend(&siblings, 1);
        vector_push(&siblings.items[place], cpu);
    }
    put_u32(body, (u32)siblings.count);
    FOR_EACH (cpus, &siblings) {
        AUTO_FREE char *text = cpu_list_format(cpus);
        put_sized_text(body, text);
        id_list_deinit(cpus);
    }
}

static void describe_cpus(struct description *description)
{
    SCOPED(topology) topology;
    topology_init(&topology);
    struct output *body = description_body(description, FEATURE_NRCPUS);
    put_u32(body, (u32)topology.count);
    put_u32(body, (u32)sysconf(_SC_NPROCESSORS_ONLN));

    body = description_body(description, FEATURE_CPU_TOPOLOGY);
    put_siblings(body, &topology, 1);
    put_siblings(body, &topology, 3);
    FOR_EACH (place, &topology) {
        put_u32(body, place->core);
        put_u32(body, place->socket);
    }
    put_siblings(body, &topology, 2);
    FOR_EACH (place, &topology)
        put_u32(body, place->die);

    AUTO_FREE char *model = proc_field("/proc/cpuinfo", "model name");
    if (model)
        put_sized_text(description_body(description, FEATURE_CPUDESC), model);
}

static void describe_cpu_identity(struct description *description)
{
    struct cpu_identity identity = cpu_identity_of_machine();
    AUTO_FREE char *text = cpu_identity_for_header(&identity);
    if (text)
        put_sized_text(description_body(description, FEATURE_CPUID), text);
}

static void describe_core_kinds(struct description *description, const struct pmu_list *pmus)
{
    if (pmus->core_count < 2)
        return;
    struct output *body = description_body(description, FEATURE_HYBRID_TOPOLOGY);
    put_u32(body, (u32)pmus->core_count);
    for (size_t i = 0; i < pmus->core_count; i++) {
        AUTO_FREE char *cpus = cpu_list_format(&pmus->items[i].cpus);
        put_sized_text(body, pmus->items[i].name);
        put_sized_text(body, cpus);
    }
}

static void put_capabilities(struct output *body, const struct pmu *pmu, const struct text_list *names)
{
    put_u32(body, (u32)names->count);
    FOR_EACH (name, names) {
        AUTO_FREE char *value = pmu_read(pmu, "caps", *name, "");
        put_sized_text(body, *name);
        put_sized_text(body, value ? value : "");
    }
}

/* Readers learn the depth of the LBR from these. The PMU named cpu has a feature to itself. */
static void describe_capabilities(struct description *description, const struct pmu_list *pmus)
{
    SCOPED(output) others = {0};
    u32 other_count = 0;
    FOR_EACH (pmu, pmus) {
        SCOPED(text_list) names = {0};
        pmu_list_names(pmu, "caps", &names);
        if (!names.count)
            continue;
        if (text_equal(pmu->name, "cpu")) {
            put_capabilities(description_body(description, FEATURE_CPU_PMU_CAPS), pmu, &names);
        } else {
            put_capabilities(&others, pmu, &names);
            put_sized_text(&others, pmu->name);
            other_count++;
        }
    }
    if (!other_count)
        return;
    struct output *body = description_body(description, FEATURE_PMU_CAPS);
    put_u32(body, other_count);
    output_bytes(body, others.bytes, others.size);
}

static void describe_pmus(struct description *description)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    if (pmus.count)
        put_u32(description_body(description, FEATURE_PMU_MAPPINGS), (u32)pmus.count);
    FOR_EACH (pmu, &pmus) {
        put_u32(&description->bodies[FEATURE_PMU_MAPPINGS], pmu->type);
        put_sized_text(&description->bodies[FEATURE_PMU_MAPPINGS], pmu->name);
    }
    describe_core_kinds(description, &pmus);
    describe_capabilities(description, &pmus);
}

void describe_clock(struct description *description, clockid_t clock)
{
    struct timespec resolution;
    if (clock_getres(clock, &resolution) != 0)
        return;
    put_u64(description_body(description, FEATURE_CLOCKID), timespec_ns(resolution));

    u64 date = clock_ns(CLOCK_REALTIME);
    u64 time = sample_clock_ns(clock);
    struct output *body = description_body(description, FEATURE_CLOCK_DATA);
    put_u32(body, CLOCK_DATA_VERSION);
    put_u32(body, (u32)clock);
    put_u64(body, date);
    put_u64(body, time);
}

void describe_machine(struct description *description, char *const *command_line)
{
    struct utsname here;
    if (uname(&here) == 0) {
        put_sized_text(description_body(description, FEATURE_HOSTNAME), here.nodename);
        put_sized_text(description_body(description, FEATURE_OSRELEASE), here.release);
        put_sized_text(description_body(description, FEATURE_ARCH), here.machine);
    }
    put_sized_text(description_body(description, FEATURE_VERSION), "cohort " COHORT_VERSION);
    put_u64(description_body(description, FEATURE_TOTAL_MEM),
            (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE) / 1024);
    describe_cpus(description);
    describe_cpu_identity(description);
    describe_pmus(description);

    u32 count = 0;
    while (command_line[count])
        count++;
    put_u32(description_body(description, FEATURE_CMDLINE), count);
    for (u32 i = 0; i < count; i++)
        put_sized_text(&description->bodies[FEATURE_CMDLINE], command_line[i]);
}

/* Up to the last byte that is not 0. */
static u32 used_size(const struct event *event)
{
    if (event->config3)
        return ATTR_SIZE_WITH_CONFIG3;
    const u8 *bytes = (const u8 *)&event->attr;
    u32 size = sizeof event->attr;
    while (size && !bytes[size - 1])
        size--;
    return size;
}

u32 schema_attr_size(const struct schema *schema)
{
    static const u32 versions[] = {PERF_ATTR_SIZE_VER0, PERF_ATTR_SIZE_VER1,   PERF_ATTR_SIZE_VER2,
                                   PERF_ATTR_SIZE_VER3, PERF_ATTR_SIZE_VER4,   PERF_ATTR_SIZE_VER5,
                                   ATTR_CONFIG3_OFFSET, ATTR_SIZE_WITH_CONFIG3};
    u32 used = 0;
    FOR_EACH (event, &schema->list.events)
        used = MAX(used, used_size(event));
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (used <= versions[i])
            return versions[i];
    return sizeof(struct perf_event_attr);
}

void put_attr(struct output *output, const struct event *event, u32 size)
{
    struct perf_event_attr attr = event->attr;
    attr.size = size;
    /* perf too stores its own times as the dummy event, and tells them by their names. */
    if (event_is_tool(event)) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_DUMMY;
    }
    u8 bytes[MAX(sizeof attr, ATTR_SIZE_WITH_CONFIG3)] = {0};
    memcpy(bytes, &attr, sizeof attr);
    memcpy(bytes + ATTR_CONFIG3_OFFSET, &event->config3, sizeof event->config3);
    output_bytes(output, bytes, MIN(size, sizeof bytes));
    output_repeat(output, '\0', size - MIN(size, sizeof bytes));
}

static void describe_groups(struct description *description, const struct event_list *list)
{
    u32 count = 0;
    FOR_EACH (group, &list->groups)
        count += group->size > 1;
    if (!count)
        return;
    struct output *body = description_body(description, FEATURE_GROUP_DESC);
    put_u32(body, count);
    FOR_EACH (group, &list->groups) {
        if (group->size < 2)
            continue;
        put_sized_text(body, group->name ? group->name : ANONYMOUS_GROUP);
        put_u32(body, group->leader);
        put_u32(body, group->size);
    }
}

static void describe_coverage(struct description *description, const struct event_list *list, size_t index)
{
    const struct event *event = &list->events.items[index];
    AUTO_FREE char *cpus = event->cpus.count ? cpu_list_format(&event->cpus) : NULL;
    AUTO_FREE char *pass = event->pass ? text_format("%u", event->pass) : NULL;
    const char *const pairs[][2] = {
        {"core-kind", event->core_kind},
        {"cpus", cpus},
        {"cgroup", event->cgroup},
        {"pass", pass},
        {"instance", event->instance},
        {"adds-to-earlier", event->adds_to_earlier ? "1" : NULL},
        {"snapshot", event->is_snapshot ? "1" : NULL},
        {"group-modifiers", event->member ? NULL : event_group_of(list, index)->modifiers},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        AUTO_FREE char *key = text_format("event.%zu.%s", index, pairs[i][0]);
        if (pairs[i][1])
            description_set(description, key, "%s", pairs[i][1]);
    }
}

static struct error *put_file(struct output *body, const char *path)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(file_read(path, &text, &size));
    put_u64(body, size);
    output_bytes(body, text, size);
    return NULL;
}

static void put_sized_file(struct output *body, const char *text)
{
    put_u64(body, strlen(text));
    output_text(body, text);
}

/* Where no tracepoint is the kernel's, `root` is NULL. Then no page of ftrace's follows, but perf still wants
 * a layout for one. */
static struct error *put_header(struct output *body, const char *root, const char *name)
{
    put_text(body, name, 1);
    if (!root) {
        put_sized_file(body, "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                             "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                             "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n");
        return NULL;
    }
    AUTO_FREE char *path = text_format("%s/events/%s", root, name);
    return put_file(body, path);
}

static struct error *put_system(struct output *body, const char *root, const struct event *event)
{
    output_format(body, "%.*s%c", (int)strcspn(event->tracepoint, ":"), event->tracepoint, 0);
    put_u32(body, 1);
    if (event->own_format) {
        put_sized_file(body, event->own_format);
        return NULL;
    }
    AUTO_FREE char *path = tracefs_path(root, event->tracepoint, "format");
    return put_file(body, path);
}

struct tracepoint_list {
    VECTOR_OF(const struct event *);
};

static void add_tracepoint_once(struct tracepoint_list *list, const struct event *event)
{
    FOR_EACH (other, list)
        if (text_equal((*other)->tracepoint, event->tracepoint))
            return;
    vector_push(list, event);
}

/* The header of a trace.dat, as trace-cmd.dat(5) gives it, with each tracepoint as a system of its own. */
static struct error *describe_tracepoints(struct output *body, const struct tracepoint_list *events)
{
    AUTO_FREE char *root = NULL;
    FOR_EACH (event, events)
        if (!root && !(*event)->own_format)
            TRY(tracefs_find(&root));
    put_text(body, TRACING_MAGIC "0.6", 1);
    output_format(body, "%c%c", 0, (int)sizeof(long));
    put_u32(body, (u32)sysconf(_SC_PAGESIZE));
    TRY(put_header(body, root, "header_page"));
    TRY(put_header(body, root, "header_event"));
    put_u32(body, 0); /* ftrace's own events */
    put_u32(body, (u32)events->count);
    FOR_EACH (event, events)
        TRY(put_system(body, root, *event));
    AUTO_FREE char *strings = root ? file_read_value("%s/printk_formats", root) : NULL;
    put_u32(body, 0); /* kallsyms */
    put_u32(body, strings ? (u32)strlen(strings) : 0);
    output_text(body, strings ? strings : "");
    put_u64(body, 0); /* names of tasks */
    return NULL;
}

struct error *describe_events(struct description *description, const struct schema *schema)
{
    const struct event_list *list = &schema->list;
    AUTO_FREE struct tracepoint_list tracepoints = {0};
    struct output *body = description_body(description, FEATURE_EVENT_DESC);
    u32 attr_size = schema_attr_size(schema);
    put_u32(body, (u32)list->events.count);
    put_u32(body, attr_size);
    for (size_t i = 0; i < list->events.count; i++) {
        const struct event *event = &list->events.items[i];
        const struct event_format *format = &schema->formats.items[i];
        put_attr(body, event, attr_size);
        put_u32(body, (u32)format->ids.count);
        put_sized_text(body, event->name);
        output_bytes(body, format->ids.items, format->ids.count * sizeof(u64));
        describe_coverage(description, list, i);
        if (event->tracepoint)
            add_tracepoint_once(&tracepoints, event);
    }
    describe_groups(description, list);
    return tracepoints.count
               ? describe_tracepoints(description_body(description, FEATURE_TRACING_DATA), &tracepoints)
               : NULL;
}
