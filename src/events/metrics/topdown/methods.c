#include "events/metrics/topdown/methods.h"

/* The planner lets a formula's last event lead its group, so each method's first formula ends in the slots
 * or the cycles. stat shows a metric beside its first event. */

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the formulas are joined from pieces. */

#define EVENT(code, name) "r" code "/name=" name "/"
#define SHARE(slots) "(" slots ") / pipeline-slots"
#define AT_LEAST_0(formula) "max(" formula ", 0)"

/* Intel's larger cores. */

static const struct topdown_advice core_advice[PART_COUNT] = {
    [PART_RETIRING] = {"0.7", "tma_retiring_group"},
    [PART_BAD_SPECULATION] = {"0.15", "tma_bad_speculation_group"},
    [PART_FRONTEND] = {"0.15", "tma_frontend_bound_group"},
    [PART_BACKEND] = {"0.2", "tma_backend_bound_group"},
    [PART_LIGHT_OPERATIONS] = {"0.6", "tma_light_operations_group"},
    [PART_HEAVY_OPERATIONS] = {"0.1", "tma_heavy_operations_group"},
    [PART_MISPREDICTS] = {"0.1", "tma_branch_mispredicts_group"},
    [PART_MACHINE_CLEARS] = {"0.1", "tma_machine_clears_group"},
    [PART_FETCH_LATENCY] = {"0.1", "tma_fetch_latency_group"},
    [PART_FETCH_BANDWIDTH] = {"0.2", "tma_fetch_bandwidth_group"},
    [PART_MEMORY] = {"0.2", "tma_memory_bound_group"},
    [PART_CORE] = {"0.1", "tma_core_bound_group"},
};

/* Of each pair at level 2, one part is measured and the other is what remains. */
#define LEVEL_2_REMAINDERS                                                      \
    [PART_LIGHT_OPERATIONS] = AT_LEAST_0("retiring - heavy-operations"),        \
    [PART_MACHINE_CLEARS] = AT_LEAST_0("bad-speculation - branch-mispredicts"), \
    [PART_FETCH_BANDWIDTH] = AT_LEAST_0("frontend-bound - fetch-latency"),      \
    [PART_CORE] = AT_LEAST_0("backend-bound - memory-bound")

#define UNEXPLAINED_SLOTS AT_LEAST_0("1 - frontend-bound - backend-bound - retiring")

#define RETIRED_SLOTS EVENT("02c2", "uops_retired.slots")
#define ISSUED EVENT("010e", "uops_issued.any")
#define NOT_DELIVERED EVENT("019c", "idq_uops_not_delivered.core")
#define NONE_DELIVERED(width) EVENT(width "00019c", "idq_uops_not_delivered.cycles_0_uops_deliv.core")
#define BACKEND_SLOTS EVENT("02a4", "topdown.backend_bound_slots")

/* Before Golden Cove, these two parts are divided by the ratios of other events. */
#define MISPREDICTED EVENT("c5", "br_misp_retired.all_branches")
#define MACHINE_CLEARS EVENT("10401c3", "machine_clears.count")
#define MISPREDICTS_BY_RATIO \
    "d_ratio(" MISPREDICTED ", " MISPREDICTED " + " MACHINE_CLEARS ") * bad-speculation"

#define MEMORY_STALLS EVENT("140014a3", "cycle_activity.stalls_mem_any")
#define ALL_STALLS EVENT("40004a3", "cycle_activity.stalls_total")
#define ONE_PORT EVENT("02a6", "exe_activity.1_ports_util")
#define TWO_PORTS EVENT("04a6", "exe_activity.2_ports_util")
#define STORE_STALLS(code) EVENT(code, "exe_activity.bound_on_stores")
#define BACKEND_CYCLES(stores) ALL_STALLS " + " ONE_PORT " + retiring * " TWO_PORTS " + " stores
#define MEMORY_BY_RATIO(stores) \
    "d_ratio(" MEMORY_STALLS " + " stores ", " BACKEND_CYCLES(stores) ") * backend-bound"

/* Skylake counts no slots. Its four of each cycle are shared with the other thread of the core. Events that
 * count for both threads serve only where both are measured. Otherwise a thread is given all the slots while
 * it is alone, and half of them while it is not. */
