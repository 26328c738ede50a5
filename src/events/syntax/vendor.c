#include "events/syntax/vendor.h"

#include "base/library.h"

#include <perfmon/pfmlib.h>

/* pfm_perf_encode_arg_t, whose header cannot stand beside the kernel's. */
struct encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

struct libpfm {
    LIBRARY_FUNCTION(pfm_initialize);
    LIBRARY_FUNCTION(pfm_get_os_event_encoding);
    LIBRARY_FUNCTION(pfm_get_pmu_info);
    LIBRARY_FUNCTION(pfm_get_event_info);
    LIBRARY_FUNCTION(pfm_get_event_attr_info);
    LIBRARY_FUNCTION(pfm_get_event_next);
};

static struct error *load(struct libpfm *pfm)
{
    TRY(library_load("libpfm.so.4",
                     "pfm_initialize pfm_get_os_event_encoding pfm_get_pmu_info pfm_get_event_info "
                     "pfm_get_event_attr_info pfm_get_event_next",
                     pfm, sizeof *pfm));
    return pfm->pfm_initialize() == PFM_SUCCESS
               ? NULL
               : error_new(ERROR_MISSING_LIBRARY, "libpfm does not know this CPU");
}

bool vendor_event_find(const char *name, struct perf_event_attr *attr)
{
    struct libpfm pfm;
    struct perf_event_attr encoded = {.size = sizeof encoded};
    struct encoding encoding = {.attr = &encoded, .size = sizeof encoding};
    if (!succeeded(load(&pfm)) ||
        pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) != PFM_SUCCESS)
        return false;
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    attr->config2 = encoded.config2;
    return true;
}

struct error *vendor_events_visit(void (*visit)(void *context, const char *name, const char *description),
                                  void *context)
{
    struct libpfm pfm;
    TRY(load(&pfm));
    for (pfm_pmu_t each = PFM_PMU_NONE; each < PFM_PMU_MAX; each++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pfm_get_pmu_info(each, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm.pfm_get_event_next(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
                continue;
            bool has_masks = false;
            for (int i = 0; i < event.nattrs; i++) {
                pfm_event_attr_info_t mask = {.size = sizeof mask};
                if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
                    mask.type != PFM_ATTR_UMASK)
                    continue;
                AUTO_FREE char *name = text_format("%s.%s", event.name, mask.name);
                visit(context, name, mask.desc);
                has_masks = true;
            }
            if (!has_masks)
                visit(context, event.name, event.desc);
        }
    }
    return NULL;
}
