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
        vector_push(topology, (struct cpu_place){read_place(cpu, "physical_package_id"),
                                                 read_place(cpu, "die_id"), read_place(cpu, "core_id")});
}

void topology_deinit(struct topology *topology)
{
    vector_deinit(topology);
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