#define SEES_BOTH_THREADS "#smt_on & #core_wide & has_event(cpu/any/)"
#define CORE_CYCLES EVENT("20003c", "cpu_clk_unhalted.thread_any")
#define TIME_ALONE EVENT("023c", "cpu_clk_unhalted.one_thread_active")
#define TIME_RUNNING EVENT("013c", "cpu_clk_unhalted.ref_xclk")
#define OWN_CYCLES "((1 + " TIME_ALONE " / " TIME_RUNNING ") / 2 if #smt_on else 1) * cycles"
#define CORE_RECOVERY EVENT("20010d", "int_misc.recovery_cycles_any")
#define OWN_RECOVERY EVENT("010d", "int_misc.recovery_cycles")
#define RECOVERY_SLOTS "4 * (" CORE_RECOVERY " / 2 if " SEES_BOTH_THREADS " else " OWN_RECOVERY ")"
#define SKYLAKE_RETIRED EVENT("02c2", "uops_retired.retire_slots")
#define MACRO_FUSED EVENT("04c2", "uops_retired.macro_fused")

const struct topdown_method skylake_method = {
    "4 * (" CORE_CYCLES " / 2 if " SEES_BOTH_THREADS " else " OWN_CYCLES ")",
    {
        [PART_RETIRING] = SHARE(SKYLAKE_RETIRED),
        [PART_BAD_SPECULATION] = AT_LEAST_0(SHARE(ISSUED " - " SKYLAKE_RETIRED " + " RECOVERY_SLOTS)),
        [PART_FRONTEND] = SHARE(NOT_DELIVERED),
        [PART_BACKEND] = AT_LEAST_0("1 - " SHARE(RECOVERY_SLOTS " + " ISSUED " + " NOT_DELIVERED)),
        [PART_HEAVY_OPERATIONS] = AT_LEAST_0(SHARE(MACRO_FUSED " + " SKYLAKE_RETIRED " - instructions")),
        [PART_MISPREDICTS] = MISPREDICTS_BY_RATIO,
        [PART_FETCH_LATENCY] = SHARE("4 * " NONE_DELIVERED("4")),
        [PART_MEMORY] = MEMORY_BY_RATIO(STORE_STALLS("40a6")),
        LEVEL_2_REMAINDERS,
    },
    core_advice,
};

/* A virtual machine may lack the fixed counter. */
#define COUNTED_SLOTS "slots if has_event(slots) else " EVENT("01a4", "topdown.slots_p")

/* The hardware gives each of these to one part in 255, so their sum is the better divisor. */
#define READ(event) event " / (topdown-be-bound + topdown-fe-bound + topdown-bad-spec + topdown-retiring)"

#define ICE_LAKE_DROPPED EVENT("100d", "int_misc.uop_dropping")
#define ICE_LAKE_CLEARED "5 * " EVENT("104010d", "int_misc.clears_count")
#define MICROCODE EVENT("3079", "idq.ms_uops")
#define DECODED EVENT("0479", "idq.mite_uops")
#define BY_FIRST_DECODER EVENT("0156", "uops_decoded.dec0")
#define FIRST_DECODER_CYCLES EVENT("1000156", "uops_decoded.dec0_cycles")
#define MICROCODE_SHARE SHARE("d_ratio(" MICROCODE ", " ISSUED ") * " RETIRED_SLOTS)
#define SEVERAL_UOPS_SHARE "d_ratio(" BY_FIRST_DECODER " - " FIRST_DECODER_CYCLES ", " DECODED ") * retiring"
#define ICE_LAKE_LEVEL_2                                                                         \
    [PART_HEAVY_OPERATIONS] = AT_LEAST_0(MICROCODE_SHARE " + " SEVERAL_UOPS_SHARE),              \
    [PART_MISPREDICTS] = MISPREDICTS_BY_RATIO,                                                   \
    [PART_FETCH_LATENCY] = AT_LEAST_0(SHARE("5 * " NONE_DELIVERED("5") " - " ICE_LAKE_DROPPED)), \
    [PART_MEMORY] = MEMORY_BY_RATIO(STORE_STALLS("20040a6")), LEVEL_2_REMAINDERS

const struct topdown_method ice_lake_read_method = {
    "slots",
    {
        [PART_RETIRING] = READ("topdown-retiring"),
        [PART_BAD_SPECULATION] =
            AT_LEAST_0(READ("topdown-bad-spec") " + " SHARE(ICE_LAKE_DROPPED " - " ICE_LAKE_CLEARED)),
        [PART_FRONTEND] = AT_LEAST_0(READ("topdown-fe-bound") " - " SHARE(ICE_LAKE_DROPPED)),
        [PART_BACKEND] = READ("topdown-be-bound") " + " SHARE(ICE_LAKE_CLEARED),
        ICE_LAKE_LEVEL_2,
    },
    core_advice,
};

