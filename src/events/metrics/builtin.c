#include "events/metrics/builtin.h"

#include "events/metrics/formula_parser.h"

#define SHARE .is_share = true, .decimals = 2

const struct metric_definition builtin_metrics[] = {
    {"ipc", "instructions / cycles", "insn per cycle", "Instructions for each cycle", .is_better_high = true,
     .decimals = 2},
    {"ghz", "cycles / " OPERAND_OWN_TIME, "GHz", "Cycles for each nanosecond on a CPU", .decimals = 3},
    {"cpi", "cycles / instructions", "cycles per insn", "Cycles for each instruction", .decimals = 2},
    {"branch-miss-rate", "branch-misses / branches", "of all branches", "Share of branches mispredicted",
     SHARE},
    {"cache-miss-rate", "cache-misses / cache-references", "of all cache refs",
     "Share of cache accesses that missed", SHARE},
    {"l1d-miss-rate", "L1-dcache-load-misses / L1-dcache-loads", "of all L1-dcache accesses",
     "Share of loads that missed the L1 data cache", SHARE},
    {"l1i-miss-rate", "L1-icache-load-misses / L1-icache-loads", "of all L1-icache accesses",
     "Share of fetches that missed the L1 instruction cache", SHARE},
    {"llc-miss-rate", "LLC-load-misses / LLC-loads", "of all LL-cache accesses",
     "Share of loads from the last level of cache that missed", SHARE},
    {"dtlb-miss-rate", "dTLB-load-misses / dTLB-loads", "of all dTLB cache accesses",
     "Share of loads that missed the data TLB", SHARE},
    {"itlb-miss-rate", "iTLB-load-misses / iTLB-loads", "of all iTLB cache accesses",
     "Share of fetches that missed the instruction TLB", SHARE},
    {"frontend-stall-share", "stalled-cycles-frontend / cycles", "frontend cycles idle",
     "Share of cycles stalled on fetching and decoding", SHARE},
    {"backend-stall-share", "stalled-cycles-backend / cycles", "backend cycles idle",
     "Share of cycles stalled on execution and memory", SHARE},
    {"cpus-used", "task-clock / " OPERAND_DURATION, "CPUs utilized",
     "CPU time for each unit of time on the wall clock", .decimals = 3},
    {"faults-per-cpu-ms", "page-faults / task-clock * 1000000", "faults per CPU ms",
     "Page faults for each millisecond on a CPU", .decimals = 3},
    {"major-fault-share", "major-faults / page-faults", "of all faults",
     "Share of page faults that waited for a disk", SHARE},
    {0},
};
