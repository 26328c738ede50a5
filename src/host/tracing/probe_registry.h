/* The probes that this process has registered in tracefs, where each set of them is a tracepoint. The kernel
 * keeps them until they are removed, so their group is named after their process, and those of a process that
 * has died are removed by the next. Zero is unopened. For the main thread. */
#pragma once

#include "base/text.h"

enum probe_space { PROBES_OF_USER, PROBES_OF_KERNEL };

struct registered_probe {
    enum probe_space space;
    char *name; /* "GROUP/NAME" */
};

struct probe_registry {
    char *root;
    VECTOR(struct registered_probe) registered;
};

/* The error says why this user or this kernel has no such probes. */
MUST_CHECK struct error *probe_registry_open(struct probe_registry *registry, enum probe_space space);

struct probe_place {
    const char *path;      /* of the file that holds user code; or NULL */
    const char *place;     /* an offset in that file, or a function of the kernel */
    const char *arguments; /* as in "size=%si:u64"; the same names and types for all places of a tracepoint */
};

struct probe_tracepoint {
    char *name; /* "GROUP:NAME", for the caller to free */
    u64 id;
};

/* Makes one tracepoint for all the places. The registry must have been opened for their space. */
MUST_CHECK struct error *probe_registry_add(struct probe_registry *registry, const struct probe_place *places,
                                            size_t count, bool at_return,
                                            struct probe_tracepoint *tracepoint);

/* Removes them all. Their events must have been closed. */
void probe_registry_deinit(struct probe_registry *registry);
