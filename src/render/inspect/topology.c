#include "render/inspect/topology.h"

#include "base/io/escape.h"
#include "perfdata/features/features.h"

static void write_siblings(struct cursor *lists, const char *label, struct output *output)
{
    for (u32 count = cursor_u32(lists); count; count--) {
        const char *cpus = feature_take_text(lists);
        if (lists->overrun)
            return;
        output_format(output, "# sibling %-7s : ", label);
        output_escaped(output, cpus);
        output_char(output, '\n');
    }
}

static void write_cpus(const struct recording *recording, struct output *output)
{
    struct cursor lists = recording->features[FEATURE_CPU_TOPOLOGY];
    write_siblings(&lists, "sockets", output);
    write_siblings(&lists, "threads", output);
    SCOPED(topology) topology = {0};
    feature_topology(recording, &topology);
    for (size_t cpu = 0; cpu < topology.count; cpu++) {
        struct cpu_place place = topology.items[cpu];
        output_format(output, "# CPU %zu: Core ID %d, Die ID %d, Socket ID %d\n", cpu, (i32)place.core,
                      (i32)place.die, (i32)place.socket);
    }
}

static void write_nodes(struct cursor nodes, struct output *output)
{
    for (u32 count = cursor_u32(&nodes); count; count--) {
        u32 node = cursor_u32(&nodes);
        u64 total = cursor_u64(&nodes);
        u64 unused = cursor_u64(&nodes);
        const char *cpus = feature_take_text(&nodes);
        if (nodes.overrun)
            return;
        output_format(output, "# node%u meminfo  : total = %llu kB, free = %llu kB\n", node, total, unused);
        output_format(output, "# node%u cpu list : ", node);
        output_escaped(output, cpus);
        output_char(output, '\n');
    }
}

void header_write_topology(const struct recording *recording, struct output *output)
{
    write_cpus(recording, output);
    write_nodes(recording->features[FEATURE_NUMA_TOPOLOGY], output);
}
