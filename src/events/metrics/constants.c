#include "events/metrics/constants.h"

#include "events/syntax/parser.h"
#include "events/tables/vendor.h"
#include "host/cpu_identity.h"

#include <strings.h>

/* On how many PMUs an event is counted; 0 if there is no such event. */
static size_t count_sources(const char *event)
{
    SCOPED(group_request) requests = {0};
    return succeeded(group_request_parse(&requests, event)) ? requests.count : 0;
}

/* Arm's tables ask whether the CPU is that part, at that revision or a later one. */
static bool is_cpu(const char *name)
{
    enum { REVISION_BITS = 0x00f0000f };
    struct cpu_identity wanted = cpu_identity_parse(name);
    struct cpu_identity own = vendor_cpu();
    if (wanted.kind != own.kind || own.kind == CPU_UNIDENTIFIED)
        return false;
    if (own.kind == CPU_X86)
        return text_equal(wanted.vendor, own.vendor) && wanted.family == own.family &&
               wanted.model == own.model;
    return (own.midr & ~(u64)REVISION_BITS) == (wanted.midr & ~(u64)REVISION_BITS) &&
           (own.midr & REVISION_BITS) >= (wanted.midr & REVISION_BITS);
}

static double answer(const char *question)
{
    const char *inside = strchr(question, '(') + 1;
    AUTO_FREE char *subject = memory_copy(inside, strlen(inside) - 1);
    if (text_after(question, "source_count"))
        return (double)count_sources(subject);
    bool holds = text_after(question, "has_event") ? count_sources(subject) > 0 : is_cpu(subject);
    return holds ? 1 : 0;
}

struct error *machine_constant(const char *name, bool is_core_wide, double *value)
{
    if (name[0] != '#')
        *value = answer(name);
    else if (strcasecmp(name, "#core_wide") == 0)
        *value = is_core_wide ? 1 : 0;
    else if (!vendor_constant(name + 1, value))
        return error_hint(
            error_new(ERROR_BAD_FORMULA, "this machine has no constant %s", name),
            "Most have #smt_on, #core_wide, #num_cpus, #num_cpus_online, #num_cores, #num_dies and "
            "#num_packages.");
    return NULL;
}
