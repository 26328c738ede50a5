/* Where the binaries of one recording or live session are looked for, and what may be trusted there. Their
 * set owns it, and they share it: any thread may use it. It borrows from the recording. */
#pragma once

#include "base/containers/map.h"
#include "perfdata/recorded_binaries.h"
#include "symbols/find/download.h"

#include <stdatomic.h>

/* What the user said about finding symbols. Paths are NULL unless given. */
struct symbol_settings {
    const char *symfs;
    const char *kallsyms;
    const char *vmlinux;
    struct kallsyms_pool *kallsyms_pool; /* to share with other recordings; or NULL */
    download_reporter *on_download;      /* NULL to ask no server */
    bool ignores_vmlinux;
    bool keeps_kernel_mangled;
    bool reads_only_build_ids; /* so that files need no private copies */
    bool for_runtimes;         /* the run has --runtimes; a recording says so itself */
};

enum provenance { FROM_THIS_MACHINE, FROM_ELSEWHERE, FROM_UNKNOWN };

struct symbol_search {
    struct symbol_settings settings;
    bool is_live;
    enum provenance provenance;
    struct timespec recorded_at; /* when the recording ended; 0 if that is not known */
    bool has_monotonic_times;    /* so that the times in a jitdump can be held against those of samples */
    struct enclosures enclosures;
    const struct embedded *embedded;  /* never NULL */
    struct id_map runtime_of_pid;     /* changes under the lock of the set */
    MAP(struct binary *) dump_of_pid; /* the jitdump that it mapped last; changes under that lock too */
    struct downloader downloader;
    struct kallsyms_pool *kallsyms_pool;
    atomic_size_t copied_bytes; /* in private copies of files */
};

/* `recorded` is NULL for a live session. */
void symbol_search_init(struct symbol_search *search, const struct symbol_settings *settings,
                        const struct recorded_binaries *recorded);
void symbol_search_deinit(struct symbol_search *search);