const struct topdown_method ice_lake_general_method = {
    COUNTED_SLOTS,
    {
        [PART_RETIRING] = SHARE(RETIRED_SLOTS),
        [PART_BAD_SPECULATION] = UNEXPLAINED_SLOTS,
        [PART_FRONTEND] = AT_LEAST_0(SHARE(NOT_DELIVERED " - " ICE_LAKE_DROPPED)),
        [PART_BACKEND] = SHARE(BACKEND_SLOTS " + " ICE_LAKE_CLEARED),
        ICE_LAKE_LEVEL_2,
    },
    core_advice,
};

#define DROPPED EVENT("10ad", "int_misc.uop_dropping")
#define READ_LEVEL_2                                                                                         \
    [PART_HEAVY_OPERATIONS] = READ("topdown-heavy-ops"), [PART_MISPREDICTS] = READ("topdown-br-mispredict"), \
    [PART_MEMORY] = READ("topdown-mem-bound"), LEVEL_2_REMAINDERS
#define GENERAL_LEVEL_2                                                       \
    [PART_HEAVY_OPERATIONS] = SHARE(EVENT("01c2", "uops_retired.heavy")),     \
    [PART_MISPREDICTS] = SHARE(EVENT("08a4", "topdown.br_mispredict_slots")), \
    [PART_MEMORY] = SHARE(EVENT("10a4", "topdown.memory_bound_slots")), LEVEL_2_REMAINDERS

const struct topdown_method golden_cove_read_method = {
    "slots",
    {
        [PART_RETIRING] = READ("topdown-retiring"),
        [PART_BAD_SPECULATION] = READ("topdown-bad-spec") " + " SHARE(DROPPED),
        [PART_FRONTEND] = AT_LEAST_0(READ("topdown-fe-bound") " - " SHARE(DROPPED)),
        [PART_BACKEND] = READ("topdown-be-bound"),
        [PART_FETCH_LATENCY] = AT_LEAST_0(READ("topdown-fetch-lat") " - " SHARE(DROPPED)),
        READ_LEVEL_2,
    },
    core_advice,
};

const struct topdown_method golden_cove_general_method = {
    COUNTED_SLOTS,
    {
        [PART_RETIRING] = SHARE(RETIRED_SLOTS),
        [PART_BAD_SPECULATION] = UNEXPLAINED_SLOTS,
        [PART_FRONTEND] = AT_LEAST_0(SHARE(NOT_DELIVERED " - " DROPPED)),
        [PART_BACKEND] = SHARE(BACKEND_SLOTS),
        [PART_FETCH_LATENCY] = AT_LEAST_0(SHARE("6 * " NONE_DELIVERED("6") " - " DROPPED)),
        GENERAL_LEVEL_2,
    },
    core_advice,
};

#define READ_LEVEL_1                                                                               \
    [PART_RETIRING] = READ("topdown-retiring"), [PART_BAD_SPECULATION] = READ("topdown-bad-spec"), \
    [PART_FRONTEND] = READ("topdown-fe-bound"), [PART_BACKEND] = READ("topdown-be-bound")
#define ARCHITECTURAL_LEVEL_1                                                           \
    [PART_RETIRING] = SHARE(RETIRED_SLOTS), [PART_BAD_SPECULATION] = UNEXPLAINED_SLOTS, \
    [PART_FRONTEND] = SHARE(EVENT("019c", "idq_bubbles.core")), [PART_BACKEND] = SHARE(BACKEND_SLOTS)

const struct topdown_method lion_cove_read_method = {
    "slots",
    {READ_LEVEL_1, [PART_FETCH_LATENCY] = READ("topdown-fetch-lat"), READ_LEVEL_2},
    core_advice,
};

const struct topdown_method lion_cove_general_method = {
    COUNTED_SLOTS,
    {
        ARCHITECTURAL_LEVEL_1,
        [PART_FETCH_LATENCY] = SHARE("8 * " EVENT("049c", "idq_bubbles.fetch_latency")),
        GENERAL_LEVEL_2,
    },
    core_advice,
};

const struct topdown_method intel_listed_method = {.formulas = {READ_LEVEL_1}, .advice = core_advice};
const struct topdown_method intel_architectural_method = {"slots", {ARCHITECTURAL_LEVEL_1}, core_advice};

/* Intel's smaller cores, which have no SMT and a general-purpose event for nearly every part. */

