#include "events/metrics/topdown/definitions.h"

#include "events/metrics/topdown/choice.h"
#include "events/tables/vendor.h"

#include <strings.h>

#define NO_PARENT PART_COUNT

static const struct {
    const char *name;
    enum topdown_part parent;
    const char *meaning;
} parts[PART_COUNT] = {
    [PART_RETIRING] = {"retiring", NO_PARENT,
                       "Slots that did useful work; to save them, execute fewer instructions"},
    [PART_BAD_SPECULATION] = {"bad-speculation", NO_PARENT,
                              "Slots lost to work that was thrown away, mostly after mispredicted branches"},
    [PART_FRONTEND] = {"frontend-bound", NO_PARENT,
                       "Slots left empty because instructions were not fetched and decoded in time"},
    [PART_BACKEND] =
        {"backend-bound", NO_PARENT,
         "Slots left empty because earlier instructions waited for memory or for execution units"},
    [PART_SMT_CONTENTION] = {"smt-contention", NO_PARENT, "Slots that went to the other thread of the core"},
    [PART_FRONTEND_STALLS] = {"frontend-stalled-cycles", NO_PARENT,
                              "Cycles that stalled because no instruction was fetched and decoded in time"},
    [PART_BACKEND_STALLS] =
        {"backend-stalled-cycles", NO_PARENT,
         "Cycles that stalled because instructions waited for memory or for execution units"},

    [PART_LIGHT_OPERATIONS] = {"light-operations", PART_RETIRING,
                               "Slots used by simple instructions; vectors or a better algorithm need fewer"},
    [PART_HEAVY_OPERATIONS] = {"heavy-operations", PART_RETIRING,
                               "Slots used by instructions that take several operations, or microcode"},
    [PART_MISPREDICTS] = {"branch-mispredicts", PART_BAD_SPECULATION, "Slots lost to mispredicted branches"},
    [PART_MACHINE_CLEARS] = {"machine-clears", PART_BAD_SPECULATION,
                             "Slots lost to pipeline flushes, as when threads race for the same memory"},
    [PART_FETCH_LATENCY] =
        {"fetch-latency", PART_FRONTEND,
         "Slots left empty while no instructions arrived, as after a miss in the instruction cache or TLB"},
    [PART_FETCH_BANDWIDTH] = {"fetch-bandwidth", PART_FRONTEND,
                              "Slots left empty because instructions were decoded too slowly"},
    [PART_MEMORY] = {"memory-bound", PART_BACKEND,
                     "Slots left empty while loads and stores waited for the caches or for memory"},
    [PART_RESOURCE] =
        {"resource-bound", PART_BACKEND,
         "Slots left empty because a queue or a buffer was full, often behind a wait for memory"},
    [PART_CORE] = {"core-bound", PART_BACKEND,
                   "Slots left empty by busy execution units, or by chains of dependent instructions"},
};

/* One kind of core, while it is being defined. */
struct definer {
    const struct topdown_method *method;
    const char *core_kind;
    struct arena *storage;
};

/* Takes the text. */
static const char *keep(struct arena *storage, char *text)
{
    AUTO_FREE char *owned = text;
    return arena_copy(storage, owned, strlen(owned));
}

static bool has_parts(const struct topdown_method *method, enum topdown_part whole)
{
    for (enum topdown_part part = 0; part < PART_COUNT; part++)
        if (method->formulas[part] && parts[part].parent == whole)
            return true;
    return false;
}

static const char *deeper_options(const struct definer *definer, enum topdown_part part)
{
    if (has_parts(definer->method, part))
        return "--topdown --td-level 2";
    const char *groups = definer->method->advice[part].deeper;
    return groups ? keep(definer->storage, text_format("-M %s", groups)) : NULL;
}

/* A part of a loss deserves attention only if the whole does. */
static const char *threshold_of(const struct definer *definer, enum topdown_part part)
{
    const struct topdown_advice *advice = definer->method->advice;
    enum topdown_part parent = parts[part].parent;
    if (!advice[part].threshold)
        return NULL;
    const char *own =
        keep(definer->storage, text_format("%s > %s", parts[part].name, advice[part].threshold));
    if (parent == NO_PARENT || parent == PART_RETIRING)
        return own;
    return keep(definer->storage,
                text_format("%s & %s > %s", own, parts[parent].name, advice[parent].threshold));
}

static struct metric_definition define_part(const struct definer *definer, enum topdown_part part)
{
    enum topdown_part parent = parts[part].parent;
    return (struct metric_definition){
        .name = parts[part].name,
        .formula = definer->method->formulas[part],
        .description = parts[part].meaning,
        .is_share = true,
        .is_better_high = part == PART_RETIRING || part == PART_LIGHT_OPERATIONS,
        .decimals = 1,
        .groups = parent == NO_PARENT ? "TopdownL1" : "TopdownL2",
        .threshold = threshold_of(definer, part),
        .parent = parent == NO_PARENT ? NULL : parts[parent].name,
        .deeper = deeper_options(definer, part),
        .core_kind = definer->core_kind,
    };
}

static bool smt_is_on(void)
{
    double value = 0;
    return vendor_constant("smt_on", &value) && value != 0;
}

static void define_core(struct metric_definitions *definitions, const struct definer *definer)
{
    const struct topdown_method *method = definer->method;
    for (enum topdown_part part = 0; part < PART_COUNT; part++)
        if (method->formulas[part] && (part != PART_SMT_CONTENTION || smt_is_on()))
            vector_push(definitions, define_part(definer, part));
    if (method->slots)
        vector_push(definitions,
                    (struct metric_definition){
                        .name = "pipeline-slots",
                        .formula = method->slots,
                        .description = "Pipeline slots, each of which can start one micro-operation",
                        .core_kind = definer->core_kind});
}

void topdown_define(struct metric_definitions *definitions, struct arena *storage, bool is_for_sampling)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    FOR_EACH (pmu, &pmus) {
        const struct topdown_method *method = pmu->is_core ? topdown_method_of(pmu, is_for_sampling) : NULL;
        if (!method)
            continue;
        const char *kind = pmus.core_count > 1 ? keep(storage, text_copy(pmu->name)) : NULL;
        define_core(definitions, &(struct definer){method, kind, storage});
    }
}

bool topdown_names_part(const char *name)
{
    for (enum topdown_part part = 0; part < PART_COUNT; part++)
        if (strcasecmp(name, parts[part].name) == 0)
            return true;
    return strcasecmp(name, "TopdownL1") == 0 || strcasecmp(name, "TopdownL2") == 0;
}
