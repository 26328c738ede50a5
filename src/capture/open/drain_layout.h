/* Which CPUs' ring buffers each draining thread serves, and where it runs: the values of --threads. Zero has
 * no threads. */
#pragma once

#include "host/cpus.h"

struct drain_group {
    struct id_list cpus;
    struct id_list affinity; /* empty for anywhere */
};

struct drain_layout {
    VECTOR_OF(struct drain_group);
    bool is_by_masks; /* the user has named the CPUs */
};

/* `spec` is cpu, core, package, numa, or masks such as 0,2-4/2-4:1,5-7/5-7. It replaces the layout. */
MUST_CHECK struct error *drain_layout_parse(struct drain_layout *layout, const char *spec);

/* For when the user has not chosen: a thread for every few CPUs of a NUMA node, which runs on those of that
 * node that are `allowed`. There is none if one thread can serve all the `cpus`. */
MUST_CHECK struct error *drain_layout_choose(struct drain_layout *layout, const struct id_list *cpus,
                                             const struct id_list *allowed);

/* The group that serves a CPU; or the count of groups, if none does. */
size_t drain_layout_group_of(const struct drain_layout *layout, u32 cpu);
void drain_layout_deinit(struct drain_layout *layout);
