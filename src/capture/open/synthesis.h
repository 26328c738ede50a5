/* Records for what was there before the events were opened, as the kernel would have written them. They have
 * no time, and so come before all others. */
#pragma once

#include "base/io/output.h"
#include "capture/plan/sampling.h"
#include "perfdata/schema.h"
#include "tasks/tasks.h"

/* The kernel's own code, its modules and its BPF programs; and the target's names and mappings. */
void synthesize_start(struct output *records, const struct schema *schema, const struct target *target);

/* The same without what the request leaves out. */
void synthesize_start_for(struct output *records, const struct schema *schema, const struct target *target,
                          const struct sampling_request *sampling);

/* The cgroups and the tasks' namespaces as they are now, if the events ask for those. */
void synthesize_containers(struct output *records, const struct schema *schema, const struct tasks *tasks);

/* All that is known of the tasks by now, for a file that takes over from another. */
void synthesize_tasks(struct output *records, const struct sample_layout *layout, const struct tasks *tasks);

/* A switch off the CPU at that time, for each of the threads that is not running. */
void synthesize_waits(struct output *records, const struct schema *schema, const struct thread_list *threads,
                      u64 time);
