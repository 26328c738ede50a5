#include "host/cpus.h"

#include "base/containers/map.h"
#include "base/io/output.h"
#include "host/system.h"

static struct error *add_range(struct id_list *cpus, char *range)
{
    char *last_text = range;
    char *first_text = strsep(&last_text, "-");
    u64 first;
    u64 last;
    TRY(text_to_u64(first_text, &first));
    TRY(text_to_u64(last_text ? last_text : first_text, &last));
    if (first > last)
        return error_new(ERROR_BAD_VALUE, "the range %llu-%llu runs backwards", first, last);
    if (last >= CPU_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "CPU %llu is past the limit of %d", last, CPU_LIMIT - 1);
    for (u64 cpu = first; cpu <= last; cpu++)
        vector_push(cpus, (u32)cpu);
    id_list_sort_unique(cpus);
    return NULL;
}

struct error *cpu_list_parse(struct id_list *cpus, const char *text)
{
    SCOPED(text_list) ranges = {0};
    text_list_split(&ranges, text, ",");
    if (!ranges.count)
        return error_new(ERROR_BAD_VALUE, "the list of CPUs is empty");
    FOR_EACH (range, &ranges)
        TRY(error_wrap(add_range(cpus, *range), "'%s' is not a list of CPUs such as 0,2-5", text));
    return NULL;
}

char *cpu_list_format(const struct id_list *cpus)
{
    SCOPED(output) text = {0};
    for (size_t first = 0, last; first < cpus->count; first = last + 1) {
        for (last = first; last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1;)
            last++;
        output_format(&text, "%s%u", first ? "," : "", cpus->items[first]);
        if (last > first)
            output_format(&text, "-%u", cpus->items[last]);
    }
    return output_take(&text);
}

static struct error *read_cpus(struct id_list *cpus, const char *state, long otherwise)
{
    AUTO_FREE char *text = sysfs_read("devices/system/cpu/%s", state);
    if (text)
        return error_wrap(cpu_list_parse(cpus, text), "cannot tell which CPUs are %s", state);
    for (long cpu = 0; cpu < otherwise; cpu++)
        vector_push(cpus, (u32)cpu);
    return NULL;
}

struct error *cpus_online(struct id_list *cpus)
{
    return read_cpus(cpus, "online", sysconf(_SC_NPROCESSORS_ONLN));
}

static u32 read_place(u32 cpu, const char *name)
{
    AUTO_FREE char *text = sysfs_read("devices/system/cpu/cpu%u/topology/%s", cpu, name);
    u64 number;
    return text && succeeded(text_to_u64(text, &number)) ? (u32)number : 0;
}

void topology_init(struct topology *topology)
{
    *topology = (struct topology){0};
    SCOPED(id_list) present = {0};
    if (!succeeded(read_cpus(&present, "present", sysconf(_SC_NPROCESSORS_CONF))) || !present.count)
        return;
    for (u32 cpu = 0; cpu <= *vector_last(&present); cpu++)
        vector_push(topology, (struct cpu_place){.socket = read_place(cpu, "physical_package_id"),
                                                 .die = read_place(cpu, "die_id"),
                                                 .core = read_place(cpu, "core_id")});
}

void topology_deinit(struct topology *topology)
{
    vector_deinit(topology);
}

/* A kernel without NUMA lists no nodes, and a node with only memory lists no CPUs. */
struct error *topology_find_nodes(struct topology *topology)
{
    AUTO_FREE char *online = sysfs_read("devices/system/node/online");
    SCOPED(id_list) nodes = {0};
    if (online)
        TRY(error_wrap(cpu_list_parse(&nodes, online), "cannot tell which NUMA nodes are online"));
    FOR_EACH (node, &nodes) {
        AUTO_FREE char *text = sysfs_read("devices/system/node/node%u/cpulist", *node);
        SCOPED(id_list) cpus = {0};
        if (text && *text)
            TRY(error_wrap(cpu_list_parse(&cpus, text), "cannot tell the CPUs of NUMA node %u", *node));
        FOR_EACH (cpu, &cpus)
            if (*cpu < topology->count)
                topology->items[*cpu].domain = *node;
    }
    return NULL;
}

void topology_find_clusters(struct topology *topology)
{
    for (u32 cpu = 0; cpu < topology->count; cpu++)
        topology->items[cpu].domain = read_place(cpu, "cluster_id");
}

/* The number that the file starts with, or NO_ID. */
static u32 read_of_cache(u32 cpu, u32 index, const char *name)
{
    AUTO_FREE char *text = sysfs_read("devices/system/cpu/cpu%u/cache/index%u/%s", cpu, index, name);
    return text ? (u32)strtoul(text, NULL, 10) : NO_ID;
}

static u32 last_cache_level(const struct topology *topology)
{
    u32 last = 0;
    for (u32 cpu = 0; cpu < topology->count; cpu++)
        for (u32 index = 0, level; (level = read_of_cache(cpu, index, "level")) != NO_ID; index++)
            last = MAX(last, level);
    return last;
}

/* Where the kernel gives a cache no id, its first CPU stands for it. NO_ID if the CPU has no such cache. */
static u32 cache_of(u32 cpu, u32 wanted)
{
    for (u32 index = 0, level; (level = read_of_cache(cpu, index, "level")) != NO_ID; index++) {
        if (level != wanted)
            continue;
        u32 id = read_of_cache(cpu, index, "id");
        return id != NO_ID ? id : read_of_cache(cpu, index, "shared_cpu_list");
    }
    return NO_ID;
}

struct error *topology_find_caches(struct topology *topology, u32 level)
{
    u32 last = last_cache_level(topology);
    if (!last)
        return error_new(ERROR_SYSTEM, "the kernel does not describe this machine's caches");
    if (level > last)
        return error_new(ERROR_BAD_VALUE, "this machine's last cache is L%u", last);
    topology->cache_level = level ? level : last;
    for (u32 cpu = 0; cpu < topology->count; cpu++)
        topology->items[cpu].domain = cache_of(cpu, topology->cache_level);
    return NULL;
}

void cpu_list_keep_one_per_package(struct id_list *cpus)
{
    SCOPED(id_map) seen = {0};
    size_t kept = 0;
    FOR_EACH (cpu, cpus)
        if (id_map_intern(&seen, read_place(*cpu, "physical_package_id"), read_place(*cpu, "die_id"), *cpu) ==
            *cpu)
            cpus->items[kept++] = *cpu;
    cpus->count = kept;
}
