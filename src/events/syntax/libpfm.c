#include "events/syntax/libpfm.h"

#include "base/features.h"
#include "base/library.h"
#include "base/text.h"

#if HAVE_LIBPFM

#include <perfmon/pfmlib.h>

/* pfm_perf_encode_arg_t, whose header cannot stand beside the kernel's. */
struct encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index;
    int cpu;
    int flags;
    int padding;
};

struct libpfm {
    LIBPFM_FUNCTIONS(LIBRARY_FUNCTION)
};

static struct error *load(struct libpfm *pfm)
{
    TRY(optional_part_load(OPTIONAL_LIBPFM, pfm, sizeof *pfm));
    return pfm->pfm_initialize() == PFM_SUCCESS
               ? NULL
               : error_new(ERROR_MISSING_LIBRARY, "libpfm does not know this CPU");
}

static bool encode(const struct libpfm *pfm, const char *name, struct perf_event_attr *attr)
{
    struct perf_event_attr encoded = {.size = sizeof encoded};
    struct encoding encoding = {.attr = &encoded, .size = sizeof encoding};
    if (pfm->pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) !=
        PFM_SUCCESS)
        return false;
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    attr->config2 = encoded.config2;
    return true;
}

/* libpfm names a table for its design, alone or after the product: "tmt", "adl_grt". */
static bool is_table_of_atom(const char *table)
{
    static const char *const designs[] = {"atom", "slm", "glm", "tmt", "grt", "cmt", "skt", "dkt"};
    const char *last = strrchr(table, '_');
    return text_is_among(last ? last + 1 : table, designs, COUNT_OF(designs));
}

/* libpfm's "arm_ac53" is the kernel's "armv8_cortex_a53", and its "arm_n1" is "armv8_neoverse_n1". */
static bool is_table_of_arm_core(const char *design, const char *core_kind)
{
    AUTO_FREE char *ending =
        text_after(design, "ac") ? text_format("_a%s", text_after(design, "ac")) : text_format("_%s", design);
    return text_ends_with(core_kind, ending);
}

static bool table_serves(const char *table, const char *core_kind)
{
    bool is_architectural = text_equal(table, "ix86arch");
    if (is_architectural)
        return true;
    if (text_after(table, "arm_"))
        return is_table_of_arm_core(text_after(table, "arm_"), core_kind);
    return text_equal(core_kind, is_table_of_atom(table) ? "cpu_atom" : "cpu_core");
}

static bool get_core_table(const struct libpfm *pfm, pfm_pmu_t number, pfm_pmu_info_t *table)
{
    *table = (pfm_pmu_info_t){.size = sizeof *table};
    return pfm->pfm_get_pmu_info(number, table) == PFM_SUCCESS && table->is_present &&
           table->type == PFM_PMU_TYPE_CORE;
}

bool libpfm_find_event(const char *name, const char *core_kind, struct perf_event_attr *attr)
{
    struct libpfm pfm;
    if (!succeeded(load(&pfm)))
        return false;
    if (!core_kind)
        return encode(&pfm, name, attr);
    for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t table;
        if (!get_core_table(&pfm, number, &table) || !table_serves(table.name, core_kind))
            continue;
        AUTO_FREE char *full_name = text_format("%s::%s", table.name, name);
        if (encode(&pfm, full_name, attr))
            return true;
    }
    return false;
}

/* An event that has masks is visited once for each. */
static void visit_event(const struct libpfm *pfm, int index, libpfm_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        AUTO_FREE char *name = text_format("%s.%s", event.name, mask.name);
        visit(context, name, mask.desc);
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event.name, event.desc);
}

struct error *libpfm_visit_events(libpfm_visitor *visit, void *context)
{
    struct libpfm pfm;
    TRY(load(&pfm));
    for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t table;
        if (!get_core_table(&pfm, number, &table))
            continue;
        for (int index = table.first_event; index != -1; index = pfm.pfm_get_event_next(index))
            visit_event(&pfm, index, visit, context);
    }
    return NULL;
}

#else

bool libpfm_find_event(const char *name, const char *core_kind, struct perf_event_attr *attr)
{
    return false;
}

struct error *libpfm_visit_events(libpfm_visitor *visit, void *context)
{
    return optional_part_require(OPTIONAL_LIBPFM);
}

#endif
