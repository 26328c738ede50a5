/* The code of every error and note. Scripts and tests rely on the codes, so one is never renamed, removed or
 * given another meaning; the sentences beside them are free to improve. docs/diagnostics.md explains each. */
#pragma once

/* clang-format off */
#define EACH_ERROR_CODE(X) \
    /* The command line */ \
    X(ERROR_UNKNOWN_COMMAND, "unknown-command") \
    X(ERROR_UNKNOWN_OPTION, "unknown-option") \
    X(ERROR_MISSING_VALUE, "missing-value") \
    X(ERROR_BAD_VALUE, "bad-value") \
    X(ERROR_WRONG_OPERANDS, "wrong-operands") \
    X(ERROR_CONFLICTING_OPTIONS, "conflicting-options") \
    X(ERROR_NEEDS_OPTION, "needs-option") \
    X(ERROR_NO_EFFECT, "no-effect") \
    X(ERROR_PAST_LIMIT, "past-limit") \
    X(ERROR_EVENT_SYNTAX, "event-syntax") \
    X(ERROR_UNKNOWN_EVENT, "unknown-event") \
    X(ERROR_UNKNOWN_TERM, "unknown-term") \
    X(ERROR_UNKNOWN_METRIC, "unknown-metric") \
    X(ERROR_BAD_FORMULA, "bad-formula") \
    X(ERROR_NO_TOPDOWN, "no-topdown") \
    X(ERROR_UNKNOWN_SORT_KEY, "unknown-sort-key") \
    X(ERROR_UNKNOWN_FIELD, "unknown-field") \
    X(ERROR_UNKNOWN_FUNCTION, "unknown-function") \
    X(ERROR_AMBIGUOUS_FUNCTION, "ambiguous-function") \
    X(ERROR_INLINED_FUNCTION, "inlined-function") \
    X(ERROR_UNKNOWN_BINARY, "unknown-binary") \
    X(ERROR_UNKNOWN_LINE, "unknown-line") \
    X(ERROR_UNKNOWN_SYSCALL, "unknown-syscall") \
    /* Measuring */ \
    X(ERROR_NO_TARGET, "no-target") \
    X(ERROR_NO_SUCH_TASK, "no-such-task") \
    X(ERROR_TARGET_ENDED, "target-ended") \
    X(ERROR_CPU_OFFLINE, "cpu-offline") \
    X(ERROR_BAD_CGROUP, "bad-cgroup") \
    X(ERROR_NOT_PERMITTED, "not-permitted") \
    X(ERROR_UNSUPPORTED_EVENT, "unsupported-event") \
    X(ERROR_EVENT_REFUSED, "event-refused") \
    X(ERROR_GROUP_DOES_NOT_FIT, "group-does-not-fit") \
    X(ERROR_BAD_FILTER, "bad-filter") \
    X(ERROR_NO_TRACEFS, "no-tracefs") \
    X(ERROR_CANNOT_PROBE, "cannot-probe") \
    X(ERROR_BREAKPOINT_LIMIT, "breakpoint-limit") \
    X(ERROR_DESCRIPTOR_LIMIT, "descriptor-limit") \
    X(ERROR_LOCKED_MEMORY, "locked-memory") \
    X(ERROR_CANNOT_RUN, "cannot-run") \
    X(ERROR_COMMAND_FAILED, "command-failed") \
    X(ERROR_INTERRUPTED, "interrupted") \
    /* Files and the system */ \
    X(ERROR_SYSTEM, "system") \
    X(ERROR_OUT_OF_MEMORY, "out-of-memory") \
    X(ERROR_NOT_A_FILE, "not-a-file") \
    X(ERROR_UNSAFE_LINK, "unsafe-link") \
    X(ERROR_BAD_DESCRIPTOR, "bad-descriptor") \
    X(ERROR_IS_A_TERMINAL, "is-a-terminal") \
    X(ERROR_NO_TERMINAL, "no-terminal") \
    X(ERROR_OVERWRITES_INPUT, "overwrites-input") \
    X(ERROR_FILE_CHANGED, "file-changed") \
    X(ERROR_MISSING_LIBRARY, "missing-library") \
    X(ERROR_NO_TABLES, "no-tables") \
    X(ERROR_BAD_TABLE, "bad-table") \
    X(ERROR_NO_CACHE, "no-cache") \
    /* Recordings */ \
    X(ERROR_NOT_A_RECORDING, "not-a-recording") \
    X(ERROR_UNSUPPORTED_FORMAT, "unsupported-format") \
    X(ERROR_DAMAGED, "damaged") \
    X(ERROR_WRONG_KIND, "wrong-kind") \
    X(ERROR_MISSING_FIELD, "missing-field") \
    X(ERROR_NO_SAMPLES, "no-samples") \
    X(ERROR_NOTHING_IN_COMMON, "nothing-in-common") \
    X(ERROR_CANNOT_JUDGE, "cannot-judge") \
    /* Binaries */ \
    X(ERROR_OTHER_BUILD, "other-build") \
    X(ERROR_UNVERIFIED_BUILD, "unverified-build") \
    X(ERROR_HIDDEN_ADDRESSES, "hidden-addresses") \
    X(ERROR_NO_SYMBOLS, "no-symbols") \
    X(ERROR_NO_CODE, "no-code") \
    X(ERROR_UNSUPPORTED_ARCHITECTURE, "unsupported-architecture") \
    /* Servers */ \
    X(ERROR_BAD_ADDRESS, "bad-address") \
    X(ERROR_SERVER_UNREACHABLE, "server-unreachable") \
    X(ERROR_SERVER_FAILED, "server-failed") \
    X(ERROR_NO_PROFILES, "no-profiles")

