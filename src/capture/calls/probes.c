#include "capture/calls/probes.h"

#include "capture/plan/capabilities.h"
#include "capture/probes/uprobes.h"
#include "events/syntax/parser.h"
#include "host/pmus.h"

#include <linux/hw_breakpoint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { NO_SUCH_REGISTER = 63 };

/* How the stack pointer, the return address and Go's goroutine are fetched: by a uprobe's arguments, and as
 * perf's registers. Go's breakpoints take all the general registers, and on x86 the flags. */
#ifdef __aarch64__
#define FETCH_RETURN_ADDRESS "%x30"
#define FETCH_GOROUTINE "%x28"
#define REGISTERS (BIT(LINK_REGISTER) | BIT(STACK_POINTER))
#define REGISTERS_OF_GO ((BIT(33) - 1) & ~BIT(27)) /* preemption does not keep x27 */
enum { GOROUTINE = 28, LINK_REGISTER = 30, STACK_POINTER = 31, FLAGS = NO_SUCH_REGISTER };
enum { STACK_BYTES = 0, BREAKPOINT_LENGTH = HW_BREAKPOINT_LEN_4 };
#else
#define FETCH_RETURN_ADDRESS "$stack0"
#define FETCH_GOROUTINE "%r14"
#define REGISTERS BIT(STACK_POINTER)
#define REGISTERS_OF_GO 0xff03ffULL /* not the segments */
enum { STACK_POINTER = 7, FLAGS = 9, GOROUTINE = 22, LINK_REGISTER = NO_SUCH_REGISTER };
enum { STACK_BYTES = sizeof(u64), BREAKPOINT_LENGTH = sizeof(long) };
#endif

/* What an event of a set is there for. */
struct role {
    enum { ROLE_COUNTER, ROLE_UPROBES, ROLE_RETURN_PROBES, ROLE_BREAKPOINT, ROLE_SWITCH } kind;
    u32 number; /* the quantity of a counter, or the site of a breakpoint */
    u32 set;
    struct sample_layout layout;
};

struct role_list {
    VECTOR_OF(struct role);
};

struct probe_set {
    struct sampler *sampler; /* NULL once it is closed */
    size_t first_role;
};

struct call_probes {
    struct call_probe_settings settings;
    VECTOR(struct probe_set) sets;
    struct id_list open_sets;
    VECTOR(const struct call_site *) sites;
    struct role_list roles;
    struct id_map role_of_id;
    struct sampler_health health;
    struct sample decoded;
};

struct call_probes *call_probes_create(const struct call_probe_settings *settings)
{
    struct call_probes *probes = NEW(struct call_probes);
    probes->settings = *settings;
    return probes;
}

void call_probes_destroy(struct call_probes *probes)
{
    FOR_EACH (set, &probes->sets)
        sampler_cleanup(&set->sampler);
    vector_deinit(&probes->sets);
    id_list_deinit(&probes->open_sets);
    vector_deinit(&probes->sites);
    vector_deinit(&probes->roles);
    id_map_deinit(&probes->role_of_id);
    free(probes);
}

/* The members of a set */

struct members {
    struct group_request requests;
    struct role_list roles;
};

static void members_deinit(struct members *members)
{
    group_request_deinit(&members->requests);
    vector_deinit(&members->roles);
}

static void add_probe(struct members *members, const char *name, struct perf_event_attr attr,
                      struct role role)
{
    attr.sample_period = 1;
    struct event event = {.name = text_copy(name), .attr = attr, .scale = 1};
    vector_push(&members->requests,
                (struct event_request){.event = event, .has_privilege = true, .also_samples = true});
    vector_push(&members->roles, role);
}

