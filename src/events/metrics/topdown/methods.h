/* The top-down method of each core that cohort knows, written from its vendor's published formulas. Events
 * are given by their encodings, so no table is needed. All is constant. */
#pragma once

/* The parts into which a method divides the slots of the pipeline. No method has them all. */
enum topdown_part {
    PART_RETIRING,
    PART_BAD_SPECULATION,
    PART_FRONTEND,
    PART_BACKEND,
    PART_SMT_CONTENTION,
    PART_FRONTEND_STALLS,
    PART_BACKEND_STALLS,

    PART_LIGHT_OPERATIONS,
    PART_HEAVY_OPERATIONS,
    PART_MISPREDICTS,
    PART_MACHINE_CLEARS,
    PART_FETCH_LATENCY,
    PART_FETCH_BANDWIDTH,
    PART_MEMORY,
    PART_RESOURCE,
    PART_CORE,
    PART_COUNT
};

/* What a vendor says of the parts on one family of cores. Each text may be NULL. */
struct topdown_advice {
    const char *threshold; /* the share above which the part deserves attention */
    const char *deeper;    /* the metric groups of the vendor's tables that divide it further */
};

struct topdown_method {
    const char *slots;                /* the formula of pipeline-slots, which the others may name; or NULL */
    const char *formulas[PART_COUNT]; /* NULL for a part that it lacks */
    const struct topdown_advice *advice; /* one for each part */
};

/* Intel's larger cores from Ice Lake on have two methods. One reads the topdown-* events, which take no
 * counter but cannot sample. The other has the general-purpose events that count the same slots. */
extern const struct topdown_method skylake_method;
extern const struct topdown_method ice_lake_read_method;
extern const struct topdown_method ice_lake_general_method;
extern const struct topdown_method golden_cove_read_method;
extern const struct topdown_method golden_cove_general_method;
extern const struct topdown_method lion_cove_read_method;
extern const struct topdown_method lion_cove_general_method;

extern const struct topdown_method gracemont_method;
extern const struct topdown_method crestmont_method;
extern const struct topdown_method skymont_method;

/* Level 1 for Intel's other cores: by the topdown-* events that the kernel lists, and by the architectural
 * events. */
extern const struct topdown_method intel_listed_method;
extern const struct topdown_method intel_architectural_method;

extern const struct topdown_method zen4_method;
extern const struct topdown_method zen5_method;

extern const struct topdown_method neoverse_n1_method;
extern const struct topdown_method neoverse_v1_method;
extern const struct topdown_method neoverse_v2_method;