#define EACH_NOTE_CODE(X) \
    /* Measuring */ \
    X(NOTE_NO_PMU, "no-pmu") \
    X(NOTE_CHILDREN_LEFT_OUT, "children-left-out") \
    X(NOTE_STATES_MERGED, "states-merged") \
    X(NOTE_RUNTIME_SETTING, "runtime-setting") \
    X(NOTE_UNKNOWN_RUNTIME, "unknown-runtime") \
    X(NOTE_RUNTIME_NOT_READ, "runtime-not-read") \
    X(NOTE_EVENTS_LEFT_OUT, "events-left-out") \
    X(NOTE_USER_SPACE_ONLY, "user-space-only") \
    X(NOTE_KERNEL_ONLY_EVENT, "kernel-only-event") \
    X(NOTE_UNSUPPORTED_EVENT, "unsupported-event") \
    X(NOTE_NOT_PERMITTED, "not-permitted") \
    X(NOTE_GROUP_SPLIT, "group-split") \
    X(NOTE_GROUP_CHANGED, "group-changed") \
    X(NOTE_MULTIPLEXED, "multiplexed") \
    X(NOTE_NEVER_COUNTED, "never-counted") \
    X(NOTE_CLOCK_IGNORES_MODIFIERS, "clock-ignores-modifiers") \
    X(NOTE_NO_METRIC, "no-metric") \
    X(NOTE_SEVERAL_PASSES, "several-passes") \
    X(NOTE_RUN_CUT_OFF, "run-cut-off") \
    X(NOTE_NEVER_ENABLED, "never-enabled") \
    X(NOTE_CONTROL, "control") \
    X(NOTE_THREADS_MISSED, "threads-missed") \
    X(NOTE_NO_INHERIT, "no-inherit") \
    X(NOTE_EVENTS_DROPPED, "events-dropped") \
    X(NOTE_CPU_CAME_ONLINE, "cpu-came-online") \
    X(NOTE_RATE_LIMITED, "rate-limited") \
    X(NOTE_SMALL_RINGS, "small-rings") \
    X(NOTE_NO_WAIT_STACKS, "no-wait-stacks") \
    X(NOTE_EARLY_WAITS_MISSED, "early-waits-missed") \
    X(NOTE_ALL_ACCESSES, "all-accesses") \
    X(NOTE_OTHER_ABI, "other-abi") \
    X(NOTE_PARTLY_INLINED, "partly-inlined") \
    X(NOTE_ARGUMENT_LEFT_OUT, "argument-left-out") \
    X(NOTE_CALLS_MISSED, "calls-missed") \
    X(NOTE_CALLS_NOT_COUNTED, "calls-not-counted") \
    X(NOTE_ENTRY_IN_LOOP, "entry-in-loop") \
    X(NOTE_TAIL_CALLS, "tail-calls") \
    X(NOTE_PROBE_COST, "probe-cost") \
    X(NOTE_HAS_REGIONS, "has-regions") \
    X(NOTE_NO_REGIONS, "no-regions") \
    X(NOTE_REGIONS_MISSED, "regions-missed") \
    X(NOTE_REGIONS_UNPAIRED, "regions-unpaired") \
    X(NOTE_MAX_SIZE, "max-size") \
    X(NOTE_WORKLOAD_KILLED, "workload-killed") \
    X(NOTE_NOT_CACHED, "not-cached") \
    X(NOTE_NOT_LISTED, "not-listed") \
    X(NOTE_DAMAGED_TABLE, "damaged-table") \
    X(NOTE_NO_TABLES, "no-tables") \
    X(NOTE_NO_EFFECT, "no-effect") \
    X(NOTE_NO_MATCH, "no-match") \
    /* Recordings */ \
    X(NOTE_TRUNCATED, "truncated") \
    X(NOTE_SKIPPED_DATA, "skipped-data") \
    X(NOTE_SAMPLES_LOST, "samples-lost") \
    X(NOTE_THROTTLED, "throttled") \
    X(NOTE_STRAY_SAMPLES, "stray-samples") \
    X(NOTE_NO_SAMPLES, "no-samples") \
    X(NOTE_NO_STACKS, "no-stacks") \
    X(NOTE_MISSING_FIELD, "missing-field") \
    X(NOTE_CUT_STACKS, "cut-stacks") \
    X(NOTE_WAIT_WITHOUT_STACK, "wait-without-stack") \
    X(NOTE_FILE_CHANGED, "file-changed") \
    /* Names */ \
    X(NOTE_NO_SYMBOLS, "no-symbols") \
    X(NOTE_STRIPPED, "stripped") \
    X(NOTE_NO_MAPPING, "no-mapping") \
    X(NOTE_RUNTIME_UNNAMED, "runtime-unnamed") \
    X(NOTE_JIT_CLOCK, "jit-clock") \
    X(NOTE_JIT_LATE_FILE, "jit-late-file") \
    X(NOTE_JIT_NOT_KEPT, "jit-not-kept") \
    X(NOTE_DEBUGINFOD_FAILED, "debuginfod-failed") \
    X(NOTE_DEBUG_PART_MISSING, "debug-part-missing") \
    X(NOTE_NO_SOURCE, "no-source") \
    X(NOTE_SOURCE_NEWER, "source-newer") \
    X(NOTE_NO_CODE, "no-code") \
    X(NOTE_SOURCES_MISSING, "sources-missing") \
    /* Comparisons */ \
    X(NOTE_BINARIES_PAIRED, "binaries-paired") \
    X(NOTE_COUNTS_SCALED, "counts-scaled") \
    X(NOTE_EVENT_UNMATCHED, "event-unmatched") \
    X(NOTE_MAY_MISLEAD, "may-mislead") \
    /* Many recordings */ \
    X(NOTE_SEVERAL_SETUPS, "several-setups") \
    X(NOTE_SEVERAL_CPU_MODELS, "several-cpu-models") \
    X(NOTE_LEFT_OUT_OF_RATIOS, "left-out-of-ratios") \
    X(NOTE_SEVERAL_BUILDS, "several-builds") \
    X(NOTE_FILES_PASSED_OVER, "files-passed-over") \
    X(NOTE_PROFILES_SPOOLED, "profiles-spooled") \
    X(NOTE_PROFILES_DROPPED, "profiles-dropped")
/* clang-format on */

#define CODE_CONSTANT(constant, name) constant,

enum error_code { EACH_ERROR_CODE(CODE_CONSTANT) };
enum note_code { EACH_NOTE_CODE(CODE_CONSTANT) };

/* As users see it, such as "unknown-option". */
const char *error_code_name(enum error_code code);
const char *note_code_name(enum note_code code);
