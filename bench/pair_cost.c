/* pair_cost: what a cohort_begin and cohort_end cost, beside two reads of the same events by PAPI and by a
 * bare read of their group. The ways take turns, and the quickest batch of each counts. It exits with 1 if
 * libcohort costs more than PAPI; or, where PAPI cannot count, than the bare reads and a tenth. */
#include <cohort.h>
#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { EVENTS = 3, BATCHES = 300, PAIRS = 1000 };

static struct cohort_set *set;
static int papi_set = PAPI_NULL;
static int group_fd = -1;

static bool open_papi(void)
{
    static const char *const names[EVENTS] = {"perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::TASK-CLOCK"};
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&papi_set) != PAPI_OK)
        return false;
    for (int i = 0; i < EVENTS; i++)
        if (PAPI_add_named_event(papi_set, names[i]) != PAPI_OK)
            return false;
    return PAPI_start(papi_set) == PAPI_OK;
}

static bool open_group(void)
{
    static const int configs[EVENTS] = {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                        PERF_COUNT_SW_TASK_CLOCK};
    for (int i = 0; i < EVENTS; i++) {
        struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                       .size = sizeof attr,
                                       .config = (unsigned)configs[i],
                                       .exclude_kernel = 1,
                                       .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                      PERF_FORMAT_TOTAL_TIME_RUNNING};
        int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, group_fd, 0);
        if (fd < 0)
            return false;
        if (i == 0)
            group_fd = fd;
    }
    return true;
}

static void pair_of_cohort(void)
{
    cohort_begin(set, "region");
    cohort_end(set, "region");
}

static void pair_of_markers(void)
{
    cohort_begin(NULL, "region");
    cohort_end(NULL, "region");
}

static void pair_of_papi(void)
{
    long long values[2][EVENTS];
    if (PAPI_read(papi_set, values[0]) != PAPI_OK || PAPI_read(papi_set, values[1]) != PAPI_OK)
        abort();
}

static void pair_of_reads(void)
{
    uint64_t values[2][3 + EVENTS];
    if (read(group_fd, values[0], sizeof values[0]) < 0 || read(group_fd, values[1], sizeof values[1]) < 0)
        abort();
}

static double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void time_batch(void (*pair)(void), double *least)
{
    double start = nanoseconds_now();
    for (int i = 0; i < PAIRS; i++)
        pair();
    double each = (nanoseconds_now() - start) / PAIRS;
    if (each < *least)
        *least = each;
}

int main(void)
{
    if (cohort_set_create("page-faults:u,minor-faults:u,task-clock:u", &set) || !open_group()) {
        fputs("this user may not count events\n", stderr);
        return 2;
    }
    bool has_papi = open_papi();
    double cohort = INFINITY;
    double markers = INFINITY;
    double papi = INFINITY;
    double reads = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        time_batch(pair_of_cohort, &cohort);
        time_batch(pair_of_markers, &markers);
        time_batch(pair_of_reads, &reads);
        if (has_papi)
            time_batch(pair_of_papi, &papi);
    }
    printf("  a pair with three events %.0f ns, two bare reads %.0f ns, a pair with no set %.1f ns\n", cohort,
           reads, markers);
    if (has_papi)
        printf("  two reads by PAPI %.0f ns\n", papi);
    else
        puts("  PAPI cannot count on this machine");
    return cohort > (has_papi ? papi : 1.1 * reads);
}