static struct perf_event_attr breakpoint_at(u64 address)
{
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = address,
                                    .bp_len = BREAKPOINT_LENGTH,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

/* After an exec the address would be that of other code. */
static void add_breakpoints(struct call_probes *probes, struct members *members,
                            const struct armed_sites *sites)
{
    struct perf_event_attr until_exec = placeholder_attr();
    until_exec.remove_on_exec = 1;
    bool can_end_at_exec = kernel_accepts(until_exec);
    FOR_EACH (armed, sites) {
        struct perf_event_attr attr = breakpoint_at(armed->address);
        attr.remove_on_exec = can_end_at_exec;
        attr.sample_type = PERF_SAMPLE_REGS_USER | (STACK_BYTES ? PERF_SAMPLE_STACK_USER : 0);
        attr.sample_regs_user = armed->site->is_of_go ? REGISTERS_OF_GO : REGISTERS;
        attr.sample_stack_user = STACK_BYTES;
        add_probe(members, "a breakpoint", attr,
                  (struct role){ROLE_BREAKPOINT, .number = (u32)probes->sites.count});
        vector_push(&probes->sites, armed->site);
    }
}

/* All sites are one tracepoint, since closing each takes the kernel tens of milliseconds. */
static struct error *add_uprobes(struct call_probes *probes, struct members *members,
                                 const struct armed_sites *sites, bool at_return)
{
    bool has_go = false;
    FOR_EACH (armed, sites)
        has_go |= armed->site->is_of_go;
    SCOPED(uprobe_list) uprobes = {0};
    FOR_EACH (armed, sites) {
        if (at_return != (armed->site->returned != NULL))
            continue;
        char *arguments = text_format("site=\\%zu sp=%%sp%s%s", probes->sites.count,
                                      at_return ? "" : " ra=" FETCH_RETURN_ADDRESS,
                                      has_go && !at_return ? " g=" FETCH_GOROUTINE : "");
        vector_push(&uprobes,
                    (struct uprobe){.path = armed->path, .offset = armed->offset, .arguments = arguments});
        vector_push(&probes->sites, armed->site);
    }
    if (!uprobes.count)
        return NULL;
    struct probe_tracepoint tracepoint;
    TRY(uprobes_register(&uprobes, at_return, probes->settings.registry, &tracepoint));
    free(tracepoint.name);
    add_probe(members, "uprobe:calls",
              (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = tracepoint.id},
              (struct role){.kind = at_return ? ROLE_RETURN_PROBES : ROLE_UPROBES});
    return NULL;
}

static struct error *list_members(struct call_probes *probes, struct members *members,
                                  const struct armed_sites *sites)
{
    const struct call_probe_settings *settings = &probes->settings;
    FOR_EACH (counter, settings->counters) {
        u32 quantity = settings->first_counter + (u32)members->roles.count;
        vector_push(&members->requests, event_request_copy(counter))->only_counts = true;
        vector_push(&members->roles, (struct role){ROLE_COUNTER, .number = quantity});
    }
    if (settings->means == MEANS_BREAKPOINTS) {
        add_breakpoints(probes, members, sites);
    } else {
        TRY(add_uprobes(probes, members, sites, false));
        TRY(add_uprobes(probes, members, sites, true));
    }
    if (settings->reads_at_switches)
        add_probe(
            members, "context-switches",
            (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
            (struct role){.kind = ROLE_SWITCH});
    return NULL;
}

/* `kind` is NULL where all cores are alike to the counters. */
static void add_group(struct request_list *groups, struct role_list *roles, const struct members *members,
                      const struct pmu *kind, bool reads_counters)
{
    struct group_request *group = vector_extend(groups, 1);
    for (size_t i = 0; i < members->requests.count; i++) {
        const struct event_request *member = &members->requests.items[i];
        if (kind && member->event.core_kind && !text_equal(member->event.core_kind, kind->name))
            continue;
        struct event_request *copy = vector_push(group, event_request_copy(member));
        copy->reads_group = reads_counters;
        copy->is_weak = false;
        if (kind) {
            text_replace(&copy->event.core_kind, kind->name);
            vector_assign(&copy->event.cpus, &kind->cpus);
        }
        vector_push(roles, members->roles.items[i]);
    }
    /* Off the counters, the probes would be off too. */
    group->items[0].event.attr.pinned = group_request_needs_counters(group);
}

static void make_groups(const struct call_probes *probes, const struct members *members,
                        struct request_list *groups, struct role_list *roles)
{
    const struct group_request *counters = probes->settings.counters;
    bool is_hybrid = false;
    FOR_EACH (counter, counters)
        is_hybrid |= counter->event.core_kind != NULL;
    if (!is_hybrid) {
        add_group(groups, roles, members, NULL, counters->count > 0);
        return;
    }
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    FOR_EACH (pmu, &pmus)
        if (pmu->is_core)
            add_group(groups, roles, members, pmu, true);
}

/* Opening and closing */

struct error *call_probes_close(struct call_probes *probes, u32 number)
{
    for (size_t i = probes->open_sets.count; i--;)
        if (probes->open_sets.items[i] == number)
            vector_splice(&probes->open_sets, i, 1, 0);
    AUTO(sampler) sampler = TAKE(probes->sets.items[number].sampler);
    if (!sampler)
        return NULL;
    TRY(descriptors_switch(sampler_descriptors(sampler), SWITCH_OFF));
    return sampler_read_health(sampler, &probes->health);
}

struct error *call_probes_close_all(struct call_probes *probes)
{
    while (probes->open_sets.count)
        TRY(call_probes_close(probes, *vector_last(&probes->open_sets)));
    return NULL;
}

static struct error *close_ended_sets(struct call_probes *probes)
{
    for (size_t i = probes->open_sets.count; i--;)
        if (sampler_has_ended(probes->sets.items[probes->open_sets.items[i]].sampler))
            TRY(call_probes_close(probes, probes->open_sets.items[i]));
    return NULL;
}

struct error *call_probes_arm(struct call_probes *probes, const struct armed_sites *sites,
                              struct target *target, struct notes *notes, u32 *number)
{
    TRY(close_ended_sets(probes));
    SCOPED(members) members = {0};
    TRY(list_members(probes, &members, sites));
    SCOPED(request_list) groups = {0};
    AUTO_FREE struct role_list roles = {0};
    make_groups(probes, &members, &groups, &roles);
    AUTO(sampler) sampler = NULL;
    TRY(sampler_extend(probes->settings.host, &groups, target, notes, &sampler));
    const struct schema *schema = sampler_schema(sampler);
    if (schema_event_count(schema) != roles.count)
        return error_new(ERROR_GROUP_DOES_NOT_FIT, "these events cannot be in one group with the probes");

    *number = (u32)probes->sets.count;
    struct probe_set set = {.first_role = probes->roles.count};
    for (size_t i = 0; i < roles.count; i++) {
        FOR_EACH (id, &schema->formats.items[i].ids)
            id_map_set(&probes->role_of_id, 0, *id, (u32)probes->roles.count);
        struct role *role = vector_push(&probes->roles, roles.items[i]);
        role->set = *number;
        role->layout = schema->formats.items[i].layout;
    }
    TRY(descriptors_switch(sampler_descriptors(sampler), SWITCH_ON_AT_START));
    set.sampler = TAKE(sampler);
    vector_push(&probes->sets, set);
    vector_push(&probes->open_sets, *number);
    return NULL;
}

const struct event *call_probes_counter(const struct call_probes *probes, u32 set_number, u32 quantity)
{
    const struct probe_set *set = &probes->sets.items[set_number];
    const struct role *role = &probes->roles.items[set->first_role];
    FOR_EACH (event, &sampler_schema(set->sampler)->list.events) {
        if (role->kind == ROLE_COUNTER && role->number == quantity)
            return event;
        role++;
    }
    return NULL;
}

struct sampler_health call_probes_health(const struct call_probes *probes)
{
    return probes->health;
}

size_t count_free_breakpoints(const struct request_list *events)
{
    enum { MOST_BREAKPOINTS = 16, ANY_USER_ADDRESS = 0x10000 };
    SCOPED(group_request) all = {0};
    FOR_EACH_REQUEST (request, events)
        vector_push(&all, event_request_copy(request));
    if (!kernel_accepts(breakpoint_at(ANY_USER_ADDRESS)))
        return 0;
    for (size_t count = 0; count < MOST_BREAKPOINTS; count++) {
        vector_push(&all, (struct event_request){.event.attr = breakpoint_at(ANY_USER_ADDRESS)});
        if (!breakpoints_fit(&all))
            return count;
    }
    return MOST_BREAKPOINTS;
}

/* Samples */

static const struct role *role_of(const struct call_probes *probes, u64 id)
{
    u32 place = id_map_find(&probes->role_of_id, 0, id);
    return place == NO_ID ? NULL : &probes->roles.items[place];
}

/* The arguments follow the common fields and the probe's address, and for a return probe another. */
static u32 decode_arguments(const struct sample *sample, bool at_return, struct probe_hit *hit)
{
    struct cursor raw = cursor_over(sample->tail.raw.bytes, sample->tail.raw.size, 0);
    cursor_take_array(&raw, at_return ? 3 : 2, sizeof(u64));
    u64 site = cursor_u64(&raw);
    hit->stack_pointer = cursor_u64(&raw);
    hit->return_address = cursor_u64(&raw);
    hit->goroutine = cursor_u64(&raw);
    return (u32)site;
}

/* 0 if the sample lacks it. */
static u64 register_value(const struct registers *registers, unsigned number)
{
    size_t place = (size_t)__builtin_popcountll(registers->mask & (BIT(number) - 1));
    bool is_there = (registers->mask & BIT(number)) && place < registers->values.count;
    return is_there ? words_at(registers->values, place) : 0;
}

/* An entry with unchanged registers may also be a new call after a panic. That is likely enough in a function
 * that calls others, as those with a stack check do, for an extra call to be the smaller error. */
static bool shows_repeats_by_registers(const struct call_site *site)
{
    return site->is_of_go && !(site->entered && site->entered->borders.stack_check.size);
}

static void decode_registers(const struct sample *sample, const struct call_site *site, struct probe_hit *hit)
{
    enum { CARRY_OR_ZERO = 0x41 };
    const struct registers *registers = &sample->tail.user_registers;
    struct span stack = sample->tail.user_stack;
    hit->stack_pointer = register_value(registers, STACK_POINTER);
    hit->goroutine = register_value(registers, GOROUTINE);
    if (!STACK_BYTES)
        hit->return_address = register_value(registers, LINK_REGISTER);
    else
        hit->return_address = stack.size >= sizeof(u64) ? load_u64(stack.bytes) : 0;
    if (site->is_stack_check)
        hit->grows_stack = register_value(registers, FLAGS) & CARRY_OR_ZERO;
    else if (shows_repeats_by_registers(site))
        hit->registers = XXH3_64bits(registers->values.bytes, registers->values.count * sizeof(u64));
}

static void decode_counters(const struct call_probes *probes, const struct read_values *values,
                            struct group_reading *reading)
{
    reading->count = 0;
    for (size_t i = 0; i < values->count; i++) {
        struct read_value value = read_values_at(values, i);
        const struct role *role = role_of(probes, value.id);
        if (role && role->kind == ROLE_COUNTER && reading->count < CALL_EVENT_LIMIT)
            reading->counters[reading->count++] = (struct counter_reading){role->number, value.value};
    }
}

bool call_probes_decode(struct call_probes *probes, const struct record *record, struct probe_hit *hit)
{
    const struct role *role = role_of(probes, record_field(record, RECORD_HEADER_SIZE, 0));
    struct sample *sample = &probes->decoded;
    if (!role || !succeeded(sample_decode(&role->layout, record, sample)))
        return false;
    hit->time = sample->time;
    hit->pid = sample->pid;
    hit->tid = sample->tid;
    hit->address = sample->ip;
    hit->grows_stack = false;
    hit->registers = 0;
    hit->reading.group = role->set;
    hit->reading.cpu = sample->cpu;
    decode_counters(probes, &sample->tail.values, &hit->reading);
    u32 site = NO_ID;
    if (role->kind == ROLE_BREAKPOINT) {
        site = role->number;
        decode_registers(sample, probes->sites.items[site], hit);
    } else if (role->kind != ROLE_SWITCH) {
        site = decode_arguments(sample, role->kind == ROLE_RETURN_PROBES, hit);
    }
    hit->site = site < probes->sites.count ? probes->sites.items[site] : NULL;
    return true;
}
