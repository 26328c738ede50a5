/* The numbers of the perf.data format that linux/perf_event.h lacks: those of perf's own making, those of
 * simpleperf, and those of kernels newer than the headers that we may be built with. */
#pragma once

#include "base/integers.h"

#include <linux/perf_event.h>

#define FILE_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

enum { FEATURE_LIMIT = 256, PIPE_HEADER_SIZE = 16 };

struct file_section {
    u64 offset;
    u64 size;
};

/* After the data comes a file_section for each feature bit that is set. */
struct file_header {
    u64 magic;
    u64 size;
    u64 attr_size; /* of one entry in `attrs`: a perf_event_attr, then the file_section of its ids */
    struct file_section attrs;
    struct file_section data;
    struct file_section event_types;
    u64 features[FEATURE_LIMIT / 64];
};

enum record_type {
    RECORD_CALLCHAIN_DEFERRED = 22,

    RECORD_FIRST_OF_TOOLS = 64, /* from here on, records come from the recorder and carry no sample id */
    RECORD_HEADER_ATTR = 64,
    RECORD_HEADER_EVENT_TYPE,
    RECORD_HEADER_TRACING_DATA,
    RECORD_HEADER_BUILD_ID,
    RECORD_FINISHED_ROUND,
    RECORD_ID_INDEX,
    RECORD_AUXTRACE_INFO,
    RECORD_AUXTRACE,
    RECORD_AUXTRACE_ERROR,
    RECORD_THREAD_MAP,
    RECORD_CPU_MAP,
    RECORD_STAT_CONFIG,
    RECORD_STAT,
    RECORD_STAT_ROUND,
    RECORD_EVENT_UPDATE,
    RECORD_TIME_CONV,
    RECORD_HEADER_FEATURE,
    RECORD_COMPRESSED,
    RECORD_FINISHED_INIT,
    RECORD_COMPRESSED2,
    RECORD_BPF_METADATA,
    RECORD_SCHEDSTAT_CPU,
    RECORD_SCHEDSTAT_DOMAIN,

    RECORD_FIRST_OF_SIMPLEPERF = 32768, /* above this, `misc` is the upper half of the size */
    RECORD_SIMPLEPERF_KERNEL_SYMBOLS,
    RECORD_SIMPLEPERF_BINARY,
    RECORD_SIMPLEPERF_SYMBOL,
    RECORD_SIMPLEPERF_SPLIT,
    RECORD_SIMPLEPERF_SPLIT_END,
    RECORD_SIMPLEPERF_EVENT_ID,
    RECORD_SIMPLEPERF_CALLCHAIN,
    RECORD_SIMPLEPERF_UNWINDING_RESULT,
    RECORD_SIMPLEPERF_TRACING_DATA,
    RECORD_SIMPLEPERF_DEBUG,
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_OSRELEASE,
    FEATURE_VERSION,
    FEATURE_ARCH,
    FEATURE_NRCPUS,
    FEATURE_CPUDESC,
    FEATURE_CPUID,
    FEATURE_TOTAL_MEM,
    FEATURE_CMDLINE,
    FEATURE_EVENT_DESC,
    FEATURE_CPU_TOPOLOGY,
    FEATURE_NUMA_TOPOLOGY,
    FEATURE_BRANCH_STACK,
    FEATURE_PMU_MAPPINGS,
    FEATURE_GROUP_DESC,
    FEATURE_AUXTRACE,
    FEATURE_STAT,
    FEATURE_CACHE,
    FEATURE_SAMPLE_TIME,
    FEATURE_MEM_TOPOLOGY,
    FEATURE_CLOCKID,
    FEATURE_DIR_FORMAT,
    FEATURE_BPF_PROG_INFO,
    FEATURE_BPF_BTF,
    FEATURE_COMPRESSED,
    FEATURE_CPU_PMU_CAPS,
    FEATURE_CLOCK_DATA,
    FEATURE_HYBRID_TOPOLOGY,
    FEATURE_PMU_CAPS,

    FEATURE_SIMPLEPERF_FILE = 128,
    FEATURE_SIMPLEPERF_META_INFO,
    FEATURE_SIMPLEPERF_DEBUG_UNWIND,
    FEATURE_SIMPLEPERF_DEBUG_UNWIND_FILE,
    FEATURE_SIMPLEPERF_FILE2,

    FEATURE_COHORT = 200, /* pairs of key and value, each ending in a NUL */
    FEATURE_COHORT_FILES,
};

enum { CLOCK_DATA_VERSION = 1, COHORT_FEATURE_VERSION = 1 };

/* Between its attrs and its records, where no other tool looks, a file of cohort's has a first copy of its
 * features, for the case that the recorder never gets to finish: this number, the feature bits, and the
 * sections. */
#define PROLOGUE_MAGIC 0x313054524f484f43ULL /* "COHORT01" */

/* The pid and tid of a READ record in which cohort gives an event's totals for the whole recording. */
#define TASK_OF_TOTALS UINT64_MAX

/* perf gives its summaries of time off the CPU false times from here up. */
#define FIRST_FALSE_TIME 0xffffffff00000000ULL

/* In the protection of a mapping of simpleperf's: JIT code, whose symbols are at the addresses themselves. */
#define SIMPLEPERF_PROTECTION_JIT 0x4000

#define TRACING_MAGIC "\x17\x08\x44tracing"

/* The kinds of RECORD_EVENT_UPDATE. */
enum { EVENT_UPDATE_UNIT, EVENT_UPDATE_SCALE, EVENT_UPDATE_NAME, EVENT_UPDATE_CPUS };

/* In an entry of the build-id table: a size follows the id. */
#define BUILD_ID_MISC_HAS_SIZE (1 << 15)

/* In a call chain: the user part comes in a later RECORD_CALLCHAIN_DEFERRED, whose cookie is next. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

/* GROUP_DESC's name for a group that has none. */
#define ANONYMOUS_GROUP "{anon_group}"

/* The kernel's own mapping is named this, followed by the symbol whose address is its offset. */
#define KERNEL_MAPPING_NAME "[kernel.kallsyms]"
