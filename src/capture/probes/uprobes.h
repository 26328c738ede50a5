/* Probes in the files of user space, which become one tracepoint. For the main thread. */
#pragma once

#include "host/tracing/probe_registry.h"

/* The kernel compares each with all the others of its tracepoint. */
enum { UPROBE_LIMIT = 4096 };

struct uprobe {
    const char *path; /* borrowed */
    u64 offset;
    u64 semaphore_offset; /* or 0 */
    char *arguments;      /* or NULL */
    u32 jump_condition;   /* or 0; see jumps.h */
};

struct uprobe_list {
    VECTOR_OF(struct uprobe);
};

void uprobe_list_deinit(struct uprobe_list *probes);

/* The list has at least one. With `at_return` they are the kernel's return probes. */
MUST_CHECK struct error *uprobes_register(const struct uprobe_list *probes, bool at_return,
                                          struct probe_registry *registry,
                                          struct probe_tracepoint *tracepoint);
