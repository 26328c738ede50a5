/* marking [--set LIST] STEP...: a workload that marks regions with libcohort, and does exactly what its steps
 * say. With a set, it ends by printing the result as JSON.
 *
 *     +NAME, -NAME    begin and end a region
 *     faults=N        take so many page faults
 *     writes=N        write `watched` so many times
 *     loop=N          go so many times round an empty loop
 *     first=MS        use so much CPU time in the function `first`; and likewise second=MS
 *     rates=RATES     in the x86 guest, set the rates of events, as in "c0=500,19c=100"
 *     cpu=N           move to that CPU
 *     times=N         repeat the remaining steps
 *     threads=N       do the remaining steps on so many new threads
 *     fork            do them in a child too, and first
 *     kill            die at once */
#include "../x86/phases.h"

#include <cohort.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

volatile long watched;

static struct cohort_set *set;

static NOINLINE void first(long milliseconds)
{
    spin_for(milliseconds);
}

static NOINLINE void second(long milliseconds)
{
    spin_for(milliseconds);
    __asm__ volatile("nop");
}

static NOINLINE void take_faults(long count)
{
    volatile char *pages = fresh_pages(count);
    for (long i = 0; i < count; i++)
        pages[i * sysconf(_SC_PAGESIZE)] = 1;
}

static NOINLINE void write_watched(long count)
{
    for (long i = 0; i < count; i++)
        watched = i;
}

static NOINLINE void loop(long turns)
{
    spin(turns);
}

static void move_to(long cpu)
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        exit(1);
}

/* The text after "NAME=", or NULL for another step. */
static const char *value_of(const char *step, const char *name)
{
    size_t length = strlen(name);
    return strncmp(step, name, length) == 0 && step[length] == '=' ? step + length + 1 : NULL;
}

static void do_work(const char *step)
{
    static const struct {
        const char *name;
        void (*work)(long amount);
    } kinds[] = {{"faults", take_faults}, {"writes", write_watched}, {"loop", loop},
                 {"first", first},        {"second", second},        {"cpu", move_to}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (value_of(step, kinds[i].name)) {
            kinds[i].work(number(value_of(step, kinds[i].name)));
            return;
        }
    }
    if (value_of(step, "rates")) {
        int fd = open("/proc/pmu-rate", O_WRONLY);
        set_rates(fd, value_of(step, "rates"));
        close(fd);
    } else if (strcmp(step, "kill") == 0) {
        raise(SIGKILL);
    } else {
        exit(2);
    }
}

static void *do_steps(void *steps);

static void do_on_threads(long count, char **steps)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, do_steps, steps) != 0)
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void do_in_child(char **steps)
{
    pid_t child = fork();
    if (child == 0) {
        do_steps(steps);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void *do_steps(void *steps)
{
    for (char **step = steps; *step; step++) {
        if (**step == '+') {
            cohort_begin(set, *step + 1);
        } else if (**step == '-') {
            cohort_end(set, *step + 1);
        } else if (value_of(*step, "times")) {
            for (long i = number(value_of(*step, "times")); i > 0; i--)
                do_steps(step + 1);
            break;
        } else if (value_of(*step, "threads")) {
            do_on_threads(number(value_of(*step, "threads")), step + 1);
            break;
        } else if (strcmp(*step, "fork") == 0) {
            do_in_child(step + 1);
        } else {
            do_work(*step);
        }
    }
    return NULL;
}

/* No text of the library's has a quote, a backslash or a newline, given what the tests ask for. */
static void print_text(const char *key, const char *text)
{
    if (text)
        printf("\"%s\": \"%s\", ", key, text);
}

static void print_region(const struct cohort_region *region)
{
    printf("\"%s\": {\"calls\": %" PRIu64 ", \"events\": [", region->name, region->calls);
    for (size_t i = 0; i < region->count_count; i++) {
        const struct cohort_count *count = region->counts[i];
        printf("%s{", i ? ", " : "");
        print_text("name", count->name);
        print_text("missing", count->missing);
        print_text("core_kind", count->core_kind);
        printf("\"scaled\": %" PRIu64 ", \"count\": %" PRIu64 ", \"overhead\": %" PRIu64
               ", \"enabled\": %" PRIu64 ", \"running\": %" PRIu64 "}",
               count->value, count->raw, count->overhead, count->enabled, count->running);
    }
    printf("], \"metrics\": [");
    for (size_t i = 0; i < region->metric_count; i++) {
        const struct cohort_metric *metric = region->metrics[i];
        printf("%s{", i ? ", " : "");
        print_text("name", metric->name);
        print_text("withheld", metric->withheld);
        print_text("core_kind", metric->core_kind);
        if (!metric->withheld)
            printf("\"value\": %g, ", metric->value);
        printf("\"estimate\": %s}", metric->is_estimate ? "true" : "false");
    }
    printf("]}");
}

static void print_result(const struct cohort_result *result)
{
    printf("{\"rdpmc\": %s, \"pair_cost\": %g, \"regions\": {", result->uses_rdpmc ? "true" : "false",
           result->pair_cost);
    for (size_t i = 0; i < result->region_count; i++) {
        printf("%s", i ? ",\n" : "\n");
        print_region(result->regions[i]);
    }
    printf("}, \"diagnostics\": [");
    for (size_t i = 0; i < result->note_count; i++)
        printf("%s{\"code\": \"%s\", \"text\": \"%s\"}", i ? ", " : "", result->notes[i]->code,
               result->notes[i]->text);
    printf("]}\n");
}

static void check(struct cohort_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n%s\n%s\n", error->code, error->message, error->hint);
    cohort_error_free(error);
    exit(1);
}

/* So that no region has the page faults of running this program's code for the first time. */
static void warm_up(void)
{
    do_steps((char *[]){(char[]){"faults=1"}, (char[]){"writes=1"}, (char[]){"loop=1"}, (char[]){"first=0"},
                        (char[]){"second=0"}, NULL});
}

int main(int argc, char **argv)
{
    warm_up();
    bool has_set = argc > 2 && strcmp(argv[1], "--set") == 0;
    if (has_set)
        check(cohort_set_create(argv[2], &set));
    do_steps(argv + (has_set ? 3 : 1));
    if (has_set) {
        struct cohort_result *result;
        check(cohort_set_result(set, &result));
        print_result(result);
        cohort_result_free(result);
        cohort_set_free(set);
    }
    return 0;
}
