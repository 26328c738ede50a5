/* Chooses the instructions to probe, for the functions that a user has named. Not for use by two threads. */
#pragma once

#include "capture/probes/files.h"
#include "replay/calls/matcher.h"

enum probe_means {
    MEANS_BEST,          /* uprobes, with the kernel's return probes for the functions that cannot tell */
    MEANS_UPROBES,       /* on the entries and the return instructions */
    MEANS_RETURN_PROBES, /* uprobes, with the kernel's return probes for every function */
    MEANS_BREAKPOINTS,   /* the CPU's own, of which it has few */
};

struct placed_site {
    struct call_site site;
    u64 offset; /* in the file */
};

/* The probes of one file. They never change or move once they are made. */
struct probed_file {
    struct probe_file *file;
    VECTOR(struct function_shape) shapes;
    VECTOR(struct placed_site) sites;
};

struct site_settings {
    enum probe_means means;
    size_t free_breakpoints;
};

/* Adds the functions to the setup. */
MUST_CHECK struct error *probed_file_create(struct probe_file *file, const struct found_functions *functions,
                                            struct site_settings settings, struct call_setup *setup,
                                            struct probed_file **probed);
void probed_file_destroy(struct probed_file *probed);
DEFINE_AUTO(probed_file)
