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
};

/* Where each CPU lies, by its number. */
struct topology {
    VECTOR_OF(struct cpu_place);
};

/* Of every CPU that is present. What the kernel does not say is 0. */
void topology_init(struct topology *topology);
void topology_deinit(struct topology *topology);

/* Keeps of each package, or of each die where a package has several, the first CPU that the list has. */
void cpu_list_keep_one_per_package(struct id_list *cpus);
