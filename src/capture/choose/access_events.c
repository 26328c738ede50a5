#include "capture/choose/access_events.h"

#include "host/permissions.h"
#include "host/pmus.h"

#include <strings.h>

static const char *const names[] = {
    [ACCESS_LOAD] = "ldlat-loads", [ACCESS_STORE] = "ldlat-stores", [ACCESS_ANY] = "mem-ldst"};

unsigned access_types_named(const char *name)
{
    for (unsigned types = ACCESS_LOAD; types <= ACCESS_ANY; types++)
        if (strcasecmp(name, names[types]) == 0)
            return types;
    return 0;
}

static struct access_event *add_event(struct access_event_list *list, unsigned types, char *spelling)
{
    return vector_push(list,
                       (struct access_event){.name = names[types], .spelling = spelling, .types = types});
}

static bool has_term(const struct pmu *pmu, const char *term)
{
    AUTO_FREE char *format = pmu_read(pmu, "format", term, "");
    return format;
}

/* A hypervisor may list the events, and yet not give PEBS. */
static bool lacks_precision(const struct pmu *pmu)
{
    AUTO_FREE char *most = pmu_read(pmu, "caps", "max_precise", "");
    return most && text_equal(text_trim(most), "0");
}

/* Intel's small cores have one counter for the highest precision, which the loads take. */
static const char *precision_of_stores(const struct pmu *pmu)
{
    AUTO_FREE char *model = pmu_read(pmu, "caps", "pmu_name", "");
    bool is_small = text_equal(pmu->name, "cpu_atom") || (model && text_equal(text_trim(model), "gracemont"));
    return is_small ? "pp" : "P";
}

static void add_events_of_core(struct access_event_list *list, const struct pmu *pmu, u32 least_latency)
{
    if (lacks_precision(pmu))
        return;
    if (pmu_has_event(pmu, "mem-loads")) {
        char *spelling = text_format("%s/mem-loads,ldlat=%u/P", pmu->name,
                                     least_latency ? least_latency : USUAL_LEAST_LATENCY);
        add_event(list, ACCESS_LOAD, spelling)->has_least_latency = true;
    }
    if (pmu_has_event(pmu, "mem-stores"))
        add_event(list, ACCESS_STORE, text_format("%s/mem-stores/%s", pmu->name, precision_of_stores(pmu)));
}

/* Zen 5 has a threshold for the latency, and Linux 6.14 can drop the samples of a level of privilege. */
static void add_ibs_event(struct access_event_list *list, const struct pmu *pmu, u32 least_latency)
{
    SCOPED(text_list) terms = {0};
    bool has_least_latency = has_term(pmu, "ldlat");
    bool filters_levels = has_term(pmu, "swfilt");
    if (has_least_latency && least_latency)
        vector_push(&terms, text_format("ldlat=%u", least_latency));
    if (filters_levels)
        text_list_add(&terms, "swfilt=1");
    AUTO_FREE char *joined = text_list_join(&terms, ",");
    struct access_event *event = add_event(list, ACCESS_ANY, text_format("%s/%s/", pmu->name, joined));
    event->has_least_latency = has_least_latency;
    event->measures_all_levels = !filters_levels;
}

static char *describe_lack(const struct pmu_list *pmus)
{
    if (!pmus->core_count) {
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        return TAKE(diagnosis.cause);
    }
    FOR_EACH (pmu, pmus)
        if (text_after(pmu->name, "arm_spe"))
            return text_copy(
                "its CPU gives them through Arm's SPE, a hardware trace that cohort does not decode");
    if (lacks_precision(&pmus->items[0]))
        return text_copy("its counters have no precise sampling (Intel's PEBS or AMD's IBS), which most "
                         "hypervisors withhold");
    return text_copy("its CPU has neither Intel's mem-loads nor AMD's IBS");
}

static struct error *refuse_machine(const struct pmu_list *pmus)
{
    AUTO_FREE char *cause = describe_lack(pmus);
    const char *misses =
        pmus->core_count ? ", and 'cohort record -e cache-misses' the code that misses the cache" : "";
    return error_hint(
        error_new(ERROR_UNSUPPORTED_EVENT, "loads and stores cannot be sampled here: %s", cause),
        "The nearest is 'cohort mem record -e page-faults', which shows the data and the code that first "
        "touch each page%s.",
        misses);
}

struct error *access_event_list_init(struct access_event_list *list, u32 least_latency)
{
    *list = (struct access_event_list){0};
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    FOR_EACH (pmu, &pmus) {
        if (pmu->is_core)
            add_events_of_core(list, pmu, least_latency);
        else if (text_equal(pmu->name, "ibs_op"))
            add_ibs_event(list, pmu, least_latency);
    }
    return list->count ? NULL : refuse_machine(&pmus);
}

void access_event_list_deinit(struct access_event_list *list)
{
    FOR_EACH (event, list)
        free(event->spelling);
    vector_deinit(list);
}
