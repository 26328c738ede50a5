/* This machine's CPUs, and lists of CPUs as the kernel and perf spell them: "0,2-5". */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

enum { CPU_LIMIT = 1 << 15 };

/* Adds to the list, which ends up sorted and with each CPU once. */
MUST_CHECK struct error *cpu_list_parse(struct id_list *cpus, const char *text);
ALLOCATES char *cpu_list_format(const struct id_list *cpus);

MUST_CHECK struct error *cpus_online(struct id_list *cpus);

struct cpu_place {
    u32 socket;
    u32 die;
    u32 core;
    u32 domain; /* its NUMA node, cluster or cache, once one of the topology_find functions has said */
};

/* Where each CPU lies, by its number. */
struct topology {
    VECTOR_OF(struct cpu_place);
    u32 cache_level; /* of the domains, where they are caches */
};

/* Of every CPU that is present. What the kernel does not say is 0. */
void topology_init(struct topology *topology);
void topology_deinit(struct topology *topology);

/* Each sets the domain of every CPU. A level of 0 is the last. */
MUST_CHECK struct error *topology_find_nodes(struct topology *topology);
void topology_find_clusters(struct topology *topology);
MUST_CHECK struct error *topology_find_caches(struct topology *topology, u32 level);

/* Keeps of each package, or of each die where a package has several, the first CPU that the list has. */
void cpu_list_keep_one_per_package(struct id_list *cpus);