static const struct topdown_advice atom_advice[PART_COUNT] = {
    [PART_RETIRING] = {.threshold = "0.75"},
    [PART_BAD_SPECULATION] = {.threshold = "0.15"},
    [PART_FRONTEND] = {.threshold = "0.2"},
    [PART_BACKEND] = {.threshold = "0.1"},
    [PART_MISPREDICTS] = {.threshold = "0.05"},
    [PART_MACHINE_CLEARS] = {"0.05", "tma_machine_clears_group"},
    [PART_FETCH_LATENCY] = {"0.15", "tma_ifetch_latency_group"},
    [PART_FETCH_BANDWIDTH] = {"0.1", "tma_ifetch_bandwidth_group"},
    [PART_RESOURCE] = {"0.2", "tma_resource_bound_group"},
    [PART_CORE] = {"0.1", "tma_core_bound_group"},
};

#define ATOM_LEVEL_1(retiring, frontend, backend)                     \
    [PART_RETIRING] = SHARE(EVENT(retiring, "topdown_retiring.all")), \
    [PART_FRONTEND] = SHARE(EVENT(frontend, "topdown_fe_bound.all")), \
    [PART_BACKEND] = SHARE(EVENT(backend, "topdown_be_bound.all"))
#define ATOM_BAD_SPECULATION SHARE(EVENT("73", "topdown_bad_speculation.all"))
#define ATOM_LEVEL_2                                                                        \
    [PART_MISPREDICTS] = SHARE(EVENT("0473", "topdown_bad_speculation.mispredict")),        \
    [PART_MACHINE_CLEARS] = SHARE(EVENT("0373", "topdown_bad_speculation.machine_clears")), \
    [PART_FETCH_LATENCY] = SHARE(EVENT("7271", "topdown_fe_bound.frontend_latency")),       \
    [PART_FETCH_BANDWIDTH] = SHARE(EVENT("8d71", "topdown_fe_bound.frontend_bandwidth")),   \
    [PART_CORE] = SHARE(EVENT("0174", "topdown_be_bound.alloc_restrictions")),              \
    [PART_RESOURCE] = AT_LEAST_0("backend-bound - core-bound")

const struct topdown_method gracemont_method = {
    "5 * cycles",
    {ATOM_LEVEL_1("c2", "71", "74"), [PART_BAD_SPECULATION] = UNEXPLAINED_SLOTS, ATOM_LEVEL_2},
    atom_advice,
};

const struct topdown_method crestmont_method = {
    "6 * cycles",
    {ATOM_LEVEL_1("72", "71", "74"), [PART_BAD_SPECULATION] = ATOM_BAD_SPECULATION, ATOM_LEVEL_2},
    atom_advice,
};

const struct topdown_method skymont_method = {
    "8 * cycles",
    {ATOM_LEVEL_1("02c2", "019c", "02a4"), [PART_BAD_SPECULATION] = ATOM_BAD_SPECULATION, ATOM_LEVEL_2},
    atom_advice,
};

/* AMD. The five parts of level 1 add up to all the slots. Taking the other thread's as the remainder saves a
 * counter, which lets level 1 fit beside the NMI watchdog. */

static const struct topdown_advice zen_advice[PART_COUNT] = {
    [PART_MISPREDICTS] = {.deeper = "branch_prediction"},
    [PART_FETCH_LATENCY] = {.deeper = "l2_cache,tlb"},
    [PART_FETCH_BANDWIDTH] = {.deeper = "decoder"},
    [PART_MEMORY] = {.deeper = "l1_dcache,l2_cache,tlb"},
};

#define ZEN_RETIRED EVENT("c1", "ex_ret_ops")
#define ZEN_MISPREDICTED EVENT("c3", "ex_ret_brn_misp")
#define ZEN_LOAD_WAITS EVENT("a2d6", "ex_no_retire.load_not_complete")
#define ZEN_ALL_WAITS EVENT("02d6", "ex_no_retire.not_complete")
#define ZEN_NONE_DELIVERED(width) \
    EVENT("10" width "0001a0", "de_no_dispatch_per_slot.no_ops_from_frontend_cycles")
