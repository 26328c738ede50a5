#include "events/metrics/topdown/choice.h"

#include "host/cpu_identity.h"
#include "host/permissions.h"

enum { MOST_MODELS = 16 };

/* By the models of family 6 that have the core. On a hybrid CPU its PMU has a name of its own. */
static const struct intel_core {
    const char *hybrid_pmu;
    const struct topdown_method *general;
    const struct topdown_method *read; /* or NULL */
    const char *read_event;            /* the last that the kernel must list for that */
    u8 alone[MOST_MODELS];
    u8 in_hybrid[MOST_MODELS];
} intel_cores[] = {
    {.general = &skylake_method, .alone = {0x4e, 0x5e, 0x55, 0x66, 0x8e, 0x9e, 0xa5, 0xa6}},
    {.general = &ice_lake_general_method,
     .read = &ice_lake_read_method,
     .read_event = "topdown-be-bound",
     .alone = {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}},
    /* Some desktop models are also sold with their larger cores alone. */
    {"cpu_core", &golden_cove_general_method, &golden_cove_read_method, "topdown-mem-bound",
     .alone = {0x8f, 0xcf, 0xad, 0xae, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7},
     .in_hybrid = {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5}},
    {"cpu_core", &lion_cove_general_method, &lion_cove_read_method, "topdown-mem-bound",
     .in_hybrid = {0xbd, 0xc5, 0xc6, 0xcc, 0xd5}},
    {"cpu_atom", &gracemont_method, .alone = {0xbe}, .in_hybrid = {0x97, 0x9a, 0xb7, 0xba, 0xbf}},
    {"cpu_atom", &crestmont_method, .alone = {0xaf, 0xb6}, .in_hybrid = {0xaa, 0xac, 0xb5}},
    {"cpu_lowpower", &crestmont_method, .in_hybrid = {0xc5}},
    {"cpu_atom", &skymont_method, .alone = {0xdd}, .in_hybrid = {0xbd, 0xc5, 0xc6, 0xcc, 0xd5}},
};

static bool is_intel_core(const struct intel_core *known, const struct cpu_identity *cpu,
                          const struct pmu *core)
{
    if (cpu->family != 6 || !cpu->model)
        return false;
    if (known->hybrid_pmu && text_equal(core->name, known->hybrid_pmu))
        return memchr(known->in_hybrid, (int)cpu->model, MOST_MODELS) != NULL;
    return text_equal(core->name, "cpu") && memchr(known->alone, (int)cpu->model, MOST_MODELS);
}

/* Where there are slots, the topdown-* events are read through them and cannot sample. */
static const struct topdown_method *method_by_sysfs(const struct pmu *core, bool is_for_sampling)
{
    if (!pmu_has_event(core, "topdown-be-bound") || !pmu_has_event(core, "topdown-bad-spec"))
        return NULL;
    if (!pmu_has_event(core, "slots"))
        return &intel_listed_method;
    if (is_for_sampling)
        return &intel_architectural_method;
    return pmu_has_event(core, "topdown-mem-bound") ? &lion_cove_read_method : &intel_listed_method;
}

static const struct topdown_method *intel_method(const struct cpu_identity *cpu, const struct pmu *core,
                                                 bool is_for_sampling)
{
    for (const struct intel_core *known = intel_cores; known < intel_cores + COUNT_OF(intel_cores); known++) {
        if (!is_intel_core(known, cpu, core))
            continue;
        bool can_read = known->read && !is_for_sampling && pmu_has_event(core, known->read_event);
        return can_read ? known->read : known->general;
    }
    return method_by_sysfs(core, is_for_sampling);
}

/* Family 0x19 holds both Zen 3 and Zen 4, and family 0x1a both Zen 5 and Zen 6. */
static const struct {
    u32 family;
    u32 first_model;
    u32 last_model;
    const struct topdown_method *method;
} amd_cores[] = {
    {0x19, 0x10, 0x1f, &zen4_method}, {0x19, 0x60, 0xaf, &zen4_method}, {0x1a, 0x00, 0x2f, &zen5_method},
    {0x1a, 0x40, 0x4f, &zen5_method}, {0x1a, 0x60, 0x7f, &zen5_method},
};

static const struct topdown_method *amd_method(const struct cpu_identity *cpu)
{
    for (size_t i = 0; i < COUNT_OF(amd_cores); i++)
        if (cpu->family == amd_cores[i].family && cpu->model >= amd_cores[i].first_model &&
            cpu->model <= amd_cores[i].last_model)
            return amd_cores[i].method;
    return NULL;
}

static const struct topdown_method *arm_method(const struct cpu_identity *cpu)
{
    enum { IMPLEMENTER_AND_PART = 0x7f00fff0 };
    switch (cpu->midr & IMPLEMENTER_AND_PART) {
    case 0x4100d0c0:
        return &neoverse_n1_method;
    case 0x4100d400:
        return &neoverse_v1_method;
    case 0x4100d4f0:
        return &neoverse_v2_method;
    default:
        return NULL;
    }
}

const struct topdown_method *topdown_method_of(const struct pmu *core, bool is_for_sampling)
{
    struct cpu_identity cpu = cpu_identity_of_machine();
    if (cpu.kind == CPU_ARM && core->cpus.count)
        cpu = cpu_identity_of(core->cpus.items[0]);
    if (cpu.kind == CPU_ARM)
        return arm_method(&cpu);
    if (text_equal(cpu.vendor, "AuthenticAMD"))
        return amd_method(&cpu);
    if (text_equal(cpu.vendor, "GenuineIntel"))
        return intel_method(&cpu, core, is_for_sampling);
    return NULL;
}

/* For the caller to free. */
static char *nearest_metrics(const struct pmu *core)
{
    SCOPED(text_list) names = {0};
    text_list_add(&names, "ipc");
    if (pmu_has_event(core, "stalled-cycles-frontend") || pmu_has_event(core, "stall_frontend"))
        text_list_add(&names, "frontend-stall-share");
    if (pmu_has_event(core, "stalled-cycles-backend") || pmu_has_event(core, "stall_backend"))
        text_list_add(&names, "backend-stall-share");
    text_list_split(&names, "branch-miss-rate,cache-miss-rate", ",");
    return text_list_join(&names, ",");
}

struct error *topdown_refuse_machine(void)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    if (!pmus.core_count) {
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        return error_hint(
            error_new(ERROR_NO_TOPDOWN, "top-down needs hardware counters, but %s (no PMU)", diagnosis.cause),
            "The nearest is 'cohort record --off-cpu', which tells running from waiting.");
    }
    struct cpu_identity cpu = cpu_identity_of_machine();
    AUTO_FREE char *name = cpu_identity_name(&cpu);
    AUTO_FREE char *nearest = nearest_metrics(&pmus.items[0]);
    struct error *error = error_new(ERROR_NO_TOPDOWN, "cohort has no top-down method for this CPU, %s",
                                    name ? name : "unidentified");
    error = error_hint(error, "The nearest is -M %s.", nearest);
    return error_hint(error,
                      "It knows Intel from Skylake on, AMD Zen 4 and 5, and Arm Neoverse N1, V1 and V2. "
                      "For others it takes the method from the vendor's tables; see 'cohort tables'.");
}
