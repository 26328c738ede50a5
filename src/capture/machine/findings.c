#include "capture/machine/findings.h"

#include "base/features.h"
#include "capture/choose/access_events.h"
#include "capture/plan/capabilities.h"
#include "events/metrics/metrics.h"
#include "events/tables/vendor.h"
#include "host/permissions.h"
#include "host/pmus.h"
#include "host/system.h"
#include "host/tracing/tracefs.h"

#include <errno.h>
#include <sys/resource.h>

/* A cure makes it a limit. */
static PRINTF(4) void add(struct finding_list *findings, const char *topic, const char *cure,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vector_push(findings,
                (struct finding){topic, cure != NULL, text_format_list(format, arguments), text_copy(cure)});
    va_end(arguments);
}

static void add_diagnosis(struct finding_list *findings, const char *topic, struct diagnosis diagnosis)
{
    vector_push(findings, (struct finding){topic, true, diagnosis.cause, diagnosis.cure});
}

static void check_reach(struct finding_list *findings, const char *topic, enum reach reach,
                        const char *success)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.exclude_kernel = reach != REACH_KERNEL;
    pid_t thread = reach == REACH_ALL_CPUS ? -1 : 0;
    AUTO_CLOSE int fd = perf_event_open(&attr, 0, thread, reach == REACH_ALL_CPUS ? 0 : -1, -1, 0);
    if (fd < 0)
        add_diagnosis(findings, topic, diagnose_refusal(&attr, thread, errno));
    else
        add(findings, topic, NULL, "%s", success);
}

static void check_topdown(struct finding_list *findings)
{
    SCOPED(metric_list) metrics = {.topdown = {.standing = TOPDOWN_ALONE, .level = TOPDOWN_DEEPEST_BUILT_IN}};
    AUTO(error) error = metric_list_resolve(&metrics, NULL);
    if (error)
        add(findings, "top-down", "'cohort stat --topdown true' names the nearest metrics.", "%s",
            error->message);
    else
        add(findings, "top-down", NULL,
            "known for this CPU to level %u; start with 'cohort stat --topdown -- COMMAND'",
            metrics.topdown.level);
}

static void check_memory_sampling(struct finding_list *findings)
{
    SCOPED(access_event_list) events;
    AUTO(error) error = access_event_list_init(&events, 0);
    if (error)
        add(findings, "memory sampling", error->hint, "%s", error->message);
    else
        add(findings, "memory sampling", NULL, "this CPU has the events for 'cohort mem record'");
}

static void check_counters(struct finding_list *findings)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    if (!pmus.core_count)
        add_diagnosis(findings, "PMU", diagnose_missing_pmu());
    for (size_t i = 0; i < pmus.core_count; i++) {
        AUTO_FREE char *branches = text_format("%s/branch-misses/", pmus.items[i].name);
        AUTO_FREE char *instructions = text_format("%s/instructions/", pmus.items[i].name);
        /* Some CPUs have a counter that counts only instructions, so another event is tried first. */
        u32 count = count_free_counters(branches);
        if (!count)
            count = count_free_counters(instructions);
        add(findings, "PMU", count ? NULL : "See the other findings.", "%s%s, with %u general counters free",
            pmus.items[i].name, is_virtual_machine() ? " in a virtual machine" : "", count);
    }
    if (pmus.core_count && kernel_setting("nmi_watchdog", 0))
        add(findings, "NMI watchdog", "To free it, have root run: sysctl kernel.nmi_watchdog=0",
            "it is on, and holds one counter");
    else
        add(findings, "NMI watchdog", NULL, "it holds no counter");
    if (pmus.core_count) {
        check_topdown(findings);
        check_memory_sampling(findings);
    }
}

static void check_tables(struct finding_list *findings)
{
    SCOPED(text_list) tables = {0};
    vendor_table_names(&tables);
    AUTO_FREE char *names = text_list_join(&tables, "; ");
    struct cpu_identity identity = vendor_cpu();
    AUTO_FREE char *cpu = cpu_identity_name(&identity);
    if (tables.count)
        add(findings, "vendor's tables", NULL, "%s", names);
    else
        add(findings, "vendor's tables", vendor_advice(),
            "none is for this CPU, %s, so most of its events and metrics have no name",
            cpu ? cpu : "which is unidentified");
}