#define ZEN_FORMULAS(width, restarts)                                                                      \
    [PART_RETIRING] = SHARE(ZEN_RETIRED),                                                                  \
    [PART_BAD_SPECULATION] = AT_LEAST_0(SHARE(EVENT("07aa", "de_src_op_disp.all") " - " ZEN_RETIRED)),     \
    [PART_FRONTEND] = SHARE(EVENT("1000001a0", "de_no_dispatch_per_slot.no_ops_from_frontend")),           \
    [PART_BACKEND] = SHARE(EVENT("100001ea0", "de_no_dispatch_per_slot.backend_stalls")),                  \
    [PART_SMT_CONTENTION] = AT_LEAST_0("1 - retiring - bad-speculation - frontend-bound - backend-bound"), \
    [PART_HEAVY_OPERATIONS] = SHARE(EVENT("1000000c2", "ex_ret_ucode_ops")),                               \
    [PART_MISPREDICTS] =                                                                                   \
        "d_ratio(" ZEN_MISPREDICTED ", " ZEN_MISPREDICTED " + " restarts ") * bad-speculation",            \
    [PART_FETCH_LATENCY] = SHARE(width " * " ZEN_NONE_DELIVERED(width)),                                   \
    [PART_MEMORY] = "d_ratio(" ZEN_LOAD_WAITS ", " ZEN_ALL_WAITS ") * backend-bound", LEVEL_2_REMAINDERS

const struct topdown_method zen4_method = {
    "6 * cycles",
    {ZEN_FORMULAS("6", EVENT("96", "resyncs_or_nc_redirects"))},
    zen_advice,
};

const struct topdown_method zen5_method = {
    "8 * cycles",
    {ZEN_FORMULAS("8", EVENT("019f", "bp_redirects.resync"))},
    zen_advice,
};

/* Arm. The cycles after a mispredicted branch are counted as stalls, and are moved to bad speculation. */

#define ARM_FRONTEND_GROUPS "Branch_Effectiveness,ITLB_Effectiveness,L1I_Cache_Effectiveness"
#define ARM_BACKEND_GROUPS "DTLB_Effectiveness,L1D_Cache_Effectiveness,L2_Cache_Effectiveness"

static const struct topdown_advice neoverse_advice[PART_COUNT] = {
    [PART_RETIRING] = {.deeper = "Operation_Mix"},
    [PART_BAD_SPECULATION] = {.deeper = "Branch_Effectiveness"},
    [PART_FRONTEND] = {.deeper = ARM_FRONTEND_GROUPS},
    [PART_BACKEND] = {.deeper = ARM_BACKEND_GROUPS},
    [PART_FRONTEND_STALLS] = {.deeper = ARM_FRONTEND_GROUPS},
    [PART_BACKEND_STALLS] = {.deeper = ARM_BACKEND_GROUPS},
};

const struct topdown_method neoverse_n1_method = {
    .formulas =
        {
            [PART_FRONTEND_STALLS] = EVENT("23", "stall_frontend") " / cycles",
            [PART_BACKEND_STALLS] = EVENT("24", "stall_backend") " / cycles",
        },
    .advice = neoverse_advice,
};

#define ARM_RETIRED_RATIO EVENT("3a", "op_retired") " / " EVENT("3b", "op_spec")
#define ARM_USED "(1 - " SHARE(EVENT("3f", "stall_slot")) ")"
#define ARM_FRONTEND SHARE(EVENT("3e", "stall_slot_frontend"))
#define ARM_BACKEND SHARE(EVENT("3d", "stall_slot_backend"))
#define ARM_RECOVERY(cycles) cycles " * " EVENT("10", "br_mis_pred") " / cycles"
#define ARM_USED_SLOTS                                              \
    [PART_RETIRING] = AT_LEAST_0(ARM_RETIRED_RATIO " * " ARM_USED), \
    [PART_BAD_SPECULATION] = AT_LEAST_0(ARM_RECOVERY("4") " + (1 - " ARM_RETIRED_RATIO ") * " ARM_USED)

const struct topdown_method neoverse_v1_method = {
    "8 * cycles",
    {
        ARM_USED_SLOTS,
        [PART_FRONTEND] = AT_LEAST_0(ARM_FRONTEND " - " ARM_RECOVERY("4")),
        [PART_BACKEND] = ARM_BACKEND,
    },
    neoverse_advice,
};

const struct topdown_method neoverse_v2_method = {
    "8 * cycles",
    {
        ARM_USED_SLOTS,
        [PART_FRONTEND] = AT_LEAST_0(ARM_FRONTEND " - " ARM_RECOVERY("1")),
        [PART_BACKEND] = AT_LEAST_0(ARM_BACKEND " - " ARM_RECOVERY("3")),
    },
    neoverse_advice,
};

/* NOLINTEND(bugprone-suspicious-missing-comma) */
