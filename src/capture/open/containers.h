/* Records for the namespaces and cgroups that are there now, as the kernel would have written them. */
#pragma once

#include "base/io/output.h"
#include "perfdata/sample.h"

/* Nothing for a thread that has ended. */
void synthesize_namespaces(struct output *records, const struct sample_layout *layout, u32 pid, u32 tid);

/* Those that a child of ours began with, whatever has become of it since. */
void synthesize_namespaces_of_child(struct output *records, const struct sample_layout *layout, u32 pid);

/* Each cgroup of the hierarchy that perf events follow. */
void synthesize_cgroups(struct output *records, const struct sample_layout *layout);
