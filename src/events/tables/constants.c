#include "events/tables/vendor.h"

#include "base/clock.h"
#include "base/containers/string_table.h"
#include "host/cpus.h"
#include "host/pmus.h"
#include "host/system.h"

#include <math.h>
#include <strings.h>

/* Each gives NAN where the machine does not tell. */

static double number_in(char *owned_text)
{
    AUTO_FREE char *text = owned_text;
    u64 number;
    return text && succeeded(text_to_u64(text, &number)) ? (double)number : NAN;
}

static double online_cpus(void)
{
    SCOPED(id_list) cpus = {0};
    return succeeded(cpus_online(&cpus)) ? (double)cpus.count : NAN;
}

static double present_cpus(void)
{
    AUTO_FREE char *text = sysfs_read("devices/system/cpu/present");
    SCOPED(id_list) cpus = {0};
    return text && succeeded(cpu_list_parse(&cpus, text)) ? (double)cpus.count : online_cpus();
}

enum level { PACKAGES, DIES, CORES };

static double count_places(enum level level)
{
    SCOPED(id_list) cpus = {0};
    if (!succeeded(cpus_online(&cpus)))
        return NAN;
    SCOPED(topology) topology;
    topology_init(&topology);
    SCOPED(string_table) places = {0};
    FOR_EACH (cpu, &cpus) {
        struct cpu_place place = *cpu < topology.count ? topology.items[*cpu] : (struct cpu_place){0};
        u32 key[] = {place.socket, level >= DIES ? place.die : 0, level >= CORES ? place.core : 0};
        string_table_intern_bytes(&places, key, sizeof key);
    }
    return (double)places.count;
}

static double packages(void)
{
    return count_places(PACKAGES);
}

static double dies(void)
{
    return count_places(DIES);
}

static double cores(void)
{
    return count_places(CORES);
}

static double cores_per_package(void)
{
    return cores() / packages();
}

/* Of the cores that have the most, on a hybrid CPU. */
static double threads_per_core(void)
{
    return ceil(online_cpus() / cores());
}

static double smt_is_on(void)
{
    double active = number_in(sysfs_read("devices/system/cpu/smt/active"));
    if (!isnan(active))
        return active;
    return threads_per_core() > 1 ? 1 : 0;
}

static double caching_agents(void)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    size_t count = 0;
    FOR_EACH (pmu, &pmus)
        if (pmu_is_instance_of(pmu, "cha") || pmu_is_instance_of(pmu, "cbox"))
            count++;
    return count ? (double)count : NAN;
}

/* Arm's driver gives the width of the pipeline, or 0. */
static double pipeline_slots(void)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    double slots = pmus.core_count ? number_in(pmu_read(&pmus.items[0], "caps", "slots", "")) : NAN;
    return slots > 0 ? slots : NAN;
}

static double has_persistent_memory(void)
{
    AUTO_FREE char *path = sysfs_path("firmware/acpi/tables/NFIT");
    return access(path, F_OK) == 0 ? 1 : 0;
}

#ifdef __x86_64__
struct tsc_reading {
    u64 ticks;
    u64 time;
};

/* Of several tries, the one that was least disturbed. */
static struct tsc_reading read_tsc(void)
{
    struct tsc_reading best = {0};
    u64 shortest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        u64 before = __builtin_ia32_rdtsc();
        u64 time = clock_ns(CLOCK_MONOTONIC_RAW);
        u64 length = __builtin_ia32_rdtsc() - before;
        if (length < shortest) {
            shortest = length;
            best = (struct tsc_reading){before + length / 2, time};
        }
    }
    return best;
}

/* CPUID tells it only on some CPUs and under few hypervisors, so it is timed, to the nearest MHz. */
static double measure_tsc_frequency(void)
{
    struct tsc_reading start = read_tsc();
    usleep(2000);
    struct tsc_reading end = read_tsc();
    return 1e6 * round(1e3 * (double)(end.ticks - start.ticks) / (double)(end.time - start.time));
}
#else
static double measure_tsc_frequency(void)
{
    return NAN;
}
#endif

static double tsc_frequency(void)
{
    if (sysfs_is_made_up())
        return 1e3 * number_in(sysfs_read("devices/system/cpu/cpu0/tsc_freq_khz"));
    return measure_tsc_frequency();
}

static const struct constant {
    const char *name;
    double (*find)(void);
} constants[] = {
    {"smt_on", smt_is_on},
    {"hyperthreading_on", smt_is_on},
    {"threads_per_core", threads_per_core},
    {"num_cpus", present_cpus},
    {"num_cpus_online", online_cpus},
    {"num_cores", cores},
    {"num_dies", dies},
    {"num_packages", packages},
    {"socket_count", packages},
    {"cores_per_socket", cores_per_package},
    {"chas_per_socket", caching_agents},
    {"system_tsc_freq", tsc_frequency},
    {"slots", pipeline_slots},
    {"has_pmem", has_persistent_memory},
};

static const struct constant *find_constant(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strcasecmp(name, constants[i].name) == 0)
            return &constants[i];
    return NULL;
}

bool vendor_constant_exists(const char *name)
{
    return find_constant(name) != NULL;
}

bool vendor_constant(const char *name, double *value)
{
    static double known[COUNT_OF(constants)];
    static bool is_known[COUNT_OF(constants)];
    const struct constant *constant = find_constant(name);
    if (!constant)
        return false;
    size_t place = (size_t)(constant - constants);
    /* A test may make up one machine after another. */
    if (!is_known[place] || sysfs_is_made_up())
        known[place] = constant->find();
    is_known[place] = !sysfs_is_made_up();
    *value = known[place];
    return isfinite(*value);
}