static void check_permissions(struct finding_list *findings)
{
    struct permissions permissions = permissions_read();
    if (permissions.has_perf_events)
        add(findings, "perf_event_paranoid", NULL, "it is %d%s", permissions.paranoia,
            permissions.is_privileged && !permissions_forbid_all(&permissions)
                ? ", which does not bind this user"
                : "");
    add(findings, "capabilities", NULL, "%s CAP_PERFMON or CAP_SYS_ADMIN; %s CAP_IPC_LOCK",
        permissions.is_privileged ? "with" : "without", permissions.can_lock_memory ? "with" : "without");
    check_reach(findings, "user space", REACH_USER_SPACE, "this user's programs can be measured");
    check_reach(findings, "kernel", REACH_KERNEL, "their time in the kernel can be measured");
    check_reach(findings, "whole CPUs", REACH_ALL_CPUS, "-a, -C and -G work");
    if (!permissions.has_seccomp_filter)
        add(findings, "seccomp", NULL, "there is no filter");
    else
        add(findings, "seccomp", NULL, "there is a filter, as in a container; %s",
            kernel_accepts(placeholder_attr()) ? "it allows perf_event_open"
                                               : "see 'user space' for what it may forbid");

    const char *anchor;
    i64 restriction = kernel_setting("kptr_restrict", 0);
    if (kernel_code_start(&anchor))
        add(findings, "kptr_restrict", NULL, "it is %lld, and kernel functions get their names", restriction);
    else
        add(findings, "kptr_restrict",
            "Run as root, or have root run: sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
            "it is %lld, and /proc/kallsyms hides its addresses, so kernel functions get no names",
            restriction);

    struct diagnosis memory = diagnose_locked_memory();
    if (permissions.can_lock_memory || permissions.paranoia < 0)
        add(findings, "memlock", NULL, "ring buffers may be of any size");
    else
        add(findings, "memlock", memory.cure, "%s", memory.cause);
    diagnosis_deinit(&memory);
}

static void check_resources(struct finding_list *findings)
{
    enum { AMPLE = 16384 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    add(findings, "descriptors",
        limit.rlim_max < AMPLE ? "For many threads, raise the hard limit with ulimit -Hn." : NULL,
        "up to %llu; an event needs one for each thread and CPU", (u64)limit.rlim_max);
    add(findings, "sample rate", NULL, "up to %lld Hz (kernel.perf_event_max_sample_rate)",
        kernel_setting("perf_event_max_sample_rate", 0));

    AUTO_FREE char *root = NULL;
    AUTO(error) error = tracefs_find(&root);
    if (error)
        add(findings, "tracefs", error->hint, "%s, so there are no tracepoints", error->message);
    else if (tracefs_is_private())
        add(findings, "tracefs", NULL,
            "not mounted, so cohort makes a private mount when it needs tracepoints");
    else
        add(findings, "tracefs", NULL, "tracepoints are listed in %s", root);
}

static void check_libraries(struct finding_list *findings)
{
    SCOPED(text_list) present = {0};
    for (enum optional_part part = 0; part < OPTIONAL_PART_COUNT; part++) {
        AUTO(error) error = optional_part_require(part);
        if (error)
            add(findings, build_features[part].name, error->hint, "%s", error->message);
        else
            text_list_add(&present, build_features[part].name);
    }
    AUTO_FREE char *names = text_list_join(&present, ", ");
    if (present.count)
        add(findings, "optional libraries", NULL, "%s", names);
}

void finding_list_init(struct finding_list *findings)
{
    *findings = (struct finding_list){0};
    check_counters(findings);
    check_tables(findings);
    check_permissions(findings);
    check_resources(findings);
    check_libraries(findings);
}

void finding_list_deinit(struct finding_list *findings)
{
    FOR_EACH (finding, findings) {
        free(finding->text);
        free(finding->cure);
    }
    vector_deinit(findings);
}
