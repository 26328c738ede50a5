/* What a sample says of the memory access that caused it: its latencies, and its data source in the words of
 * perf 6.12. Nothing here has state. */
#pragma once

#include "base/io/output.h"
#include "perfdata/sample.h"

/* The fields that a sample_type answers for: WEIGHT_STRUCT holds the weight too. */
static inline u64 fields_implied_by(u64 fields)
{
    return fields & PERF_SAMPLE_WEIGHT_STRUCT ? fields | PERF_SAMPLE_WEIGHT : fields;
}

/* In cycles; 0 where the CPU does not say. */
struct latencies {
    u64 access;      /* perf's weight */
    u64 instruction; /* ins_lat */
    u64 retirement;  /* retire_lat on x86, and p_stage_cyc on POWER */
};

static inline struct latencies sample_latencies(const struct sample *sample)
{
    u64 weight = sample->tail.weight;
    if (!(sample->fields & PERF_SAMPLE_WEIGHT_STRUCT))
        return (struct latencies){.access = weight};
    return (struct latencies){bit_field(weight, 0, 32), bit_field(weight, 32, 16), bit_field(weight, 48, 16)};
}

static inline bool source_is_load(u64 source)
{
    return source & PERF_MEM_S(OP, LOAD);
}

static inline bool source_is_store(u64 source)
{
    return source & PERF_MEM_S(OP, STORE);
}

static inline bool source_is_locked(u64 source)
{
    return source & PERF_MEM_S(LOCK, LOCKED);
}

/* Whether the line had to come from another core's cache: modified there (HITM), or on Arm from a peer. */
bool source_is_other_core(u64 source);

const char *source_operation_name(u64 source);
const char *source_lock_name(u64 source);

/* These append a name, such as "L3 hit", "HitM", "L1 or L2 hit" and "Data"; or "N/A". */
void source_write_level(u64 source, struct output *text);
void source_write_snoop(u64 source, struct output *text);
void source_write_tlb(u64 source, struct output *text);
void source_write_blocking(u64 source, struct output *text);

/* As in "4K" and "2M"; "N/A" for 0. */
void page_size_write(u64 bytes, struct output *text);
